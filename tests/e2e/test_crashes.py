"""Each kind of death leaves its record. tests/programs/deaths.c sets the scenes."""

import re
import resource
import signal
import unittest
from pathlib import Path

from recording import PROGRAMS, RecordingCase, in_pages, messages
from support import (
    CC,
    RUNTIME_INCLUDE,
    SANITIZED,
    host_defines,
    needs,
    needs_glibc,
    needs_hardware,
    needs_own_host,
)

# ASan would take the signals first, and its malloc is not the C library's.
LEAVE_SIGNALS = "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0"
SHARED = {"TDF_TRACE_FILE": None, "TDF_TRACE_DIR": ".", "TDF_TRACE_SIZE": "1M"}
with_own_malloc = unittest.skipIf(SANITIZED, "needs the C library's malloc")
with_seccomp = needs_hardware("an emulator has no seccomp")
CORE_PATTERN = Path("/proc/sys/kernel/core_pattern").read_text()
LARGEST_CORE = resource.getrlimit(resource.RLIMIT_CORE)[1]
CORES_ARE_HERE = re.fullmatch(r"core[^/]*", CORE_PATTERN) and LARGEST_CORE


def limits(core=0):
    def apply():
        resource.setrlimit(resource.RLIMIT_CORE, (core, core))
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))

    return apply


def crashes(entries):
    return [entry for entry in entries if entry["type"] == "crash"]


def functions(entry):
    """Without the suffixes that gcc gives to parts and copies."""
    return [(frame.get("function") or "").split(".")[0] for frame in entry["stack"]]


class Deaths:
    """The tests, for a class that names a compiler."""

    def build(self):
        flags = "-O2 -g -fomit-frame-pointer -fPIE -D_GNU_SOURCE -I.".split()
        self.run_program(*self.compiler, *flags, RUNTIME_INCLUDE, "-c", PROGRAMS / "deaths.c")
        self.build_native("deaths.o", "ut_probe.c", "-ldl")

    def play(self, *scene, status=0, core=0, **settings):
        settings["ASAN_OPTIONS"] = LEAVE_SIGNALS
        return self.probe(*scene, status=status, preexec_fn=limits(core), **settings)

    def crash(self, scene, name="SIGSEGV", **settings):
        self.play(scene, status=-getattr(signal, name), **settings)
        self.entries = self.decode()
        [crash] = crashes(self.entries)
        self.assertEqual((crash["signal"], self.entries[-1]["ending"]), (name, "abnormal"))
        return crash

    def assert_passes_through(self, entry, *expected):
        self.assertEqual([name for name in functions(entry) if name in expected], list(expected))

    def test_a_fault_leaves_its_address_thread_and_stack(self):
        crash = self.crash("segv")
        self.assertEqual(functions(crash)[:3], ["store_wildly", "fault", "segv"])
        self.assertEqual(int(crash["address"], 16), 16)
        self.assertIn("_start" if host_defines("__GLIBC__") else "main", functions(crash)[-2:])
        last = self.entries[0]
        self.assertEqual((crash["thread"], crash["pid"]), (last["thread"], last["pid"]))

    def test_each_signal_is_recorded_and_kills_as_it_would_have(self):
        names = {"bus": "SIGBUS", "illegal": "SIGILL", "divide": "SIGFPE", "breakpoint": "SIGTRAP",
                 "aborted": "SIGABRT"}
        for scene, name in names.items():
            with self.subTest(scene):
                self.play(scene, status=-getattr(signal, name), TDF_TRACE=None)
                self.assert_passes_through(self.crash(scene, name), scene, "main")

    @with_seccomp
    def test_a_refused_system_call(self):
        self.assert_passes_through(self.crash("refused", "SIGSYS"), "refused", "main")

    @needs_hardware("qemu itself aborts in this scene")
    def test_a_signal_whose_frame_does_not_fit_still_kills(self):
        self.play("no_room_for_signal", status=-signal.SIGSEGV, TDF_TRACE=None)
        self.crash("no_room_for_signal")

    def test_an_assertion_aborts_a_thread_that_is_being_cancelled(self):
        self.crash("cancelled", "SIGABRT")

    def test_calls_that_have_returned_are_not_on_the_stack(self):
        names = functions(self.crash("after_other_calls", "SIGABRT"))
        self.assertEqual([name for name in names if name in ("after_other_calls", "descend")],
                         ["after_other_calls"])

    def test_a_signal_from_another_process_names_the_sender(self):
        crash = self.crash("sent")
        self.assertRegex(crash["message"], r"sent by process \d+")
        self.assertIsNone(crash.get("address"))

    def test_a_call_through_a_bad_pointer_shows_the_caller(self):
        self.assertEqual(functions(self.crash("bad_call"))[:2], ["", "bad_call"])

    def test_the_stack_goes_through_the_c_library(self):
        self.assert_passes_through(self.crash("through_libc"), "compare", "through_libc", "main")

    def test_a_fault_inside_the_c_library_shows_the_caller(self):
        for scene in "in_strlen", "in_printf":
            self.assert_passes_through(self.crash(scene), scene, "main")

    def test_the_stack_goes_through_a_signal_handler(self):
        self.assert_passes_through(self.crash("in_handler"), "on_signal", "in_handler", "main")

    def test_a_stack_overflow_in_any_thread(self):
        for scene in "recurse", "overflow_in_thread":
            crash = self.crash(scene)
            self.assertEqual(functions(crash), ["recurse"] * 120)
            self.assertEqual(crash["message"], "SIGSEGV, segmentation fault: stack overflow")
        self.assertEqual(crash["thread_name"], "renamed")

    @with_own_malloc
    @needs_glibc("the scene spoils glibc's heap")
    def test_inside_malloc_with_its_lock_held(self):
        self.assert_passes_through(self.crash("in_malloc"), "spoil_heap")

    @with_own_malloc
    @needs_glibc("musl does not abort for it")
    def test_a_double_free(self):
        self.assert_passes_through(self.crash("double_free", "SIGABRT"), "double_free", "main")

    def test_while_the_loader_is_locked(self):
        self.assert_passes_through(self.crash("in_loader"), "fault", "fault_together")

    def test_a_smashed_stack_loses_only_the_outer_frames(self):
        self.assertEqual(functions(self.crash("smash"))[:3], ["store_wildly", "fault", "smash"])

    def test_two_threads_at_once(self):
        """The later one may be killed before it faults, or before it has its whole stack."""
        for _ in range(10):
            self.play("two_at_once", status=-signal.SIGSEGV)
            found = crashes(self.decode())
            self.assertEqual(len({crash["thread"] for crash in found}), len(found))
            self.assertTrue(any("fault_together" in functions(crash) for crash in found))

    def test_a_workers_crash_and_last_records_outlast_a_busy_parent(self):
        self.play("worker", **SHARED)
        entries = self.decode(*self.traces())
        [crash] = crashes(entries)
        self.assert_passes_through(crash, "segv", "worker")
        own = [entry for entry in entries if entry.get("pid") == crash["pid"]]
        self.assertEqual(messages(own), ["note last words"])
        self.assertNotIn("note forking", messages(entries))

    def test_a_child_with_a_file_of_its_own_crashes_there(self):
        child = int(self.play("many_workers", 1, TDF_TRACE_FILE="%p.trace").stdout)
        self.assert_passes_through(*crashes(self.decode(f"{child}.trace")), "segv", "many_workers")

    def test_of_many_crashes_the_first_and_the_latest_are_kept(self):
        children = self.play("many_workers", 40, **SHARED).stdout.split()
        entries = self.decode(*self.traces())
        kept = [str(crash["pid"]) for crash in crashes(entries)]
        self.assertEqual(kept, [children[0], children[-1]])
        self.assertIn("of 40 crashes", str(entries))

    @with_seccomp
    def test_in_a_sandbox_that_allows_no_call(self):
        self.assert_passes_through(self.crash("sandboxed", TDF_TRACE_SANDBOX="1"), "segv", "main")
        self.crash("aborted", "SIGABRT", TDF_TRACE_SANDBOX="1")

    def test_a_host_keeps_its_handler_and_leaves_the_same_record(self):
        for has_context, first in (1, "store_wildly"), (0, "hosts_handler"):
            self.play("own_handler", has_context, status=7, TDF_TRACE=None)
            [crash] = crashes(self.decode())
            self.assertEqual((crash["signal"], functions(crash)[0]), ("SIGSEGV", first))
            self.assert_passes_through(crash, "segv", "own_handler")

    def test_a_host_that_restores_the_handler_by_signal_loses_only_the_address(self):
        crash = self.crash("restored")
        self.assertEqual((crash["code"], crash["address"]), (None, None))
        self.assert_passes_through(crash, "fault", "restored", "main")

    def test_signals_are_handled_only_while_recording_and_if_wanted(self):
        self.assertEqual(self.play("handling").stdout.split(), ["handled", "default"])
        self.assertNotIn("handled", self.play("handling", TDF_TRACE_CRASH="off").stdout)

    @with_own_malloc
    def test_a_thread_that_ends_gives_its_spare_stack_back(self):
        few, many = (self.play("short_threads", count).stdout.count("\n") for count in (1, 200))
        self.assertEqual(few, many)

    def test_a_host_outlives_a_trace_that_is_cut_short(self):
        self.play("cut_file", status=-signal.SIGBUS, TDF_TRACE_CRASH="off")
        (self.dir / "t.trace").unlink()
        self.play("cut_file")

    def test_a_failed_assertion_has_its_stack(self):
        self.crash("assertion", "SIGABRT")
        self.assertEqual(functions(self.entries[0])[0], "assertion")
        self.assert_passes_through(self.entries[0], "assertion", "main")

    def examine_core(self):
        """Without the C library's debug files, from which gdb would infer calls that were jumps."""
        [core] = self.dir.glob("core*")
        settings = "debuginfod enabled off", "debug-file-directory .", "backtrace past-main on"
        commands = "echo begin\\n", "bt", "print $_siginfo.si_code", "frame apply all -q p/x $pc"
        options = [f"-iex=set {word}" for word in settings] + [f"-ex={word}" for word in commands]
        output = self.run_program("gdb", "-batch", "-nx", *options, "./program", core).stdout
        core.unlink()
        return output.split("begin\n")[1]

    @needs("gdb")
    @unittest.skipUnless(CORES_ARE_HERE and not SANITIZED, "needs core files in the directory")
    @needs_own_host("gdb needs this host's cores and a C library with unwinding tables")
    def test_the_stack_and_the_core_are_what_gdb_finds(self):
        for scene, name in ("through_libc", "SIGSEGV"), ("double_free", "SIGABRT"):
            self.play(scene, status=-getattr(signal, name), core=LARGEST_CORE, TDF_TRACE=None)
            untraced = self.examine_core()
            crash = self.crash(scene, name, core=LARGEST_CORE)
            traced = self.examine_core()
            self.assertEqual(*(re.sub("0x[0-9a-f]+", "", core) for core in (traced, untraced)))

            addresses = re.findall(r"(?m)^\$\d+ = (0x\w+)$", traced)
            offsets = [frame["offset"] for frame in crash["stack"]]
            self.assertEqual(in_pages(offsets), in_pages(addresses))
            ours = [
                (function, frame["file"], str(frame["line"]))
                for function, frame in zip(functions(crash), crash["stack"])
                if frame.get("file", "").startswith(str(PROGRAMS))
            ]
            self.assertEqual(ours, re.findall(r"(\w+) \(.*\) at (\S+):(\d+)", traced))


class DefaultCompilerTest(Deaths, RecordingCase):
    compiler = CC

    def test_with_frame_pointers(self):
        self.build_native("-O0", "-w", "-D_GNU_SOURCE", PROGRAMS / "deaths.c", "ut_probe.c", "-ldl")
        self.assert_passes_through(self.crash("aborted", "SIGABRT"), "aborted", "play", "main")

    @unittest.skipIf(SANITIZED, "a sanitizer cannot be static")
    def test_in_a_static_program(self):
        self.build_native("-static", "-Wl,--eh-frame-hdr", "deaths.o", "ut_probe.c", "-ldl")
        self.assert_passes_through(self.crash("segv"), "fault", "segv", "main")
        self.assert_passes_through(self.crash("aborted", "SIGABRT"), "aborted", "main")

    def test_in_a_plugin_that_has_no_module(self):
        plugin = "-shared", "-fPIC", "-DFRAME_SIZE=200", PROGRAMS / "frames.c"
        self.run_program(*CC, *plugin, "-o", "plugin.so")
        self.assert_passes_through(self.crash("in_plugin"), "fault", "call", "in_plugin", "main")


@needs("clang")
@needs_own_host("clang is set up only for this host")
class ClangTest(Deaths, RecordingCase):
    compiler = ["clang"]


if __name__ == "__main__":
    unittest.main()

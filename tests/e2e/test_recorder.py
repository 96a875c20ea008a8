"""libtdfrt under real crashes, signals, forks and faults. tests/programs/probe.c sets the scenes."""

import os
import random
import re
import resource
import shlex
import signal
import struct
import subprocess
import time
import unittest

from recording import (
    BLOCK,
    BLOCKS,
    LETTERS,
    PROGRAMS,
    RECORDING,
    RecordingCase,
    messages,
    nanoseconds,
    region,
    tracepoints,
)
from support import EMULATOR, SANITIZED, launching, needs, needs_hardware


class RecorderTest(RecordingCase):
    def build(self):
        super().build()
        self.tdfc("compile", PROGRAMS / "plugin.tdf")
        self.build_native(
            "-shared", "-fPIC", PROGRAMS / "plugin.c", "ut_plugin.c", output="plugin.so"
        )

    def start_writers(self, **settings):
        environment = self.environment({**RECORDING, "TDF_TRACE_RING": "16K", **settings})
        writer = subprocess.Popen(
            launching("./program", "for-ever"), cwd=self.dir, env=environment, stdout=subprocess.PIPE
        )
        self.addCleanup(writer.wait)
        self.addCleanup(writer.kill)
        with writer.stdout:
            self.assertEqual(writer.stdout.readline(), b"ready\n")
        return writer

    def test_a_kill_at_any_moment_loses_no_finished_record(self):
        chance = random.Random(5)
        for _ in range(200):
            writer = self.start_writers()
            time.sleep(chance.random() * 0.01)
            writer.kill()
            writer.wait()
            entries = self.decode()
            steps = self.gapless_steps(entries)
            for index, finished in enumerate(
                struct.unpack_from("4I", (self.dir / "progress").read_bytes())
            ):
                self.assertIn(steps.get(index, [-1])[-1] + 1, (finished, finished + 1))
            self.assertEqual(entries[-1]["ending"], "abnormal")
            self.assertEqual(
                entries[-1]["overwritten"], sum(numbers[0] for numbers in steps.values())
            )
            (self.dir / "t.trace").unlink()

    def test_a_running_process_can_be_read(self):
        writer = self.start_writers(TDF_TRACE_RING="128K")
        for _ in range(5):
            time.sleep(0.05)
            entries = self.decode()
            self.assertEqual(entries[-1]["ending"], "running")
            self.assertTrue(self.gapless_steps(entries))
        self.assertEqual({entry["thread_name"][:7] for entry in tracepoints(entries)}, {"writer-"})
        self.assertIsNone(writer.poll())

    def test_a_block_that_fills_up_while_it_is_read_leaves_no_gap(self):
        self.start_writers()
        for _ in range(150):
            self.assertTrue(self.gapless_steps(self.decode()))

    def test_a_plain_copy_of_a_busy_trace_has_no_damage_and_no_silent_gap(self):
        for ring in ("16K", ""):
            writer = self.start_writers(TDF_TRACE_RING=ring, TDF_TRACE_SIZE="256K")
            for _ in range(25):
                self.run_program("cp", "t.trace", "copy")
                expected = {}
                for entry in self.decode("copy"):
                    if entry["type"] == "overwritten" and "thread" in entry:
                        expected[entry["thread"]] = expected.get(entry["thread"], 0) + entry["count"]
                    elif entry["type"] == "tracepoint":
                        step, text = entry["args"]["step"], entry["args"]["text"]
                        self.assertEqual(step, expected.get(entry["thread"], 0))
                        self.assertEqual(text, LETTERS[step % 65 :])
                        expected[entry["thread"]] = step + 1
            writer.kill()
            writer.wait()

    def test_a_segfault_keeps_the_last_records_and_counts_the_overwritten(self):
        self.probe("segfault", 5000, status=-signal.SIGSEGV, TDF_TRACE_RING="16K")
        entries = self.decode()
        steps = self.gapless_steps(entries)[0]
        self.assertEqual(
            (entries[0]["type"], entries[0]["count"], steps[-1]), ("overwritten", steps[0], 4999)
        )
        self.assertGreater(len(steps), 3 * 4096 // 60)

    def test_a_failed_assertion_is_recorded_and_printed_and_aborts(self):
        self.probe("assertion", 1)
        self.assertEqual(messages(self.decode()), [])
        said = self.probe("assertion", 0, status=-signal.SIGABRT).stderr
        self.assertRegex(
            said, r"ASSERTION FAILED \*\* at .*probe.c:\d+: Assert_Probe_positive\(count > 0\)"
        )
        self.assertRegex(
            messages(self.decode())[0], r"^\*\* ASSERTION FAILED \*\* at .*: \(count > 0\)$"
        )
        self.probe("assertion", 0, status=-signal.SIGABRT, TDF_TRACE="")
        self.probe("assertion", 0, TDF_TRACE="!probe{assertion}")

    def test_strings_may_be_null_long_or_unterminated(self):
        self.probe("strings")
        expected = ["note (null)", "note " + "x" * 1024, "note " + "x" * 1023 + "[...]"]
        expected += ["y" * n + " yyy" for n in range(80)] + ["note " + "y" * n for n in range(80)]
        entries = self.decode()
        self.assertEqual(messages(entries), expected)
        self.assertEqual(entries[0]["args"], {"text": None})

    def check_wall_time(self, count, **settings):
        self.probe("wall-clock", count, status=-signal.SIGKILL, **settings)
        records = tracepoints(self.decode())
        self.assertEqual(len(records), 2 * count + 2)
        for record, following in zip(records[::2], records[1::2]):
            self.assertGreater(nanoseconds(record), record["args"]["ns"] - 10**6)
            self.assertLess(nanoseconds(record), following["args"]["ns"] + 10**6)
        return records[-1]["args"]["ns"] - records[0]["args"]["ns"]

    def test_wall_time_is_right_to_a_millisecond_after_ten_seconds(self):
        self.assertGreater(self.check_wall_time(56), 10 * 10**9)

    def test_wall_time_is_right_in_a_short_run_and_with_the_other_clock(self):
        self.check_wall_time(1)
        self.check_wall_time(3, TDF_TRACE_CLOCK="monotonic")
        self.assertEqual(self.tdfc_json("decode", "--summary", "t.trace")[0]["clock"], "monotonic")

    def test_signal_handlers_record_even_inside_a_record(self):
        steps, signals = map(
            int, self.probe("interrupted", 300, TDF_TRACE_RING="64K").stdout.split()
        )
        entries = self.decode()
        self.assertEqual(self.gapless_steps(entries)[0][-1], steps - 1)
        self.assertEqual(len(tracepoints(entries)) + entries[-1]["overwritten"], steps + signals)
        self.assertEqual(entries[-1]["dropped"], 0)

    def test_recording_survives_handlers_that_jump_out_of_a_record(self):
        self.probe("abandoned", 200, TDF_TRACE_RING="16K")
        entries = self.decode()
        self.assertEqual(
            (messages(entries)[-1], entries[-1]["dropped"]), ("note still recording", 0)
        )

    def test_a_jump_out_of_a_page_fault_in_a_fresh_block_leaves_no_gap(self):
        self.write(
            "jumps.c",
            """
            #include "ut_probe.h"
            #include <setjmp.h>
            #include <signal.h>
            #include <sys/mman.h>
            #include <tdfrt.h>
            static sigjmp_buf back;
            static bool jumped;
            static void jump(int number) { siglongjmp(back, number); }
            int main(void)
            {
                Trc_Probe_note("before");
                char *next = (char *)tdfrt_cursor.block + TDFRT_BLOCK_SIZE;
                signal(SIGSEGV, jump);
                mprotect(next, TDFRT_BLOCK_SIZE, PROT_NONE);
                if (!sigsetjmp(back, 1))
                    for (int i = 0; i < TDFRT_BLOCK_SIZE; i++)
                        Trc_Probe_note("filling");
                else
                    jumped = true;
                mprotect(next, TDFRT_BLOCK_SIZE, PROT_READ | PROT_WRITE);
                Trc_Probe_note("after");
                return !jumped;
            }
            """,
        )
        if resource.getpagesize() != 4096:
            self.skipTest("a block is not a page")
        self.build_native("jumps.c", "ut_probe.c")
        self.probe()
        entries = self.decode()
        self.assertEqual(messages(entries)[-2:], ["note filling", "note after"])
        self.assertEqual((entries[-1]["overwritten"], entries[-1]["dropped"]), (0, 0))

    def test_a_warning_that_cannot_be_written_does_not_kill_the_host(self):
        reader, writer = os.pipe()
        os.close(reader)
        settings = {**RECORDING, "TDF_TRACE": "probe,prboe"}
        with open(writer, "w") as closed_pipe:
            self.run_program("./program", "steps", 3, env=settings, stderr=closed_pipe)
        self.assertEqual(len(messages(self.decode())), 3)
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        with open(self.dir / "log", "w") as log:
            self.run_program("./program", "steps", 3, env=settings, stderr=log, preexec_fn=limit)

    def test_blanked_blocks_are_damage_and_not_overwritten_records(self):
        for steps, ring, blanked in [(200, "256K", 1), (5000, "32K", 7)]:
            self.probe("steps", steps, TDF_TRACE_RING=ring)
            whole = bytearray((self.dir / "t.trace").read_bytes())
            first = region(whole, BLOCKS).offset
            size = BLOCK * blanked
            whole[first : first + size] = bytes(size)
            entries = self.tdfc_json("decode", self.write("blank.trace", bytes(whole)), status=1)
            self.assertEqual([e["count"] for e in entries if e["type"] == "damage"], [size])
            self.assertEqual(entries[-1]["overwritten"] > 0, ring == "32K")

    def test_a_child_gets_a_file_only_if_it_records(self):
        child = self.probe("forks").stdout.strip()
        self.assertEqual(self.traces(), ["t.trace", f"t.trace.pid{child}"])
        self.assertEqual(messages(self.decode()), ["note parent before", "note parent after"])
        entries = self.decode(f"t.trace.pid{child}")
        self.assertEqual((messages(entries), entries[-1]["ending"]), (["note child"], "abnormal"))
        self.assertEqual(int(entries[0]["thread"], 16), int(child))

        child = self.probe("forks", TDF_TRACE_FILE="100%%-%p.trace").stdout.strip()
        self.assertEqual(messages(self.decode(f"100%-{child}.trace")), ["note child"])

    def test_thousands_of_threads_stay_under_the_cap(self):
        many = 400 if EMULATOR else 3000  # qemu is slow to start a thread
        self.probe("short-lived", many, TDF_TRACE_RING="32K", TDF_TRACE_SIZE="1M")
        self.assertLessEqual((self.dir / "t.trace").stat().st_size, 1 << 20)
        entries = self.decode()
        kept = [entry["args"]["step"] for entry in tracepoints(entries)]
        self.assertEqual(
            (len(kept) + entries[-1]["overwritten"], entries[-1]["dropped"]), (many, 0)
        )
        self.assertLessEqual(set(range(many - 100, many)), set(kept))

    def test_a_module_may_be_loaded_again_and_again(self):
        self.probe("plugins", 1000, TDF_TRACE_SIZE="512K")
        self.assertEqual(messages(self.decode()), [f"plugin round {n}" for n in range(1000)])

    def test_constructors_destructors_and_running_threads_at_exit(self):
        self.probe("exit-under-load", PROBE_LIFETIME="1")
        entries = self.decode()
        notes = [message for message in messages(entries) if message.startswith("note")]
        self.assertEqual(
            (notes, entries[-1]["ending"]), (["note constructor", "note destructor"], "normal")
        )
        self.gapless_steps(entries)

    def test_the_api_starts_selects_snapshots_and_stops(self):
        self.assertEqual(self.probe("api", TDF_TRACE="").stderr, "")
        for name, expected, ending in [
            ("snap.trace", ["note first"], "snapshot"),
            ("a.trace", ["note first", "signal 2"], "stopped"),
            ("b.trace", ["note second"], "normal"),
        ]:
            entries = self.decode(name)
            self.assertEqual((messages(entries), entries[-1]["ending"]), (expected, ending))
            self.assertEqual(entries[0]["thread_name"], "renamed")
        self.assertIn(
            "Last selection  probe.3,nosuch", self.tdfc("decode", "--summary", "a.trace").stdout
        )

    def test_a_snapshot_under_load_is_whole(self):
        self.probe("control-under-load", 6, TDF_TRACE="")
        self.assertTrue(self.gapless_steps(self.decode("snap.trace")))

    def test_a_snapshot_leaves_out_blocks_that_are_recycled_under_it(self):
        self.probe("snapshots-under-load", 300, TDF_TRACE_RING="8K", TDF_TRACE_SIZE="64K")
        for n in range(300):
            self.gapless_steps(self.decode(f"snap{n}.trace"))

    def test_a_child_is_forked_while_another_thread_holds_the_lock(self):
        self.probe("forks-under-control", 40, TDF_TRACE_SIZE="512K")
        self.assertEqual(len(messages(self.tdfc_json("decode", *self.traces()))), 40)

    def test_a_child_lets_go_of_its_parents_file(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command, environment = launching("./program", "orphan"), self.environment(RECORDING)
        with subprocess.Popen(command, cwd=self.dir, env=environment, **pipes) as parent:
            inodes = {int(line.split()[4]) for line in parent.stdout if "t.trace" in line}
            mapped = {os.stat(self.dir / name).st_ino: name for name in self.traces()}
            parent.wait()
            own = self.traces()[1]
            self.assertEqual([mapped[inode] for inode in inodes], [own])
            self.assertEqual(self.decode()[-1]["ending"], "abnormal")
            self.assertEqual(self.decode(own)[-1]["ending"], "running")

    def test_selections(self):
        for selection, numbers in {
            "PROBE{level2}": [0, 1],
            "probe{notes}, probe.3": [1, 3],
            "!probe.1-2": [0, 3],
            "trc_probe_time": [2],
            "none": [],
        }.items():
            with self.subTest(selection):
                self.assertEqual(self.probe("one-of-each", TDF_TRACE=selection).stderr, "")
                self.assertEqual([entry["number"] for entry in tracepoints(self.decode())], numbers)

    def test_mistyped_settings_get_one_warning_even_before_a_crash(self):
        for settings, warning, records in [
            ({"TDF_TRACE": "probe,prboe"}, "'prboe' in TDF_TRACE matches no tracepoint", 1),
            ({"TDF_TRACE": "probe{noets}"}, "'probe{noets}' in TDF_TRACE matches no", 0),
            ({"TDF_TRACE": "probe{\033"}, "TDF_TRACE is malformed (expected '}'): probe{?", 1),
            ({"TDF_TRACE_RING": "big"}, "TDF_TRACE_RING=big is not a size", 1),
        ]:
            with self.subTest(settings):
                said = self.probe("segfault", status=-signal.SIGSEGV, **settings).stderr
                self.assertEqual((said.count("\n"), warning in said), (1, True), said)
                self.assertEqual(len(messages(self.decode())), records)

    def test_nothing_happens_without_the_variable(self):
        self.probe("steps", TDF_TRACE="")
        self.assertEqual(self.traces(), [])

    def test_restarts_keep_the_traces_of_crashes(self):
        for count in range(1, 12):
            self.probe("segfault", count, status=-signal.SIGSEGV)
        self.probe("steps", 20)
        self.probe("steps", 21)
        self.assertEqual(self.traces(), ["t.trace", *(f"t.trace.{n}" for n in range(1, 10))])
        counts = [len(messages(self.decode(name))) for name in self.traces()]
        self.assertEqual(counts, [21, *range(11, 2, -1)])
        self.assertEqual((self.dir / "t.trace").stat().st_mode & 0o777, 0o600)

    def test_a_running_process_keeps_its_file(self):
        self.start_writers()
        self.probe("steps", 3)
        first, second = self.traces()
        self.assertEqual(self.decode(first)[-1]["ending"], "running")
        self.assertEqual(len(messages(self.decode(second))), 3)

    def test_what_is_not_a_trace_is_left_alone(self):
        victim = self.write("victim", "precious")
        (self.dir / "link").symlink_to("victim")
        (self.dir / "dangling").symlink_to("absent")
        os.mkfifo(self.dir / "pipe")
        before = sorted(self.dir.iterdir())
        for name in ("victim", "link", "dangling", "pipe", ".", "no/such"):
            said = self.probe("steps", 10, TDF_TRACE_FILE=name).stderr
            self.assertRegex(said, rf"^tdfrt: tracing is off: cannot create {name}: [^\n]+\n$")
        self.assertEqual((victim.read_text(), sorted(self.dir.iterdir())), ("precious", before))

    def test_without_space_tracing_is_off_and_the_old_trace_stays(self):
        self.probe("steps", 2)
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        said = self.probe("steps", 100_000, preexec_fn=limit).stderr
        self.assertRegex(said, r"^tdfrt: tracing is off: [^\n]+\n$")
        self.assertEqual((self.traces(), len(messages(self.decode()))), (["t.trace"], 2))

    def test_a_file_system_that_cannot_allocate_gets_its_space_by_writes(self):
        self.write(
            "refusal.c",
            """
            #include <errno.h>
            #define REFUSE(name) int name(void); int name(void) { return EOPNOTSUPP; }
            REFUSE(posix_fallocate)
            REFUSE(posix_fallocate64)
            """,
        )
        self.build_native("-D_GNU_SOURCE", PROGRAMS / "probe.c", "refusal.c", "ut_probe.c", "-ldl")
        self.assertEqual(self.probe("steps", 3, TDF_TRACE_SANDBOX="1").stderr, "")
        self.assertEqual(len(messages(self.decode())), 3)
        self.assertEqual((self.dir / "t.trace").stat().st_size, 2 << 20)

    def test_a_full_disk_turns_tracing_off(self):
        program = shlex.join(launching("./program", "steps", 100000))
        script = f"mkdir d && mount -t tmpfs -o size=64k none d && {{ {program}; echo $?; ls d; }}"
        settings = {**RECORDING, "TDF_TRACE_FILE": "d/t.trace"}
        done = self.run_program(
            "sh", "-c", f"unshare -rm sh -c '{script}'", env=settings, status=None
        )
        if not done.stdout:
            self.skipTest("cannot mount a small file system")
        self.assertEqual(done.stdout, "0\n")
        self.assertRegex(done.stderr, r"^tdfrt: tracing is off: [^\n]+No space left on device\n$")

    @unittest.skipIf(os.geteuid() != 0 or SANITIZED, "needs root, to make a setgid program")
    @needs_hardware("an emulator ignores setgid")
    def test_a_privileged_program_ignores_the_environment(self):
        if os.statvfs(self.dir).f_flag & os.ST_NOSUID:
            self.skipTest("the file system ignores setgid")
        os.chown(self.dir / "program", -1, 12345)
        (self.dir / "program").chmod(0o2755)
        self.probe("steps")
        self.assertEqual(self.traces(), [])

    @needs("strace")
    @unittest.skipIf(SANITIZED, "sanitizers make system calls of their own")
    @needs_hardware("strace would show the emulator's calls")
    def test_records_make_no_system_calls(self):
        self.run_program("strace", "-o", "calls", "./program", "marked-steps", 500_000, env=RECORDING)
        _, during, _ = re.split(r"(?m)^getppid.*\n", (self.dir / "calls").read_text())
        # On tmpfs, blocks get their space as they are first used.
        on_tmpfs = self.run_program("stat", "-f", "-c%T", ".").stdout == "tmpfs\n"
        expected = ("clock_gettime", "madvise") if on_tmpfs else "clock_gettime"
        self.assertEqual([c for c in during.splitlines() if not c.startswith(expected)], [])


if __name__ == "__main__":
    unittest.main()

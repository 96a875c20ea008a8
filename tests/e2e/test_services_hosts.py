"""The recorder in hard places: daemons, sandboxes, containers, full file systems and plugins."""

import json
import os
import re
import shlex
import shutil
import signal
import unittest
from collections import Counter

from service_case import (
    DIRECTORY,
    FILE,
    KILLED,
    PROGRAMS,
    SANDBOX,
    SERVICE_IN_SHELL,
    ServiceCase,
    of_type,
)
from support import RUNTIME_BUILD, SANITIZED, TDFC, host_defines, needs, needs_hardware

PLUGIN = ["-shared", "-fPIC", PROGRAMS / "plugin.c", "ut_plugin.c"]
DECODE = f"{shlex.quote(str(TDFC))} decode --format=json --catalog=."


@unittest.skipIf(SANITIZED, "a sanitizer makes system calls of its own")
@needs_hardware("an emulator makes system calls of its own, and has no seccomp")
class SandboxTest(ServiceCase):
    def test_a_filter_that_allows_nothing(self):
        self.serve("{ confine say=child } wait confine busy=200000 say=parent", SANDBOX)
        self.assertEqual((self.said()[-1], self.endings()), ("parent", ["normal", "normal"]))
        self.serve("confine say=parent", DIRECTORY, -signal.SIGSYS)

    def test_nor_when_the_master_has_lost_its_slot_to_workers(self):
        self.serve("rest workers=200 rest confine say=master", SANDBOX)
        self.assertEqual(self.said(), ["master"])

    @needs("strace")
    def test_no_system_call_after_the_start(self):
        if self.run_program("strace", "true", status=None).returncode:
            self.skipTest("needs ptrace")
        self.build_native(*PLUGIN, output="plugin.so")
        script = "data=mark thread=a { thread=b load=./plugin.so } wait _{ say=c } wait workers=80"

        def calls(env):
            self.serve(f"{script} busy=200000 load=./plugin.so", env, 0, [*strace, "./service"])
            log = (self.dir / "log").read_text().partition('"mark"')[2]
            # A join may have to wait, the clock may have no vDSO, and malloc starts at its first use.
            varying = "futex", "clock_gettime", "brk", "getrandom"
            names = Counter(re.findall(r"(?m)^\d+ +(\w+)\(", log))
            return {n: c for n, c in names.items() if n not in varying}

        strace = ["strace", "-f", "-o", "log"]
        untraced = calls({"TDF_TRACE_SANDBOX": "1"})
        # Without a recording, the recorder still blocks signals while it takes its lock.
        sandboxed = calls(SANDBOX)
        self.assertLess(sandboxed.pop("rt_sigprocmask"), untraced.pop("rt_sigprocmask"))
        self.assertEqual(sandboxed, untraced)
        self.assertIn("plugin round 0", [entry["message"] for entry in self.decode()])


class DaemonTest(ServiceCase):
    def check(self, step):
        """With a file, the child is due one of its own, and cannot make it."""
        script = f"say=launcher data=data {step} {{ say=daemon thread=worker _exit=0 }} wait _exit=0"
        for env, notices in (DIRECTORY, 0), (FILE, 1):
            self.serve(script, env)
            self.assertEqual(self.said(), ["launcher", "daemon", "worker"])
            self.assertEqual((self.dir / "data").read_bytes(), b"")
            found = [entry["message"] for entry in of_type("notice", self.decode())]
            self.assertEqual(sum("a child records here" in text for text in found), notices)
            (name,) = self.names()
            (self.traces / name).unlink()

    def test_it_drops_root(self):
        self.check("drop")

    def test_it_changes_its_root(self):
        (self.dir / "jail").mkdir()
        self.check("chroot=jail")

    @unittest.skipIf(SANITIZED, "a sanitizer's frames are larger")
    def test_a_childs_first_record_is_in_a_handler_on_a_small_stack(self):
        if self.run_program("./service", "handler", status=None).returncode:
            self.skipTest("a signal's frame takes more than 8 KiB")
        self.serve("{ handler=a } wait", DIRECTORY)
        self.serve("{ handler=b } wait", FILE)
        self.assertEqual((self.said(), len(self.names())), (["a", "b"], 3))

    @needs_hardware("qemu ignores MADV_WIPEONFORK, by which _Fork is noticed")
    def test_a_child_of_fork_without_handlers_is_a_process_of_its_own(self):
        for env in FILE, DIRECTORY, SANDBOX:
            self.serve("say=parent _{ say=child } wait say=parent die", env, KILLED)
            entries = self.decode()
            parent, child, again = [(e["pid"], e["thread"]) for e in of_type("tracepoint", entries)]
            self.assertEqual((parent, int(child[1], 16)), (again, child[0]))
            self.assertNotEqual(parent[0], child[0])
            ends = {end["pid"]: end["ending"] for end in of_type("end", entries)}
            self.assertEqual(ends, {parent[0]: "abnormal", child[0]: "normal"})
            self.clear()

    def reload_plugin(self, runtime):
        """In a program that has no recorder. Returns how each recording ended."""
        library = RUNTIME_BUILD / ".libs" / runtime
        self.build_native(*PLUGIN, library, "-Wl,--as-needed", output="plugin.so")
        self.build_native("-Wl,--as-needed", PROGRAMS / "service_reloads.c", "-ldl")
        self.serve("", command=["./program"])
        messages = [entry["message"] for entry in of_type("tracepoint", self.decode())]
        self.assertEqual(messages, [f"plugin round {number}" for number in range(3)])
        return self.endings()

    def test_a_plugin_with_its_own_recorder_comes_and_goes(self):
        unloads = host_defines("__GLIBC__")
        self.assertEqual(self.reload_plugin("libtdfrt.a"), ["stopped"] * 3 if unloads else ["normal"])

    def test_a_plugin_brings_the_shared_recorder_which_stays(self):
        self.assertEqual(self.reload_plugin("libtdfrt.so"), ["normal"])


class RunningTest(ServiceCase):
    def test_after_closing_every_descriptor(self):
        process = self.start("say=a close sleep", FILE)
        self.assertEqual(process.stdout.read(), b"")
        self.serve("say=b", FILE)
        self.assertEqual((self.endings("traces/t"), self.said("traces/t")), (["running"], ["a"]))
        process.kill()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        self.assertEqual(self.endings("traces/t"), ["abnormal"])

    def test_not_after_exec(self):
        self.held("say=a 'exec=echo; read line'")
        self.assertEqual(self.endings(), ["abnormal"])

    def test_a_copy_is_running_for_as_long_as_its_process(self):
        process = self.held("say=a hold", FILE)
        shutil.copy(self.traces / "t", self.dir / "copy")
        self.assertEqual((self.endings("copy"), self.said("copy")), (["running"], ["a"]))
        process.kill()
        process.wait()
        self.assertEqual((self.endings("copy"), self.said("copy")), (["abnormal"], ["a"]))

    def test_containers_with_one_pid_from_outside(self):
        container = [*self.unshare("-pf", "--mount-proc"), "./service"]
        for env in FILE, DIRECTORY:
            running = [self.held(f"say={who} hold _exit=0", env, container) for who in "abc"]
            self.assertEqual({entry["pid"] for entry in self.decode()}, {1})
            self.assertEqual((self.said(), self.endings()), (list("abc"), ["running"] * 3))
            for process in running:
                process.stdin.write(b"\n")
                process.stdin.flush()
                process.wait()
            self.assertEqual(self.endings(), ["abnormal"] * 3)
            self.clear()


class FileSystemTest(ServiceCase):
    def inside(self, mount, script):
        """Run a shell script after a mount on traces, and return what it decoded."""
        words = self.unshare("-m", trying=mount)
        output = self.run_program(*words, "sh", "-ec", f"{mount}\n{script}", env=FILE).stdout
        return [json.loads(line) for line in output.splitlines()]

    def test_running_on_overlayfs(self):
        for name in "lower", "upper", "work":
            (self.dir / name).mkdir()
        mount = "mount -t overlay none -o lowerdir=lower,upperdir=upper,workdir=work traces"
        script = f"""mkfifo in out
            {SERVICE_IN_SHELL} say=a hold die <in >out & exec 3>in 4<out; read line <&4
            {SERVICE_IN_SHELL} say=b
            {DECODE} traces/t; echo >&3; wait; {DECODE} traces/t"""
        seen = [entry.get("ending", entry["message"]) for entry in self.inside(mount, script)]
        self.assertEqual(seen, ["a", "running", "a", "abnormal"])

    @needs_hardware("qemu answers MADV_POPULATE_WRITE without doing it")
    def test_a_tmpfs_fills_up_after_the_start(self):
        script = f"""mkfifo in out
            {SERVICE_IN_SHELL} hold busy=200000 say=last <in >out & exec 3>in 4<out; read line <&4
            cat /dev/zero >traces/filler 2>/dev/null || echo >&3
            wait $!; {DECODE} traces/t"""
        entries = self.inside("mount -t tmpfs -o size=2m none traces", script)
        *steps, last = of_type("tracepoint", entries)
        self.assertEqual((last["message"], entries[-1]["ending"]), ("last", "normal"))
        self.assertEqual(len(steps) + entries[-1]["overwritten"], 200000)
        if len(steps) < 30000:  # before Linux 5.14, all space is taken at the start
            self.assertRegex(of_type("notice", entries)[0]["message"], "only part .* No space")


if __name__ == "__main__":
    unittest.main()

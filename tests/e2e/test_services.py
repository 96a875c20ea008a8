"""The runs of a service: their files, which of them have failed, and which are kept."""

import fcntl
import os
import time
import unittest

from service_case import (
    DIRECTORY,
    EXIT_TELLS_STATUS,
    FILE,
    KILLED,
    PROGRAMS,
    SANDBOX,
    SERVICE,
    ServiceCase,
    of_type,
)
from support import BUILD_FLAGS, CC, EMULATOR, RUNTIME_BUILD, needs_glibc, needs_hardware

with_status = needs_glibc("musl does not tell the status of exit")


def keeping(count, env=DIRECTORY):
    return {**env, "TDF_TRACE_KEEP": str(count)}


class DirectoryTest(ServiceCase):
    @needs_hardware("qemu ignores MADV_WIPEONFORK, by which _Fork is noticed")
    def test_all_forks_share_one_file(self):
        self.serve("say=a { say=b { say=c exit=3 } wait _exit=0 } wait _{ say=d } wait say=e")
        self.assertEqual(len(self.names()), 1)
        entries = self.decode()
        pids = {entry["message"]: entry["pid"] for entry in of_type("tracepoint", entries)}
        self.assertEqual((list(pids), pids["e"]), (list("abcde"), pids["a"]))
        ends = {end["pid"]: (end["ending"], end.get("status")) for end in of_type("end", entries)}
        good, bad = [("normal", 0), ("abnormal", 3)] if EXIT_TELLS_STATUS else [("normal", None)] * 2
        self.assertEqual(
            [ends.pop(pids[name]) for name in "abcd"], [good, ("abnormal", None), bad, good]
        )
        self.assertEqual(ends, {})

    def test_a_name_has_the_program_the_time_and_the_pid(self):
        (self.dir / "a b%p").symlink_to("service")
        first = int(time.time()) - 1
        self.serve("say=a", {**DIRECTORY, "TZ": "XXX-5"}, command=["./a b%p"])
        seconds = range(first, int(time.time()) + 2)
        times = "|".join(time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(s)) for s in seconds)
        pid = self.decode()[0]["pid"]
        self.assertRegex(self.names()[0], rf"^a_b_p-({times})-{pid}-[0-9a-f]{{6}}\.trace$")

    def test_a_missing_directory_is_made_but_not_its_parent(self):
        self.traces.rmdir()
        self.serve("say=a")
        self.assertEqual((self.said(), self.traces.stat().st_mode & 0o777), (["a"], 0o700))
        done = self.serve("say=a", {**DIRECTORY, "TDF_TRACE_DIR": "no/such"})
        self.assertRegex(done.stderr, r"\Atdfrt: tracing is off: .* no/such: No such file.*\n\Z")

    def test_processes_that_start_together_each_keep_their_trace(self):
        for env in FILE, DIRECTORY:
            for process in [self.start(f"say={who} die", keeping(20, env)) for who in range(8)]:
                self.assertEqual(process.wait(), KILLED)
        self.assertEqual(sorted(self.said()), sorted("01234567" * 2))


class KeepTest(ServiceCase):
    def play(self, runs, keep):
        """A capital letter is a run that fails. Return the runs that are left."""
        for run in runs:
            ending, status = ("_exit=1", 1) if run.isupper() else ("exit=0", 0)
            self.serve(f"say={run} {ending}", keeping(keep), status)
        return "".join(self.said())

    def test_ten_stay_by_default(self):
        for run in range(12):
            self.serve(f"say={run}")
        self.assertEqual(self.said(), [str(run) for run in range(2, 12)])

    def test_healthy_runs_go_first(self):
        self.assertEqual(self.play("aBcDef", 4), "BDef")

    def test_the_first_and_the_latest_failures_go_last(self):
        self.assertEqual(self.play("ABCDEf", 4), "ADEf")
        self.assertEqual(self.play("g", 3), "AEg")
        self.assertEqual(self.play("h", 2), "Eh")
        self.assertEqual(self.play("i", 1), "i")

    def test_running_ones_stay(self):
        self.held("say=a hold")
        self.held("say=b { outlive hold }").wait()  # a daemon that is yet to record
        self.assertEqual(self.play("cd", 1), "abd")

    def test_running_ones_do_not_crowd_out_a_failure(self):
        for run in "abc":
            self.held(f"say={run} hold")
        self.assertEqual(self.play("DEFg", 3), "abcDFg")

    def test_other_files_stay(self):
        (self.dir / "service-2").symlink_to("service")
        self.serve("say=other", command=["./service-2"])
        self.serve("say=a")
        own = next(self.traces.glob("service-2???????T*"))
        self.write(f"traces/{own.stem}.saved.trace", own.read_bytes())
        self.write("traces/service-20200101T000000Z-1-abcdef.trace", "not a trace")
        (self.traces / "service-20200101T000000Z-2-abcdef.trace").symlink_to(own)
        others = set(self.names()) - {own.name}
        self.serve("say=b", keeping(1))
        self.assertEqual((others - set(self.names()), own.exists()), (set(), False))

    def test_a_file_that_was_never_finished_goes_once_it_is_old(self):
        stem = "traces/service-20200101T000000Z-1-abcdef.trace.new-"
        old, new = self.write(stem + "AAAAAA", b""), self.write(stem + "BBBBBB", b"")
        os.utime(old, (0, 0))
        os.utime(new, (2**31 - 1, 2**31 - 1))
        self.serve("")
        self.assertEqual((old.exists(), new.exists()), (False, True))


class OutcomeTest(ServiceCase):
    def has_failed(self, script, status=0, env=DIRECTORY):
        """Whether the run outlasts a later healthy one, when only one of them may stay."""
        self.serve(f"say=run {script}", env, status)
        (run,) = self.names()
        self.wait_for_the_end(self.traces / run)
        self.serve("")
        self.serve("", keeping(2))
        left = self.names()
        self.clear()
        self.assertEqual(len(left), 2)
        return run in left

    def wait_for_the_end(self, trace):
        """An orphan closes its output a moment before it has ended."""
        with trace.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH)
        deadline = time.monotonic() + 60
        while "running" in self.endings():
            self.assertLess(time.monotonic(), deadline)

    @with_status
    def test_the_status_of_exit(self):
        for env in DIRECTORY, SANDBOX:
            self.assertTrue(self.has_failed("exit=3", 3, env))
            self.assertTrue(self.has_failed("_exit=0", 0, env))
            self.assertFalse(self.has_failed("exit=256", 0, env))

    def test_a_crashed_worker_fails_the_run(self):
        for env in DIRECTORY, SANDBOX:
            self.assertTrue(self.has_failed("{ fail } wait", env=env))

    def test_other_workers_do_not_count_under_a_healthy_master(self):
        for env in DIRECTORY, SANDBOX:
            self.assertFalse(self.has_failed("workers=4 { say=a exit=1 } wait", env=env))
        self.assertFalse(self.has_failed("zombies=4"))

    def test_nor_do_they_when_they_have_taken_every_slot(self):
        self.assertFalse(self.has_failed("rest workers=200", env=SANDBOX))

    def test_a_healthy_worker_does_not_speak_for_an_idle_master(self):
        self.assertTrue(self.has_failed("{ say=a } wait die", KILLED))

    def test_a_daemon_decides_and_not_its_launcher(self):
        for env in DIRECTORY, SANDBOX:
            self.assertFalse(self.has_failed("{ outlive say=a } _exit=0", env=env))
            self.assertFalse(self.has_failed("{ outlive say=a } exit=1", 1, env))
            self.assertTrue(self.has_failed("{ outlive rest say=a die }", env=env))

    def test_so_does_a_daemon_that_never_records(self):
        self.assertFalse(self.has_failed("{ outlive } _exit=0"))
        self.assertEqual(self.has_failed("{ outlive exit=3 }"), EXIT_TELLS_STATUS)

    def test_a_child_that_never_records_is_otherwise_left_out(self):
        self.serve("{ exit=3 } wait")
        self.assertEqual(self.endings(), ["normal"])

    def test_a_crash_in_a_late_destructor_survives_the_restart(self):
        source = PROGRAMS / "service_late.c"
        self.run_program(*CC, *BUILD_FLAGS, "-shared", "-fPIC", source, "-o", "liblate.so")
        late = ["-Wl,--no-as-needed", self.dir / "liblate.so", "-Wl,--as-needed"]
        for runtime in "libtdfrt.so", "libtdfrt.a":
            self.build_native(*SERVICE, RUNTIME_BUILD / ".libs" / runtime, *late)
            self.serve("say=crash", {**FILE, "CRASH": "1"}, KILLED, ["./program"])
            self.serve("say=healthy", FILE, 0, ["./program"])
        self.serve("", FILE)
        self.assertEqual(self.said(), ["crash", "crash"])


class WorkersTest(ServiceCase):
    MANY = 300 if EMULATOR else 2000  # either is more than the file has blocks or slots

    def check(self, script, env):
        """After the script, a new worker is recorded, and the master has most of the file."""
        self.serve(f"{script} busy=60000 {{ say=last }} wait", env)
        entries = self.decode()
        self.assertEqual(of_type("tracepoint", entries)[-1]["message"], "last")
        self.assertGreater(len(of_type("tracepoint", entries)), 30000)
        dropped = sum(entry["count"] for entry in of_type("dropped", entries))
        return dropped + sum(end["dropped"] for end in of_type("end", entries))

    def test_dead_workers_use_nothing_up(self):
        self.assertEqual(self.check(f"workers={self.MANY}", DIRECTORY), 0)

    def test_nor_in_a_sandbox(self):
        self.check(f"workers={self.MANY} rest", SANDBOX)

    def test_nor_do_those_that_nobody_waits_for(self):
        self.check("zombies=100 rest", DIRECTORY)


if __name__ == "__main__":
    unittest.main()

"""`tdfc record -- PROGRAM`: what the program finds, and how its end is passed on and recorded."""

import os
import pty
import shutil
import signal
import sys
import unittest
from pathlib import Path

from record_case import SMALL_POOL, RecordCase, lost, state, steps, tally
from support import TDFC

# Prints the name of each signal as it takes it, until SIGTERM.
LISTENER = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
print(flush=True)
while (number := signal.sigwait(signal.valid_signals())) != signal.SIGTERM:
    print(int(number), flush=True)
sys.exit(9)
"""


class ProgramTest(RecordCase):
    def shell(self, script, *options, **settings):
        return self.tdfc("record", "-o", "out", *options, "--", "sh", "-c", script, **settings)

    def test_all_records_and_the_status(self):
        done = self.record("say=first busy=3 exit=7", status=7)
        self.assertEqual((done.stdout, done.stderr), ("", "tdfc: took 4 records and missed 0\n"))
        self.assertEqual((self.sayings(), steps(self.stored())), (["first"], [0, 1, 2]))
        self.assertEqual([end["status"] for end in self.ends()], [7])
        modes = [path.stat().st_mode & 0o777 for path in (self.dir / "out", *self.segments())]
        self.assertEqual(modes, [0o700, 0o600])

    def test_it_knows_what_the_trace_cannot(self):
        self.record("say=last _exit=5", status=5)
        self.assertEqual([end["status"] for end in self.ends()], [5])
        self.record("say=doomed die", status=128 + signal.SIGKILL)
        self.assertEqual(self.sayings(), ["last", "doomed"])
        self.assertIn("SIGKILL", self.ends()[-1]["message"])
        self.assertIn("SIGKILL", self.tdfc("report", "out").stdout)

    def test_a_kill_in_the_midst_of_polls_is_known(self):
        for _ in range(5):
            self.record("busy=300000 die", status=128 + signal.SIGKILL)
        self.assertEqual(["SIGKILL" in end["message"] for end in self.ends()], [True] * 5)

    def test_the_last_records_before_a_crash(self):
        self.record("busy=1000 say=before fail", status=128 + signal.SIGABRT)
        entries = self.stored()
        self.assertEqual(steps(entries), list(range(1000)))
        self.assertEqual([e["signal"] for e in entries if e["type"] == "crash"], ["SIGABRT"])
        self.assertRegex(self.tdfc("report", "out").stdout, r"(?s)SIGABRT.*before")

    def test_a_program_that_cannot_be_run(self):
        self.write("plain", "")
        for program, status, why in ("./absent", 127, "No such"), ("./plain", 126, "Permission"):
            done = self.tdfc("record", "-o", "out", "--", program, status=status)
            self.assertRegex(done.stderr, rf"^tdfc: cannot run {program}: {why}.*\n$")

    def test_a_program_without_a_trace_keeps_its_words_and_streams(self):
        words = ["sh", "-c", 'cat; echo "$@"; exit 3', "sh", "--help", "-", "--", "-o"]
        done = self.tdfc("record", "-o", "out", "--", *words, input="in\n", status=3)
        self.assertEqual(done.stdout, "in\n--help - -- -o\n")
        self.assertIn("sh has made no trace", done.stderr)
        self.assertEqual(self.segments(), [])

    def test_the_program_inherits_what_tdfc_did(self):
        def unusual():
            for number in signal.SIGPIPE, signal.SIGCHLD, signal.SIGHUP:
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
            os.close(0)

        signals = ["grep", "^Sig[BI]", "/proc/self/status"]
        for words in signals, ["ls", "/proc/self/fd"], ["cat", "/proc/self/limits"]:
            for prepare in None, unusual:
                direct = self.run_program(*words, preexec_fn=prepare)
                recorded = self.tdfc("record", "-o", "out", "--", *words, preexec_fn=prepare)
                self.assertEqual(recorded.stdout, direct.stdout)

    def test_the_environment(self):
        script = 'echo $TDF_TRACE $TDF_TRACE_SIZE $TDF_TRACE_FILE; stat -c "%a %n" $TDF_TRACE_DIR'
        users = {"TDF_TRACE": "service.0", "TDF_TRACE_FILE": "t", **SMALL_POOL}
        for options, env, expected in (
            ([], {}, "all"),
            ([], users, "service.0 1M"),
            (["--select=service.1"], users, "service.1 1M"),
        ):
            done = self.shell(f"./service say=it; {script}", *options, env=env)
            settings, pools = done.stdout.splitlines()
            self.assertEqual((settings, pools[:4]), (expected, "700 "))
            self.assertFalse(Path(pools[4:]).exists())
        self.assertEqual(self.sayings(), ["it", "it"])

    def test_every_program_of_a_script(self):
        script = "read go; for n in $(seq 15); do ./service say=$n; done"
        script += "; ./service say=old 'exec=exec ./service say=new'; echo; read go"
        process = self.launch("--", "sh", "-c", script, env=SMALL_POOL)
        self.release(process)
        self.wait_until(lambda: Path(f"/proc/{process.pid}/fd/1").resolve() == Path(os.devnull))
        self.suspend(process)
        process.stdout.readline()
        process.send_signal(signal.SIGCONT)
        self.release(process)
        self.assertEqual(tally(self.finish(process)), (17, 0))
        self.assertEqual(self.sayings(), [*map(str, range(1, 16)), "old", "new"])

    def test_a_daemon_is_drained_to_its_end(self):
        process = self.launch_held("say=launcher { outlive hold say=daemon die } exit=0")
        self.wait_on_disk("launcher")
        self.release(process)
        self.finish(process)
        self.assertEqual(self.sayings(), ["launcher", "daemon"])
        self.assertIn("SIGKILL", self.ends()[-1]["message"])

    def test_a_signal_ends_the_recording_of_a_daemon(self):
        process = self.launch_held("say=launcher { outlive say=daemon hold hold } exit=4")
        self.wait_on_disk("status 4")
        process.terminate()
        self.assertEqual(process.wait(), 4)
        self.advance(process)
        self.assertEqual([end["ending"] for end in self.ends()], ["abnormal", "running"])

    def test_an_untraced_daemon_does_not_keep_it(self):
        process = self.launch("--", "sh", "-c", "exec 3<&0; cat <&3 & ./service say=it")
        self.assertEqual(process.wait(timeout=60), 0)

    def test_signals_are_forwarded(self):
        process = self.launch("--", sys.executable, "-c", LISTENER)
        process.stdout.readline()
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGUSR1, signal.SIGRTMIN + 1:
            process.send_signal(number)
            self.assertEqual(int(process.stdout.readline()), number)
        process.terminate()
        self.finish(process, status=9)

    def test_the_terminals_signals_come_once(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        words = ["--", sys.executable, "-c", LISTENER]
        process = self.launch(
            *words, start_new_session=True, preexec_fn=lambda: os.open(os.ttyname(terminal), 2)
        )
        process.stdout.readline()
        self.suspend(process)  # so that a second signal could not merge with the first
        for key, number in (b"\x03", signal.SIGINT), (b"\x1c", signal.SIGQUIT):
            os.write(keyboard, key)
            self.assertEqual(int(process.stdout.readline()), number)
        process.terminate()
        process.send_signal(signal.SIGCONT)
        self.assertEqual((process.stdout.read(), process.wait()), (b"", 9))

    def test_what_is_missed_is_counted_exactly(self):
        threads = " thread=t" * 300
        for script, written in (
            ("busy=400000", 400000),
            (f"busy=1000 {threads} busy=200000 {threads}", 201600),
            ("{ busy=150000 } { busy=150000 die } wait workers=300 busy=100000", 400300),
        ):
            with self.subTest(script[:40]):
                self.run_program("rm", "-rf", "out")
                script = f"busy=5 hold {script} hold busy=5"
                process = self.launch_held(script, env=SMALL_POOL)
                self.wait_on_disk("takes step 4")
                self.suspend(process)
                self.advance(process)
                process.send_signal(signal.SIGCONT)
                taken, missed = tally(self.finish(process))
                self.assertEqual((taken + missed, missed > 0), (written + 10, True))
                entries = self.stored()
                kept = sum(entry["type"] == "tracepoint" for entry in entries)
                self.assertEqual((kept, lost(entries)), (taken, missed))

    def orphan(self):
        """Kill the tdfc of a program. Returns that tdfc, the program's id and its pools."""
        words = ["--", "sh", "-c", "echo $$ $TDF_TRACE_DIR; exec ./service busy=9 hold say=2 hold"]
        first = self.launch(*words)
        pid, pools = first.stdout.readline().decode().split()
        self.addCleanup(shutil.rmtree, pools, ignore_errors=True)
        first.stdout.readline()
        self.wait_on_disk("takes step 8")
        first.kill()
        first.wait()
        self.assertEqual(steps(self.stored()), list(range(9)))
        return first, pid, Path(pools)

    def test_what_a_killed_tdfc_has_left_is_recovered_once_it_is_over(self):
        first, _, pools = self.orphan()
        self.assertNotIn("recovered", self.record("say=1").stderr)
        self.assertTrue(pools.exists())
        first.communicate()
        self.assertIn("recovered 1 record of", self.record("say=3").stderr)
        self.assertEqual((steps(self.stored()), self.sayings()), (list(range(9)), ["1", "2", "3"]))
        self.assertFalse(pools.exists())

    def test_the_program_outlives_a_killed_tdfc_and_another_goes_on(self):
        first, pid, pools = self.orphan()
        self.advance(first)
        self.assertIn(state(pid), "SR")
        second = self.launch(pid)
        self.wait_until(self.sayings)
        self.release(first)
        self.assertEqual(tally(self.finish(second)), (1, 0))
        self.assertEqual((steps(self.stored()), self.sayings()), (list(range(9)), ["2"]))
        self.assertFalse(pools.exists())

    def test_wrong_usage(self):
        for words, complaint in {
            "-o out": "no input given",
            "-- true": "no output given",
            "-o out 1 -- true": "either a process or a program",
            "-o out ./service": "put -- before a program",
            "-o out --select=all 1": "--select is for a program",
            "-o out --select={ -- true": "--select: ",
            "-o out --max-size=10 -- true": "at least 64K",
            "-o out --max-size=1X -- true": "not '1X'",
            "-o out --max-age=24 -- true": "such as 90m",
            "-o service -- true": "Not a directory",
            "-o out absent.trace": "cannot read absent.trace",
        }.items():
            self.assertIn(complaint, self.tdfc("record", *words.split(), status=2).stderr)
        self.assertFalse((self.dir / "out").exists())
        for size, age in ("1.5g", "7d"), (" 64 KiB ", " 1.5 H "), ("70000", "90min"):
            self.run_program(TDFC, "record", "-oout", "--max-s", size, "--max-a", age, "--", "true")


if __name__ == "__main__":
    unittest.main()

"""tdfc report: crashes, hangs, crowds of threads and processes, and the traces of others."""

import os
import pty
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from omr_trace import START_TICKS, Machine, Thread
from recording import PROGRAMS, RECORDING, RecordingCase
from support import DATA, SANITIZED, TDFC

crashes = unittest.skipIf(SANITIZED, "a sanitizer handles the signal itself")
SEGV = -signal.SIGSEGV


def line_of(mark):
    lines = (PROGRAMS / "report.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if mark in line)


class ReportTest(RecordingCase):
    def build(self):
        self.tdfc("compile", PROGRAMS / "report.tdf")
        self.write("report.c", (PROGRAMS / "report.c").read_bytes())
        self.build_native("-g", "-D_GNU_SOURCE", "report.c", "ut_desk.c")

    def report(self, *arguments, **options):
        """The text, which must fit a screen."""
        text = self.tdfc("report", *arguments, **options).stdout
        self.assertLessEqual(text.count("\n"), 50, text)
        for line in text.splitlines():
            self.assertTrue(len(line) <= 100 or line.startswith("Trace "), line)
        return text

    def rows(self, kind, *arguments):
        return [row for row in self.tdfc_json("report", *arguments) if row["type"] == kind]

    def hang(self, **settings):
        environment = self.environment({**RECORDING, **settings})
        process = subprocess.Popen(
            ["./program", "deadlock"], cwd=self.dir, env=environment, stdout=subprocess.PIPE
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        self.assertEqual(process.stdout.readline(), b"ready\n")
        return process

    @crashes
    def test_a_crash(self):
        self.probe("fault", "last words", status=SEGV)
        (crash,) = self.rows("crash", "t.trace")
        pid = crash["pid"]
        self.assertRegex(
            self.report("t.trace"),
            rf"Outcome  process {pid} died of SIGSEGV at .*\nCovers   3 records of 1 thread, .*\n"
            rf'Lost     nothing\n\nThread {pid} "\w+" crashed at .*\n'
            r"  SIGSEGV, segmentation fault: nothing is mapped at 0x0\n"
            rf"  #0   fault at report.c:{line_of('the fault')}\n  #1   main at report.c.*\n"
            r".* before  Trc_Desk_note +starting\n +open for .*  Trc_Desk_request_Entry  request 42\n"
            r".* before  Trc_Desk_note +last words\n$",
        )
        self.assertEqual(
            (crash["signal"], crash["address"], crash["thread"], crash["stack"][0]["function"]),
            ("SIGSEGV", "0x0", hex(pid), "fault"),
        )
        (thread,) = self.rows("thread", "--last=2", "t.trace")
        self.assertEqual([row["message"] for row in thread["last"]], ["request 42", "last words"])
        (entry,) = thread["open"]
        self.assertEqual((entry["name"], entry["args"]), ("Trc_Desk_request_Entry", {"id": 42}))
        self.assertGreater(entry["age_ns"], 0)

    def test_an_assertion_has_its_own_stack(self):
        for handler in ("on", "off"):
            self.probe("assert", status=-signal.SIGABRT, TDF_TRACE_CRASH=handler)
            text = self.report("t.trace")
            self.assertRegex(text, "after a failed assertion|failed an assertion")
            self.assertIn(f"main at report.c:{line_of('Assert_Desk_true')}\n", text)
            self.assertNotIn("abort ", text)

    @crashes
    def test_a_stack_overflow_is_told_from_a_deep_null_pointer(self):
        self.probe("overflow", status=SEGV)
        text = self.report("t.trace")
        self.assertRegex(text, r"stack\s+overflow")
        self.assertRegex(text, r"#\d+ to #\d+ repeat the 2 frames above\n")
        thread = self.rows("thread", "t.trace")[0]
        deepest = thread["last"][-1]["args"]["depth"]
        self.assertEqual([thread["open"][i]["args"]["depth"] for i in (0, -1)], [0, deepest])
        self.assertEqual(len(thread["open"]) + thread["more_open"], deepest + 1)

        self.probe("deep", 300, status=SEGV)
        text = self.report("t.trace")
        self.assertNotIn("overflow", text)
        self.assertRegex(text, r"at depth 0\n +\.\.\.  289 more open entries\n.* at depth 290\n")
        self.assertIn("#119 ", self.tdfc("report", "--all", "t.trace").stdout)

    def test_a_deadlock_of_a_running_process(self):
        process = self.hang()
        before = time.time_ns()
        time.sleep(0.01)
        waited = time.time_ns() - before
        threads = {row["thread_name"]: row for row in self.rows("thread", "t.trace")}
        for name, wanted in [("left", "right"), ("right", "left")]:
            self.assertEqual(threads[name]["open"][-1]["message"], f"locking {wanted}")
            self.assertGreater(threads[name]["open"][-1]["age_ns"], waited / 2)
        self.assertIn(f"process {process.pid} still running\n", self.report("t.trace"))
        self.assertIsNone(process.poll())

        process.kill()
        process.wait()
        text = self.report("t.trace")
        self.assertRegex(text, "vanished without a signal record.*\n.*SIGKILL, the OOM killer")
        self.assertRegex(text, r'open for .*in thread \d+ "(left"  +locking right|right"  +locking left)')

    def test_the_kernel_names_the_holders_of_mutexes(self):
        process = self.hang()
        # Only a parent may look under some policies, and tdfc is none.
        if self.run_program("cat", f"/proc/{process.pid}/syscall", status=None).returncode:
            self.skipTest("may not debug the process")
        for task in Path(f"/proc/{process.pid}/task").iterdir():
            while (task / "syscall").read_text().startswith(("running", "-1")):
                time.sleep(0.001)
        headings = re.findall(r"(?m)^Thread \d+ (.*)", self.report("t.trace"))
        self.assertEqual(
            sorted(re.sub(r"0x\w+|\d+", "#", heading) for heading in headings[:2]),
            [
                '"left" is deadlocked on mutex #, held by thread # "right"',
                '"right" is deadlocked on mutex #, held by thread # "left"',
            ],
        )
        self.assertRegex(headings[2], '^"bystander" is sleeping')

    @crashes
    def test_a_crowd_is_folded(self):
        self.probe("crowd", 300, status=SEGV, TDF_TRACE_SIZE="8M")
        crashed, stuck, idle, ended = self.report("t.trace").split("\n\n")[1:]
        self.assertIn("in a crowd", crashed)
        self.assertRegex(stuck, r'"stuck"\n +open for .*request 7\n +open for .*locking ledger\n')
        self.assertIn('"idle"\n  and 299 more threads in the same place', idle)
        self.assertIn('"passing" had ended\n  and 19 more threads', ended)
        self.assertEqual(self.tdfc("report", "--all", "t.trace").stdout.count("\nThread "), 322)
        self.assertEqual(len(self.rows("thread", "t.trace")), 322)
        only = self.tdfc("report", "--thread=stuck", "--last=100", "t.trace").stdout
        self.assertEqual((only.count("\nThread "), only.count("retrying")), (1, 100))

    @crashes
    def test_what_does_not_fit_is_counted(self):
        self.probe("crowd", 5, 60, status=SEGV)
        text = self.report("t.trace")
        left = re.search(r"Left out: (\d+) threads in other places, 20 threads that had ended", text)
        self.assertEqual(text.count("\nThread ") + int(left[1]), 67)

    @crashes
    def test_processes_are_folded(self):
        self.probe("workers", 60, TDF_TRACE_FILE=None, TDF_TRACE_DIR="runs", TDF_TRACE_SIZE="8M")
        text = self.report("runs")
        self.assertRegex(text, r"Outcome  3 processes \(.*\) died of SIGSEGV.*\n +2 .* vanished")
        self.assertIn("and 54 processes in 9 other ways", text)
        self.assertEqual(text.count("crashed at"), 1)
        self.assertIn("and 2 more threads with the same crash", text)
        self.assertEqual((len(self.rows("end", "runs")), len(self.rows("crash", "runs"))), (61, 3))

    def test_coverage_and_losses(self):
        self.probe("flood", 200_000)
        (run,) = self.rows("report", "t.trace")
        self.assertEqual(run["records"] + run["overwritten"], 400_001)
        text = self.report("t.trace")
        self.assertIn(f"Covers   {run['records']:,} records of 1 thread", text)
        self.assertIn(f"Lost     {run['overwritten']:,} older records overwritten\n", text)
        self.assertNotIn("open for", text)
        os.truncate(self.dir / "t.trace", 1 << 20)
        self.assertRegex(self.report("t.trace", status=1), "bytes damaged")

    def test_an_entry_whose_exit_is_off_is_not_open(self):
        self.probe("flood", 3, TDF_TRACE="all,!desk{exit}")
        (thread,) = self.rows("thread", "t.trace")
        self.assertEqual((thread["open"], len(thread["last"])), ([], 4))

    def test_a_directory_gives_its_latest_failed_run(self):
        place = {"TDF_TRACE_FILE": None, "TDF_TRACE_DIR": "runs"}
        for count in (1, 2):
            self.probe("flood", count, **place)
        self.assertRegex(self.report("runs"), "(?s)the latest of 2 runs, of which none.*request 1")
        for number in (2, 3):
            self.probe("assert", number, status=-signal.SIGABRT, **place)
        self.probe("flood", 1, **place)
        runs = sorted(self.rows("report", *(self.dir / "runs").iterdir()), key=lambda r: r["start"])
        process = self.hang(TDF_TRACE_FILE="runs/live.trace")
        self.assertRegex(
            self.report("runs"),
            rf"^Trace    runs/{Path(runs[3]['file']).name}\n"
            r" +the latest of 2 that failed, among 6 runs\n +still running: runs/live.trace\n",
        )
        self.assertIsNone(process.poll())
        self.assertIn("one directory", self.tdfc("report", "runs", "runs", status=2).stderr)

    def test_a_snap(self):
        machine = Machine()
        buffers = []
        for identity, name, numbers in [(0x10, "worker", [0]), (0x20, "dumper", [0, 1])]:
            thread = Thread(machine, identity, name, buffers, is_ring=True)
            for number in numbers:
                arguments = b"" if number else machine.pack("i", identity)
                thread.trace("desk", number, START_TICKS + identity * 10**8 + number, arguments)
            thread.flush()
        self.write("Snap.trc", machine.header(external=False) + b"".join(buffers))
        self.assertRegex(
            self.report("Snap.trc"),
            r'(?s)Program  test build, from 2023-11-14 22:13:20.000 UTC.*0x20 "dumper" wrote the last'
            r'.*0x10 "worker"\n +open for 1.60 s  Trc_Desk_request_Entry  request 16\n$',
        )
        self.write("alone/Snap.trc", (self.dir / "Snap.trc").read_bytes())
        text = self.report("alone/Snap.trc", status=1)
        for first in ("10", "20"):
            self.assertIn(f"desk.0  [no catalog fits: {first} 00 00 00]", text)

    def test_application_trace_keeps_its_text(self):
        machine = Machine()
        buffers = []
        for identity, word in enumerate(["first", "other"], 1):
            thread = Thread(machine, identity, word, buffers, is_ring=True)
            thread.trace("an app", 0, START_TICKS + identity, word.encode() + b" words\0")
            thread.flush()
        self.write("Snap.trc", machine.header(external=False) + b"".join(buffers))
        self.assertRegex(self.report("Snap.trc"), '"first"\n.* first words\n')

    def test_a_trace_of_release_1(self):
        text = self.report("--timezone=+05:30", DATA / "v1" / "s390x.trace")
        self.assertRegex(text, r"18:25:00.315 \+05:30.*\nOutcome  process \d+ failed an assertion")
        self.assertIn("Assert_Sample_less", text)

    def test_colour_is_for_terminals(self):
        def on_terminal(**settings):
            ours, theirs = pty.openpty()
            with open(ours, "rb", buffering=0) as screen:
                self.run_program(TDFC, "report", "t.trace", stdout=theirs, env=settings)
                os.write(theirs, b"\0")
                shown = b""
                while not shown.endswith(b"\0"):
                    shown += screen.read(4096)
                os.close(theirs)
            return shown[:-1].decode().replace("\r", "")

        self.probe("assert", status=-signal.SIGABRT)
        plain = self.report("t.trace")
        coloured = on_terminal(TERM="xterm", NO_COLOR="")
        self.assertIn("\033[31mThread", coloured)
        self.assertEqual(re.sub("\033\\[\\d+m", "", coloured), plain)
        self.assertEqual(on_terminal(TERM="xterm", NO_COLOR="1"), plain)

    @crashes
    def test_text_stays_text(self):
        note = "%s\033[2J\nThread 1 crashed \udcff" + "é" * 400
        self.probe("fault", note, "\033]0;%n\n", status=SEGV)
        os.rename(self.dir / "t.trace", self.dir / "\033%s.trace")
        text = self.report("\033%s.trace")
        self.assertNotIn("\033", text)
        self.assertEqual(text.count("\nThread"), 1)
        for escaped in (r"%s\x1b[2J\nThread 1", r"\xffé", r'"\x1b]0;%n\n"'):
            self.assertIn(escaped, text)
        self.assertTrue(text.endswith("é...\n"))
        self.assertIn("é" * 400, self.tdfc("report", "--all", "\033%s.trace").stdout)
        (thread,) = self.rows("thread", "\033%s.trace")
        self.assertEqual(thread["last"][-1]["message"], note.replace("\udcff", "\ufffd"))


if __name__ == "__main__":
    unittest.main()

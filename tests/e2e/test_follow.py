"""decode --follow, on a program that records only when it is told to."""

import json
import os
import re
import signal
import subprocess
import threading
import unittest

from recording import RecordingCase, messages, tracepoints
from support import SOURCE, TDFC, confined_to

SERVICE = {"TDF_TRACE": "all", "TDF_TRACE_DIR": ".", "TDF_TRACE_SIZE": "2M"}
PATIENCE = int(os.environ.get("TDFC_TEST_TIMEOUT", 300))


def steps(entries):
    return [e["args"]["step"] for e in entries if e.get("name") == "Trc_Probe_step"]


class FollowCase(RecordingCase):
    source = "follow.c"

    def start(self, *command, env=None, prepare=lambda: None):
        """It is killed if the test runs out of patience, which ends any wait for its lines."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=self.dir,
            env=self.environment(env),
            encoding="utf-8",
            preexec_fn=lambda: (signal.signal(signal.SIGINT, signal.SIG_DFL), prepare()),
            **pipes,
        )
        timer = threading.Timer(PATIENCE, process.kill)
        timer.start()
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        self.addCleanup(timer.cancel)
        return process

    def setUp(self):
        super().setUp()
        self.host = self.start("./program", env=SERVICE)
        self.tell("steps 5")
        (self.dir / self.traces()[0]).rename(self.dir / "t.trace")

    def tell(self, *commands):
        for command in commands:
            print(command, file=self.host.stdin, flush=True)
            self.assertEqual(self.host.stdout.readline(), "done\n")

    def follow(self, *options, operand="t.trace"):
        self.follower = self.start(TDFC, "decode", "--follow", *options, operand)
        self.lines = []

    def wait_for(self, text):
        for line in self.follower.stdout:
            self.lines.append(line)
            if text in line:
                return
        self.fail(f"no line has {text!r}: {self.lines[-5:]} {self.follower.stderr.read()}")

    def rest(self, status=0, said=""):
        self.lines += self.follower.stdout.readlines()
        self.assertRegex(self.follower.stderr.read(), said or r"\A\Z")
        self.assertEqual(self.follower.wait(), status)
        return "".join(self.lines)

    def finish(self, **expected):
        self.host.stdin.close()
        self.host.wait()
        return self.rest(**expected)

    def entries(self):
        return [json.loads(line) for line in self.finish().splitlines()]


class Records(FollowCase):
    def test_each_record_comes_once_while_the_process_runs(self):
        self.follow("--format=json", operand=self.host.pid)
        self.wait_for("step 4 ")
        self.tell("steps 1")
        self.wait_for("step 5 ")
        self.tell("steps 3000", "thread quiet", "fork child", "note last")
        self.wait_for("note last")
        entries = self.entries()
        self.assertEqual(steps(entries), list(range(3006)))
        self.assertEqual(messages(entries), messages(self.decode()))
        times = [int(entry["ticks"]) for entry in tracepoints(entries)]
        self.assertEqual(times, sorted(times))
        self.assertEqual([e["ending"] for e in entries if e["type"] == "end"], ["normal"] * 2)

    def test_a_condition_holds_for_old_and_new_records(self):
        self.follow("--format=json", "--where=step == 3 || step > 6 || later == 1")
        self.wait_for("step 3 ")
        self.tell("steps 4")
        lines = self.finish(said="no tracepoint loaded so far has an argument 'later'")
        self.assertEqual(steps(map(json.loads, lines.splitlines())), [3, 7, 8])

    def test_what_is_missed_is_counted(self):
        self.follow("--format=json", operand=".")
        self.wait_for("step 4 ")
        self.follower.send_signal(signal.SIGSTOP)
        os.waitpid(self.follower.pid, os.WUNTRACED)
        self.tell("steps 200000")
        self.follower.send_signal(signal.SIGCONT)
        entries = self.entries()
        missed = sum(entry["count"] for entry in entries if entry["type"] == "overwritten")
        self.assertGreater(missed, 0)
        self.assertEqual(steps(entries), [*range(5), *range(5 + missed, 200005)])

    def test_threads_that_take_each_other_s_place(self):
        for form in ("text", "json"):
            self.follow(f"--format={form}", "--indent", "--last=1")
            self.wait_for("step 4" if form == "text" else "note text7")
            names = [f"{form}{n}" for n in range(8)]
            for name in names:
                self.tell(f"thread {name}")
                self.wait_for(f"note {name}")
                if form == "json":
                    self.assertEqual(json.loads(self.lines[-1])["thread_name"], name)
                else:
                    first, second = (line.split() for line in self.lines[-2:])
                    self.assertEqual(first[1:], [f"*{second[1]}", "-", "Thread", name])

    def test_memory_is_only_for_threads_that_overlap(self):
        self.host = self.start("./program", env={"TDF_TRACE": "all", "TDF_TRACE_FILE": "crowd"})
        self.tell("threads 4000")
        self.follower = self.start(TDFC, "decode", "--follow", "crowd", prepare=confined_to(48))
        self.lines = []
        self.wait_for("step 0")
        found = re.findall(r"step (\d+)", self.finish())
        self.assertTrue(found == [str(step) for step in range(4000 * 150)])

    def test_a_new_name(self):
        self.follow("--format=json")
        self.wait_for("step 4 ")
        self.tell("name other", "steps 1000")
        names = [entry["thread_name"] for entry in tracepoints(self.entries())]
        self.assertEqual((names[0], names[-1]), ("program", "other"))

    def test_workers_are_named_as_they_come(self):
        self.follow()
        self.wait_for("step 4")
        for n in range(3):
            self.tell(f"fork worker{n}")
            self.wait_for("ended normally")
        text = self.finish()
        met = re.findall(r"Thread +process (\d+): program", text)
        self.assertEqual(len(set(met)), 3, text)
        self.assertEqual(re.findall(r"End +process (\d+):", text), [*met, str(self.host.pid)])

    def test_a_crash_is_shown_as_decode_shows_it(self):
        self.follow()
        self.wait_for("step 4")
        print("crash now", file=self.host.stdin, flush=True)
        text = self.finish()
        self.assertRegex(text, r"(?s)Crash .*SIGABRT.* #0 .*died of SIGABRT")
        untimed = [re.sub(r"(?m)^[\d:.]+", "", t) for t in (text, self.tdfc("decode", ".").stdout)]
        self.assertEqual(*untimed)


class Filters(FollowCase):
    def test_last_limits_only_what_the_trace_holds(self):
        self.follow("--format=json", "--last=2")
        self.wait_for("step 4 ")
        self.tell("steps 5")
        self.assertEqual(steps(self.entries()), list(range(3, 10)))

    def test_only_the_new(self):
        self.tell("fork earlier")
        for option in ("--last=0", "--since=-0s"):
            self.follow(option)
            self.wait_for("Tracepoint ID")
            self.tell(f"note {option}")
            self.wait_for(f"note {option}")
            self.assertEqual(len(self.lines), 3, self.lines)
        self.tell("fork later")
        self.assertEqual(self.finish().count("ended normally"), 2)

    def test_a_thread_that_comes_later(self):
        self.follow("--thread=late,never", "--select=probe{notes}")
        self.wait_for("Tracepoint ID")
        for name in ("late", "other", "another", "late"):
            self.tell(f"thread {name}", "note main")
        text = self.finish(said=r"\Atdfc: warning: there is no thread 'never'.*\n\Z")
        self.assertEqual(re.findall(r"note (\w+)", text), ["late", "late"])

    def test_it_ends_once_until_has_passed(self):
        self.follow("--format=json", "--until=+300ms")
        ending = json.loads(self.rest().splitlines()[-1])
        self.assertEqual(ending["ending"], "running")
        self.assertIsNone(self.host.poll())


class Selections(FollowCase):
    def test_a_change_comes_between_its_records(self):
        self.follow("--format=json", "--last=1")
        self.wait_for("step 4 ")
        self.tell("note before", "select probe{notes}", "steps 1", "note after")
        self.wait_for("note after")
        said = [entry["message"] for entry in self.entries()[1:-1]]
        self.assertEqual(said, ["note before", "probe{notes}", "note after"])

    def test_a_change_is_shown_and_is_no_loss(self):
        self.tell("select probe{notes}", "steps 1", "note after")
        self.host.communicate()
        text = self.tdfc("decode", "t.trace").stdout
        self.assertRegex(text, r"Selection +selection changed to probe\{notes\}\n.*note after")
        change = self.decode()[5]
        self.assertEqual((change["type"], change["selection"]), ("selection", "probe{notes}"))
        self.assertNotIn("count", change)
        events = json.loads(self.tdfc("decode", "--format=perfetto", "t.trace").stdout)
        (instant,) = (event for event in events["traceEvents"] if event.get("name") == "selection")
        self.assertEqual((instant["ph"], instant["args"]["message"]), ("i", "probe{notes}"))
        rows = self.tdfc_json("decode", "--stats", "t.trace")
        self.assertEqual([row["records"] for row in rows], [5, 1, 6])
        self.tdfc("decode", "--format=jfr", "-o", "t.jfr", "t.trace")
        self.assertNotIn(b"probe{notes}", (self.dir / "t.jfr").read_bytes())


class Ends(FollowCase):
    def test_signals(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            self.follow()
            self.wait_for("step 4")
            self.follower.send_signal(number)
            self.assertTrue(self.rest(status=-number).endswith("\n"))

    def test_a_signal_while_nobody_reads(self):
        self.tell("steps 50000")
        self.follow()
        self.wait_for("step 4")
        self.follower.terminate()
        self.assertEqual(self.follower.wait(), -signal.SIGTERM)

    def test_a_closed_pipe_while_nothing_is_recorded(self):
        self.follow()
        self.wait_for("step 4")
        self.follower.stdout.close()
        self.assertEqual(self.follower.wait(), 0)
        self.assertEqual(self.follower.stderr.read(), "")

    def test_a_file_is_readable_while_it_grows(self):
        path = self.write("out.txt", "")
        self.follow("-o", "out.txt")
        self.tell("note new")
        while "note new" not in path.read_text():
            with self.assertRaises(subprocess.TimeoutExpired):
                self.follower.wait(0.02)
        self.assertEqual(self.finish(), "")
        self.assertIn("ended normally", path.read_text())

    def test_what_does_not_grow_is_decoded(self):
        self.host.communicate()
        for options in ([], ["--last=2", "--format=json"], ["--since=-1s"]):
            plain = self.tdfc("decode", *options, "t.trace")
            followed = self.tdfc("decode", "-f", *options, ".")
            self.assertEqual((followed.stdout, followed.stderr), (plain.stdout, ""))
        foreign = SOURCE / "tests/fuzz/corpus/omr-trace/snap"
        followed = self.tdfc("decode", "-f", foreign, status=None)
        self.assertEqual(followed.stdout, self.tdfc("decode", foreign, status=None).stdout)
        self.assertIn("can be followed", followed.stderr)

    def test_refusals(self):
        for words, said in (
            (["--format=perfetto", "t.trace"], "text or json"),
            (["--stats", "t.trace"], "--stats"),
            (["--summary", "t.trace"], "--summary"),
            (["t.trace", "t.trace"], "one trace"),
            (["-o", "t.trace", self.host.pid], "would replace a trace"),
            (["missing.trace"], "No such file"),
        ):
            self.assertIn(said, self.tdfc("decode", "--follow", *words, status=2).stderr)


if __name__ == "__main__":
    unittest.main()

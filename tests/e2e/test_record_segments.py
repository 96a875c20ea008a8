"""`tdfc record`: the segments and their limits, a full disk, and processes that already run."""

import os
import resource
import shlex
import signal
import unittest

from record_case import SMALL_POOL, RecordCase, lost, steps, tally
from service_case import DIRECTORY, FILE
from support import TDFC

ROOMY = {**DIRECTORY, "TDF_TRACE_SIZE": "16M"}


def end_of_first_flush(segment):
    end, flags = 8, 0
    while not flags & 2:
        flags = segment[end + 5]
        end += 88 + int.from_bytes(segment[end + 16 : end + 20], "little")
    return end


class SegmentTest(RecordCase):
    def size(self):
        return sum(path.stat().st_size for path in self.segments())

    def test_segments_rotate_and_each_stands_alone(self):
        self.assertEqual(tally(self.record("busy=60000", "--max-size=512K").stderr), (60000, 0))
        self.assertGreater(len(self.segments()), 1)
        alone = [step for path in self.segments() for step in steps(self.stored(path))]
        self.assertTrue(alone == steps(self.stored()) == list(range(60000)))
        self.assertEqual(len(self.ends()), 1)

    def test_a_report_has_each_thread_s_last_record(self):
        self.record("{ busy=70000 } busy=70000 wait")
        lines = self.tdfc_json("report", "out")
        lasts = [line["last"][-1]["args"]["step"] for line in lines if line["type"] == "thread"]
        self.assertEqual(lasts, [69999] * 2)

    def test_the_limit_on_size_holds_across_runs_and_spares_other_files(self):
        others = ["notes", "pack.tdfa", "20200101T000000.000000Z-0000000000000001-1.tdfa.old"]
        for name in others:
            self.write(f"out/{name}", "mine")
        for limit in 256, 256, 64:
            self.record("busy=500000", f"--max-size={limit}K")
            size = self.size() - len("mine")
            self.assertTrue(limit * 1024 * 3 // 4 < size <= limit * 1024, size)
            kept = steps(self.stored())
            self.assertTrue(kept == list(range(kept[0], 500000)), "the newest must stay")
        self.assertEqual([(self.dir / "out" / name).read_text() for name in others], ["mine"] * 3)

    def test_the_limit_on_size_holds_for_many_programs_at_once(self):
        script = "exec 3<&0; for n in $(seq 40); do ./service busy=3000 hold <&3 & done; wait"
        process = self.launch("--max-size=64K", "--", "sh", "-c", script, env=SMALL_POOL)
        self.assertEqual(process.stdout.read(40), b"\n" * 40)
        self.wait_until(self.segments)
        self.suspend(process)
        self.assertLessEqual(self.size(), 64 << 10)
        process.send_signal(signal.SIGCONT)
        self.assertEqual(tally(self.finish(process)), (120000, 0))
        self.assertLessEqual(self.size(), 64 << 10)
        self.assertIn(2999, steps(self.stored()))

    def test_the_limit_holds_even_if_a_catalog_is_larger(self):
        words = (f"{number * 0x9E3779B97F4A7C15 % 2**64:x}" for number in range(1, 10**5))
        templates = ("".join(next(words) for _ in range(12)) for _ in range(1500))
        lines = [f'TraceEvent=Trc_{n} NoEnv Template="{t}"' for n, t in enumerate(templates)]
        self.write("large.tdf", "\n".join(["Executable=large", *lines, ""]))
        self.write("main.c", '#include "ut_large.h"\nint main(void) { Trc_0(); return 3; }\n')
        self.tdfc("compile", "large.tdf")
        self.build_native("-O0", "main.c", "ut_large.c")
        done = self.tdfc("record", "-o", "out", "--max-size=64K", "--", "./program", status=3)
        self.assertIn("the limit on size is too small", done.stderr)
        self.assertEqual((tally(done.stderr), self.segments()), ((0, 1), []))

    def test_old_segments_go_even_while_nothing_is_recorded(self):
        ancient = self.write("out/20200101T000000.000000Z-0000000000000001-1.tdfa", "old")
        process = self.launch_held("say=early hold say=late", "--max-age=2s")
        self.wait_until(lambda: set(self.segments()) - {ancient})
        self.wait_until(lambda: not self.segments())
        self.assertEqual(tally(self.finish(process)), (2, 0))
        self.assertEqual(self.sayings(), ["late"])

    def test_a_limit_on_files_makes_segments_smaller(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (32 << 10, resource.RLIM_INFINITY))

        self.serve("busy=100000", env=ROOMY)
        done = self.tdfc("record", "-o", "out", "traces", preexec_fn=limit)
        self.assertEqual(tally(done.stderr), (100000, 0))
        self.assertTrue(steps(self.stored()) == list(range(100000)))

    def on_small_disk(self, size, script):
        """Run a script with a tmpfs at `disk`, and keep a copy of disk/out as `out`."""
        mount = f"mount -t tmpfs -o size={size} none disk"
        (self.dir / "disk").mkdir()
        script = f"{mount} && {{ {script}; status=$?; cp -r disk/out .; exit $status; }}"
        return [*self.unshare("-m", trying=mount), "sh", "-c", script]

    def test_a_full_disk_is_counted_and_the_recording_goes_on(self):
        script = f"""
            until {shlex.quote(str(TDFC))} decode disk/out 2>&1 | grep -q early; do sleep 0.05; done
            cat /dev/zero >disk/hog 2>/dev/null
            echo; until grep -q 'No space' said; do sleep 0.05; done
            rm disk/hog; echo
        """
        self.write("hog.sh", script)
        program = "./service say=early hold busy=50000 hold say=late exit=6"
        record = f"sh hog.sh | {shlex.quote(str(TDFC))} record -o disk/out -- {program} 2>said"
        self.run_program(*self.on_small_disk("2M", record), status=6)
        taken, missed = tally((self.dir / "said").read_text())
        entries = self.stored()
        self.assertEqual((taken + missed, missed > 0), (50002, True))
        self.assertEqual((len(steps(entries)) + 2, lost(entries)), (taken, missed))
        self.assertEqual(self.sayings(), ["early", "late"])

    def test_a_disk_below_the_limit_keeps_the_newest(self):
        """Even if all the records come in one poll, as after a stall."""
        self.serve("noise=1500000 say=last", env={**DIRECTORY, "TDF_TRACE_SIZE": "64M"})
        record = f"{shlex.quote(str(TDFC))} record -o disk/out traces"
        done = self.run_program(*self.on_small_disk("6M", record))
        self.assertEqual(tally(done.stderr), (1500001, 0))
        self.assertLess(len(self.tdfc("decode", "out").stdout.splitlines()), 1500000)
        self.assertIn("last", self.tdfc("decode", "--last=1", self.segments()[-1]).stdout)


class AttachedTest(RecordCase):
    def test_it_ends_with_the_process(self):
        service = self.held("say=before hold say=after")
        process = self.launch(service.pid)
        self.wait_on_disk("before")
        self.release(service)
        self.assertEqual(tally(self.finish(process)), (2, 0))
        self.assertEqual(self.sayings(), ["before", "after"])
        self.assertEqual([end["ending"] for end in self.ends()], ["normal"])

    def test_a_second_recorder_is_refused(self):
        service = self.held("say=before hold")
        self.launch("traces")
        self.wait_on_disk("before")
        done = self.tdfc("record", "-o", "out", "--", "touch", "ran", status=2)
        self.assertEqual(done.stderr, "tdfc: another tdfc is recording into out\n")
        self.assertFalse((self.dir / "ran").exists())
        said = self.tdfc("record", "-o", "traces", service.pid, status=2).stderr
        self.assertIn("would see its records twice", said)

    def test_restarts_neither_repeat_nor_forget(self):
        rounds = [
            "thread=ended workers=3 busy=50 say=round0",
            "thread=ended busy=300000 say=round1",
            "workers=3 say=round2",
            "busy=200000 thread=ended say=round3",
        ]
        service = self.held(" hold ".join([*rounds, ""]))
        for index, number in enumerate([signal.SIGINT, signal.SIGKILL, signal.SIGTERM]):
            process = self.launch(service.pid)
            self.wait_on_disk(f"round{index}")
            process.send_signal(number)
            self.finish(process, status=-number if number == signal.SIGKILL else 0)
            self.advance(service)
        service.kill()
        service.wait()
        self.tdfc("record", "-o", "out", "traces")
        entries = self.stored()
        kept = sum(entry["type"] == "tracepoint" for entry in entries)
        self.assertEqual(kept + lost(entries), 55 + 300002 + 4 + 200002)
        losses = [index for index, entry in enumerate(entries) if lost([entry])]
        self.assertIn("round2", [entry.get("message") for entry in entries[losses[1] :]])
        said = [text for text in self.sayings() if text != "ended"]
        self.assertEqual(said, [f"round{index}" for index in range(4)])
        self.assertEqual(tally(self.tdfc("record", "-o", "out", "traces").stderr), (0, 0))

    def test_a_restart_keeps_the_count_of_overwritten_records(self):
        service = self.held("busy=300000 say=first hold say=second hold")
        process = self.launch(service.pid)
        self.wait_on_disk("first")
        process.terminate()
        _, missed = tally(self.finish(process))
        self.assertGreater(missed, 0)
        self.advance(service)
        service.kill()
        service.wait()
        self.tdfc("record", "-o", "out", "traces")
        (end,) = self.ends()
        self.assertIn(f"({missed} records overwritten", end["message"])

    def test_a_kill_between_the_parts_of_one_poll_skips_nothing(self):
        service = self.held("busy=9000 hold")
        service.kill()
        service.wait()
        words = ["record", "-o", "out", "--max-size=1M", "traces"]
        self.tdfc(*words)
        first, *later = self.segments()
        for segment in later:
            segment.unlink()
        os.truncate(first, end_of_first_flush(first.read_bytes()))
        self.assertIn(len(steps(self.stored())), range(1, 9000))
        self.tdfc(*words)
        self.assertEqual(steps(self.stored()), list(range(9000)))

    def test_a_worker_with_its_own_file_is_named(self):
        service = self.held("say=master { say=worker hold } wait", env=FILE)
        process = self.launch(service.pid)
        self.wait_on_disk("master")
        process.terminate()
        self.assertRegex(self.finish(process), r"the child (\d+) records into \S*/t\.pid\1, ")


if __name__ == "__main__":
    unittest.main()

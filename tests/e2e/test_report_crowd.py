"""Reports of very many threads, and of many runs."""

import re
import unittest

from omr_trace import START_MS, START_TICKS, Machine, Thread
from support import Case, confined_to


class CrowdTest(Case):
    def test_the_first_thread_of_a_fold_has_its_last_records(self):
        self.write("app.tdf", 'Executable=app\nTraceEvent=Trc_item Template="item %d"\n')
        machine, buffers = Machine(buffer_size=256), []
        for identity in range(1, 10_002):
            thread = Thread(machine, identity, "worker", buffers)
            for n in range(3 * identity, 3 * identity + 3):
                thread.trace("app", 0, START_TICKS + 1000 * n, machine.pack("i", n))
            thread.flush()
        self.write("t.trc", machine.header() + b"".join(buffers))
        items = re.findall(r"item (\d+)", self.tdfc("report", "t.trc").stdout)
        self.assertEqual(items, ["30003", "30004", "30005", "30000", "30001", "30002"])

    def test_each_run_costs_only_its_own_threads(self):
        self.write("app.tdf", 'Executable=app\nTraceEntry=Trc_in Template="item %d"\n')
        machine = Machine(buffer_size=256)
        for run in range(300):
            buffers = []
            for identity in range(1, 21):
                thread = Thread(machine, identity, "worker", buffers)
                thread.trace("app", 0, START_TICKS + 1000, machine.pack("i", run))
                thread.flush()
            header = machine.header().replace(*(machine.pack("Q", START_MS + n) for n in (0, run)))
            self.write(f"{run}.trc", header + b"".join(buffers))
        expected = [str(run) for run in range(300) for _ in ("the last writer", "the others")]
        done = self.tdfc("report", *(f"{run}.trc" for run in range(300)), preexec_fn=confined_to(64))
        self.assertEqual(re.findall(r"item (\d+)", done.stdout), expected)
        self.assertEqual(done.stdout.count("20 records of 20 threads"), 300)


if __name__ == "__main__":
    unittest.main()

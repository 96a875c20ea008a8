"""A report of so many threads that it reads their last records in a second pass."""

import re
import unittest

from omr_trace import START_TICKS, Machine, Thread
from support import Case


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


if __name__ == "__main__":
    unittest.main()

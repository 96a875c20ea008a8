"""Reading ahead, seeking and formatting on all cores must not change a byte of the output."""

import json
import os
import random
import unittest

from omr_trace import START_TICKS, Machine, Thread
from support import CC, Case, confined_to

WORK = """
    Executable=work
    TraceEntry=Trc_Work_job_Entry Args=n Template="job %d"
    TraceExit=Trc_Work_job_Exit Args=n Template="done %d"
    TraceEvent=Trc_Work_note Args=n,text Template="%d says %s"
    TraceEvent=Trc_Work_rare Args=n Template="rare %d"
"""
RECORDS = 30000
MANY_CORES = """
    #define _GNU_SOURCE
    #include <sched.h>
    #include <string.h>
    int sched_getaffinity(pid_t process, size_t size, cpu_set_t *cores)
    {
        memset(cores, 0xFF, size);
        return 0;
    }
"""


def one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


class FlowTest(Case):
    """Eight threads that overlap, with many records of equal time."""

    thread_count = 8

    def thread_for(self, n, chance):
        return chance.randrange(self.thread_count)

    def setUp(self):
        super().setUp()
        chance = random.Random(5)
        machine = Machine(buffer_size=1024)
        buffers = []
        threads = [Thread(machine, t + 1, f"t{t}", buffers) for t in range(self.thread_count)]
        for n in range(RECORDS):
            number = 3 if n % 1000 == 7 else chance.randrange(3)
            text = chance.choice([b"plain", b'\t"odd\xff', b"long" * 100 * (n % 50 == 0)]) + b"\0"
            arguments = machine.pack("i", n) + (text if number == 2 else b"")
            ticks = START_TICKS + 5000 * (n // 3)
            threads[self.thread_for(n, chance)].trace("work", number, ticks, arguments)
        for thread in threads:
            thread.flush()
        self.write("work.tdf", WORK)
        self.write("t.trc", machine.header() + b"".join(buffers))

    def lines(self, *options, **settings):
        return self.tdfc("decode", *options, "t.trc", **settings).stdout.splitlines()

    def test_any_count_of_cores(self):
        for options in ([], ["--indent", "--date"], ["--format=json"], ["--select=work.2-3"]):
            lines = self.lines(*options)
            self.assertGreater(len(lines), RECORDS // 4)
            self.assertTrue(lines == self.lines(*options, preexec_fn=one_core), options)

    def test_many_cores_under_a_limit_on_addresses(self):
        self.run_program(*CC, "-shared", "-fPIC", self.write("cores.c", MANY_CORES), "-o", "cores.so")
        many = {"LD_PRELOAD": "./cores.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
        deepest = "!(n < 0 || " * 30 + "n == 1" + ")" * 30
        for options in ([], [f"--where=n > 9 || {deepest}"]):
            lines = self.lines(*options, env=many, preexec_fn=confined_to(96))
            self.assertGreater(len(lines), RECORDS // 2)
            self.assertTrue(lines == self.lines(*options, preexec_fn=one_core), options)

    def test_filters_keep_the_order_of_the_whole(self):
        lines = self.lines("--format=json")
        records = [json.loads(line) for line in lines]
        self.assertEqual(sorted(record["args"]["n"] for record in records), list(range(RECORDS)))
        self.assertEqual([r["args"]["n"] // 3 for r in records], [n // 3 for n in range(RECORDS)])
        moment = records[RECORDS * 2 // 3 + 1]["time"]

        def kept(test):
            return [line for line, record in zip(lines, records) if test(record)]

        rare = kept(lambda record: record["number"] == 3)
        for options, expected in (
            (["--select=work.3"], rare),
            (["--thread=t5"], kept(lambda record: record["thread_name"] == "t5")),
            ([f"--since={moment}"], kept(lambda record: record["time"] >= moment)),
            (["--since=-0s"], lines[-3:]),
            (["--last=0"], []),
            (["--last=10"], lines[-10:]),
            (["--last=2000"], lines[-2000:]),
            (["--last=99999"], lines),
            (["--last=2", "--select=work.3"], rare[-2:]),
            (["--last=20", "--select=work.3", f"--since={moment}"], rare[-10:]),
            (["--last=4", f"--until={moment}"], kept(lambda r: r["time"] <= moment)[-4:]),
        ):
            self.assertTrue(self.lines("--format=json", *options) == expected, options)


class PassingThreadsTest(FlowTest):
    """Hundreds of threads, of which only a few overlap."""

    thread_count = 304

    def thread_for(self, n, chance):
        return n // 100 + chance.randrange(5)


class CrowdTest(FlowTest):
    """So many at once that none is read ahead."""

    thread_count = 1500


if __name__ == "__main__":
    unittest.main()

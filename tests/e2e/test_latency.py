"""The pairing, tdfc latency, and thresholds on pairs. Written traces make the times exact."""

import math
import random
import re
import unittest

from omr_trace import START_TICKS, Machine, Thread
from recording import RECORDING, tracepoints
from support import TDFC, Case

SHOP = """
    Executable=shop
    Defaults NoEnv Level=1
    Enum=Way Values=cash,card
    TraceEntry=Trc_sell_Entry Args=fd,way:Way Template="sell %d by %d"
    TraceExit=Trc_sell_Exit Args=result Template="sold %d"
    TraceEntry=Trc_pay_Entry Args=sum Template="pay %d"
    TraceExit=Trc_pay_Exit Args=result Template="paid %d"
    TraceEntry=Trc_job_Entry Args=id:key Template="job %d"
    TraceExit=Trc_job_Exit Args=id:key Template="done %d"
    TraceEvent=Trc_note Args=id:key Template="note %d"
    TraceExit=Trc_job_Exit2 Template="failed"
"""
SELL, SOLD, PAY, PAID, JOB, DONE, NOTE, FAILED = range(8)
LOSS = None
METHODS = """
    Executable=mt
    Defaults NoEnv Level=1
    TraceEntry=Trc_MethodEntry Template="%.*s.%.*s%.*s"
    TraceEntry=Trc_MethodEntryCS Template="%.*s.%.*s%.*s compiled"
    TraceExit=Trc_MethodExitC Template="%.*s.%.*s%.*s returns"
    TraceExit-Exception=Trc_MethodExitNXS Template="%.*s.%.*s%.*s throws"
"""


class WrittenCase(Case):
    def trace(self, *records, definitions=SHOP, module="shop"):
        """Each record is a time in ns, a thread, a tracepoint and its arguments."""
        machine = Machine(buffer_size=4000)
        buffers, threads = [], {}
        for time, identity, number, *values in records:
            if identity not in threads:
                threads[identity] = Thread(machine, identity, f"t{identity}", buffers)
            if number is LOSS:
                threads[identity].lose_buffers(1)
                continue
            packed = [v if isinstance(v, bytes) else machine.pack("i", v) for v in values]
            threads[identity].trace(module, number, START_TICKS + time, b"".join(packed))
        for thread in threads.values():
            thread.last += 10**9 - thread.last % 10**9  # whole seconds give the clock its rate
            thread.flush()
        self.write("t.trc", machine.header() + b"".join(buffers))
        self.inputs = ["--catalog", self.write(f"{module}.tdf", definitions), "t.trc"]

    def lines(self, kind, *options):
        lines = self.tdfc_json("latency", *options, *self.inputs)
        return [line for line in lines if line["type"] == kind]

    def times(self, *options):
        rows = self.lines("latency", *options)
        return {row["name"]: (row["count"], row["total_ns"], row["self_ns"]) for row in rows}

    def unpaired(self):
        return {row["name"]: (row["entries"], row["exits"]) for row in self.lines("unpaired")}

    def messages(self, *options):
        records = tracepoints(self.tdfc_json("decode", *options, *self.inputs))
        return [record["message"] for record in records]

    def two_sales(self):
        self.trace(
            (0, 1, SELL, 31, 0), (10, 1, PAY, 5), (30, 1, PAID, 0), (100, 1, SOLD, 0),
            (200, 1, SELL, 32, 1), (210, 1, NOTE, 1), (300, 1, PAY, 6), (900, 1, PAID, 0),
            (1200, 1, SOLD, -1),
        )  # fmt: skip


class TableTest(WrittenCase):
    def test_percentiles_agree_with_an_exact_computation(self):
        chance = random.Random(16)
        draws = [
            lambda: int(chance.lognormvariate(9, 2.5)),
            lambda: chance.randrange(200),
            lambda: chance.choice([1 << 20, (1 << 20) + 16383, 5_000_000]),
        ]
        durations, records, time = {}, [], 0
        for fd, count in enumerate([1, 2, 32, 33, 100, 1000] * len(draws)):
            durations[fd] = [draws[fd // 6]() for _ in range(count)]
            for duration in durations[fd]:
                records += [(time, 1, SELL, fd, 0), (time + duration, 1, SOLD, 0)]
                time += duration + 1
        self.trace(*records)
        rows = self.lines("latency", "--by=fd")
        self.assertCountEqual([row["value"] for row in rows], durations)
        for row in rows:
            exact = sorted(durations[row["value"]])
            self.assertEqual(
                (row["count"], row["total_ns"], row["max_ns"]), (len(exact), sum(exact), exact[-1])
            )
            for percent in 50, 90, 99:
                wanted = exact[math.ceil(len(exact) * percent / 100) - 1]
                self.assertAlmostEqual(row[f"p{percent}_ns"], wanted, delta=wanted / 100)
        text = self.tdfc("latency", *self.inputs).stdout
        bars = re.findall(r"^ +(\d+) +[\d.]+ [num]?s(?:  #+)?$", text, re.M)
        self.assertEqual(sum(map(int, bars)), len(records) // 2)

    def test_filters_choose_whole_calls_and_keep_self_times(self):
        self.two_sales()
        sales, second = {"Trc_sell": (2, 1100, 480)}, {"Trc_sell": (1, 1000, 400)}
        self.assertEqual(self.times(), {**sales, "Trc_pay": (2, 620, 620)})
        for selection in "Trc_sell", "Trc_sell_Entry", "Trc_sell_Exit", "!Trc_pay_Entry":
            self.assertEqual(self.times(f"--select={selection}"), sales)
        self.assertEqual(self.times("--select=shop@700ns"), second)
        for condition in "fd == 32", "result < 0", "way == card", "duration > 700ns":
            self.assertEqual(self.times(f"--where={condition}"), second, condition)
        self.assertEqual(self.times("--where=fd == 32", "--last=5"), second)
        warning = self.tdfc("latency", "--select=Trc_sell,Trc_note", *self.inputs).stderr
        self.assertEqual(re.findall("'(.*)' matches no", warning), ["Trc_note"])

    def test_by_takes_either_end_and_suggests_a_name(self):
        self.two_sales()
        for by, values in ("way", ["card", "cash"]), ("result", [-1, 0]), ("thread", ["0x1"]):
            rows = self.lines("latency", "--select=Trc_sell", f"--by={by}")
            self.assertEqual([row["value"] for row in rows], values)
        done = self.tdfc("latency", "--by=reslt", *self.inputs, status=2)
        self.assertIn("did you mean 'result'?", done.stderr)
        self.assertEqual(done.stdout, "")

    def test_values_past_the_limit_share_a_row(self):
        calls = [[(2 * i, 1, PAY, i), (2 * i + 1, 1, PAID, 0)] for i in range(1200)]
        self.trace(*sum(calls, []))
        rest, *others = self.lines("latency", "--by=sum")
        self.assertEqual((rest["other_values"], rest["count"], len(others)), (True, 200, 1000))

    def test_self_time_is_exact_around_very_many_calls(self):
        records = []
        for start in 0, 10**6:
            records.append((start, 1, SELL, 1, 0))
            for i in range(1, 20001):
                records += [(start + 10 * i, 1, PAY, 0), (start + 10 * i + i % 7, 1, PAID, 0)]
            records.append((start + 10**6 - 5, 1, SOLD, 0))
        self.trace(*records)
        total, paid = 2 * (10**6 - 5), 2 * sum(i % 7 for i in range(1, 20001))
        self.assertEqual(self.times()["Trc_sell"], (2, total, total - paid))

    def test_slowest_shows_the_records_beside_the_silence(self):
        notes = [(1000 + i + 5000 * (i > 40), 1, NOTE, i) for i in range(1, 100)]
        self.trace(
            (0, 1, PAY, 1), (50, 1, PAID, 0), (60, 1, PAY, 2), (70, 1, PAID, 0),
            (1000, 1, SELL, 7, 1), (1001, 2, NOTE, 0), *notes, (6100, 1, SOLD, 3),
        )  # fmt: skip
        sale, payment = self.lines("span", "--slowest=2")
        self.assertEqual((sale["duration_ns"], sale["args"]), (5100, {"fd": 7, "way": "card"}))
        self.assertEqual([inner["message"] for inner in sale["inside"]], ["note 40", "note 41"])
        self.assertEqual((sale["omitted"], sale["exit"]["message"]), (97, "sold 3"))
        self.assertEqual((payment["message"], payment["inside"]), ("pay 1", []))


class PairingTest(WrittenCase):
    def test_keys_overlap_and_cross_threads(self):
        self.trace(
            (0, 1, JOB, 1), (10, 1, JOB, 2), (20, 3, NOTE, 1), (25, 1, NOTE, 2), (30, 1, DONE, 2),
            (40, 1, JOB, 3), (45, 1, FAILED), (50, 1, JOB, 4), (60, 1, JOB, 4), (100, 2, DONE, 1),
            (110, 2, DONE, 9),
        )  # fmt: skip
        calls = self.lines("span", "--slowest=9")
        self.assertEqual(
            [(c["args"]["id"], c["duration_ns"], len(c["inside"])) for c in calls],
            [(1, 100, 1), (2, 20, 1), (3, 5, 0)],
        )
        self.assertEqual(self.unpaired(), {"Trc_job": (2, 1)})
        self.assertEqual(self.times("--thread=t2"), {"Trc_job": (1, 100, 100)})
        threads = [line for line in self.tdfc_json("report", *self.inputs) if "open" in line]
        self.assertEqual([entry["message"] for t in threads for entry in t["open"]], ["job 4"])

    def test_no_pair_spans_a_loss_on_either_thread(self):
        for loser, count in (1, 0), (2, 0), (3, 1):
            self.trace(
                (0, 1, JOB, 1), (5, loser, NOTE, 0), (6, loser, LOSS), (7, loser, NOTE, 0),
                (20, 2, DONE, 1),
            )  # fmt: skip
            self.assertEqual(len(self.times()), count, loser)

    def test_the_oldest_of_too_many_keys_gives_way(self):
        jobs = [(i, 1, JOB, i) for i in range(100_001)]
        self.trace(*jobs, (200_000, 1, DONE, 0), (200_001, 2, DONE, 1))
        self.assertEqual(self.times(), {"Trc_job": (1, 200_000, 200_000)})
        self.assertEqual(self.unpaired(), {"Trc_job": (100_000, 1)})

    def test_deep_recursion_leaves_the_outer_calls_right(self):
        entries = [(i, 1, PAY, i) for i in range(600)]
        self.trace(*entries, *[(1000 - i + 599, 1, PAID, i) for i in reversed(range(600))])
        calls = self.lines("span", "--slowest=600")
        self.assertEqual(calls[0]["duration_ns"], 1599)
        for call in calls:
            self.assertEqual(call["args"]["sum"], call["exit"]["args"]["result"])

    def test_java_goes_by_method(self):
        def method(name):
            return b"".join(len(s).to_bytes(2, "little") + s for s in (b"Shop", name, b"()V"))

        self.trace(
            (0, 1, 0, method(b"main")), (10, 1, 1, method(b"sell")), (20, 1, 0, method(b"pay")),
            (50, 1, 3, method(b"sell")), (60, 1, 2, method(b"other")), (90, 1, 2, method(b"main")),
            definitions=METHODS, module="mt",
        )  # fmt: skip
        self.assertEqual(self.times(), {"Shop.main()V": (1, 90, 50), "Shop.sell()V": (1, 40, 40)})
        self.assertEqual(self.unpaired(), {"Shop.pay()V": (1, 0), "Shop.other()V": (0, 1)})

    def test_a_threshold_keeps_slow_pairs_and_unfinished_entries(self):
        self.two_sales()
        slow = ["sell 32 by card", "note 1", "pay 6", "paid 0", "sold -1"]
        self.assertEqual(self.messages("--select=shop@600ns"), slow)
        self.assertEqual(self.messages("--select=shop@601ns"), [*slow[:2], slow[-1]])
        self.assertEqual(self.messages("--select=shop@601ns", "--last=2"), [slow[1], slow[-1]])
        self.tdfc("pack", "-o", "p.tdfa", "--select=shop@600ns", *self.inputs)
        self.assertEqual(len(tracepoints(self.tdfc_json("decode", "p.tdfa"))), len(slow))
        self.trace(
            (0, 1, SOLD, 0), (1, 1, JOB, 1), (2, 1, JOB, 2), (3, 2, DONE, 1), (500, 2, DONE, 2),
            (501, 1, PAY, 1),
        )  # fmt: skip
        self.assertEqual(self.messages("--select=shop@100ns"), ["job 2", "done 2", "pay 1"])


PROGRAM = r"""
    #define _DEFAULT_SOURCE
    #include "ut_shop.h"
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>

    int main(int argc, char **argv)
    {
        if (argc > 2)
            return system(argv[2]) != 0;
        if (argc > 1)
            tdfrt_select(argv[1]);
        TdfrtSpan span = Trc_day_begin();
        usleep(100);
        Trc_pay_Entry(1);
        usleep(100);
        Trc_pay_Exit(0);
        Trc_day(span);
        Trc_job_Entry(1);
        if (fork() == 0)
            Trc_job_Exit(1);
        wait(NULL);
    }
"""


class RecordedTest(WrittenCase):
    def setUp(self):
        super().setUp()
        span = '    TraceSpan=Trc_day Template="a day"\n'
        self.tdfc("compile", self.write("shop.tdf", SHOP + span))
        self.build_native(self.write("main.c", PROGRAM), "ut_shop.c")

    def test_a_span_holds_a_pair_and_a_child_inherits_none(self):
        self.run_program("./program", env={"TDF_TRACE": "all", "TDF_TRACE_DIR": "traces"})
        self.inputs = ["traces"]
        times = self.times()
        self.assertEqual(times["Trc_day"][2], times["Trc_day"][1] - times["Trc_pay"][1])
        self.assertEqual(self.unpaired(), {"Trc_job": (1, 1)})
        [day] = self.lines("span", "--slowest=1")
        self.assertEqual([inner["message"] for inner in day["inside"]], ["pay 1", "paid 0"])

    def test_the_recorder_says_that_it_cannot_apply_a_threshold(self):
        words = "whatever the threshold"
        for selection, count in ("shop@1ms", 1), ("shop@1ms,shop{entry,exit}", 0):
            done = self.run_program("./program", env={**RECORDING, "TDF_TRACE": selection})
            self.assertEqual(done.stderr.count(words), count)
            self.assertNotIn(words, self.tdfc("decode", "t.trace").stdout)
            self.assertEqual(self.run_program("./program", selection, env=RECORDING).stderr, "")
            self.assertEqual(self.tdfc("decode", "t.trace").stdout.count(words), count)
            control = f"env -u TDF_TRACE '{TDFC}' control --select='{selection}' t.trace"
            done = self.run_program("./program", "", control, env=RECORDING)
            self.assertEqual(done.stderr.count(words), count)


if __name__ == "__main__":
    unittest.main()

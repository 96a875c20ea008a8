"""Events from C and C++, and the exports to Perfetto and JFR, which the JDK's own tool reads."""

import glob
import json
import os
import shutil
import signal
import struct
import unittest

from omr_trace import START_TICKS, Machine, Thread
from support import (
    BUILD_FLAGS,
    CC,
    CXX,
    RUNTIME_INCLUDE,
    RUNTIME_LIBRARY,
    SOURCE,
    STRICT,
    Case,
    needs,
)

PROGRAMS = SOURCE / "tests" / "programs"
ADDRESS = 0xFFFF7F0012345678


def jfr_tools():
    """Every JDK at hand, since old and new ones refuse different things."""
    found = [shutil.which("jfr") or "jfr", *glob.glob("/usr/lib/jvm/*/bin/jfr")]
    return sorted({os.path.realpath(path) for path in found})


class ExportCase(Case):
    def jfr(self, tool, trace, status=0):
        """The events as (type, values), and as text."""
        self.tdfc("decode", "--format=jfr", "-o", "t.jfr", trace, status=status)
        events = json.loads(self.run_program(tool, "print", "--json", "t.jfr").stdout)["recording"][
            "events"
        ]
        return [(event["type"], event["values"]) for event in events], self.run_program(
            tool, "print", "t.jfr"
        ).stdout

    def timeline(self, trace):
        return json.loads(self.tdfc("decode", "--format=perfetto", trace).stdout)["traceEvents"]


class EventsFromCTest(ExportCase):
    source, compiler = "events.c", [*CC, "-D_DEFAULT_SOURCE", "-std=c11"]

    def setUp(self):
        super().setUp()
        self.tdfc("compile", PROGRAMS / "events.xml", PROGRAMS / "probe.tdf")
        flags = [*BUILD_FLAGS, *STRICT, "-I.", RUNTIME_INCLUDE]
        self.run_program(*CC, *flags, "-c", "ut_events.c", "ut_probe.c")
        self.run_program(
            *self.compiler,
            *flags,
            PROGRAMS / self.source,
            "ut_events.o",
            "ut_probe.o",
            *RUNTIME_LIBRARY,
        )

    def record(self, selection="all"):
        settings = {"TDF_TRACE": selection, "TDF_TRACE_FILE": "t.trace", "TDF_TRACE_SIZE": "1M"}
        self.assertEqual(
            self.run_program("./a.out", env=settings, status=-signal.SIGKILL).stderr, ""
        )
        return self.tdfc_json("decode", "t.trace")[:-1]

    def commit_line(self):
        lines = (PROGRAMS / self.source).read_text().splitlines()
        return next(
            n
            for n, line in enumerate(lines, 1)
            if "Inflate_commit(" in line or " event.commit(" in line
        )

    def test_values_units_durations_and_sites(self):
        note, slow, quick, loss, keywords, pause = self.record()
        self.assertEqual(note["message"], "note between events")
        self.assertEqual(
            slow["args"],
            {"monitorClass": "java.util.Queue", "address": hex(ADDRESS), "cause": "Wait"},
        )
        self.assertGreater(slow["duration_ns"], 19_900_000)
        self.assertEqual(
            slow["site"],
            {
                "file": str(PROGRAMS / self.source),
                "function": "inflate",
                "line": self.commit_line(),
            },
        )
        self.assertRegex(
            slow["message"],
            r'^JavaMonitorInflate duration=[\d.]+ m?s, monitorClass="java.util.Queue", address=0xffff7f0012345678, cause=Wait in inflate at ',
        )
        self.assertEqual(quick["args"]["cause"], 99)
        self.assertEqual(
            (loss["message"], loss["units"]["total"]),
            ("DataLoss amount=4096 bytes, total=4000000000 bytes", "bytes"),
        )
        self.assertEqual(
            keywords["args"],
            {"class": -5, "int": True, "duration": {"new": -2, "end": 200}, "errno": 0.5},
        )
        self.assertEqual((pause["name"], pause["duration_ns"]), ("Pause", 0))

        first_slice = next(event for event in self.timeline("t.trace") if event["ph"] == "X")
        self.assertEqual(
            (first_slice["name"], round(first_slice["dur"] * 1000)),
            ("JavaMonitorInflate", slow["duration_ns"]),
        )
        self.write("t.trace.copy", (self.dir / "t.trace").read_bytes())
        self.assertIn(
            "t.trace.copy: the process did not end",
            self.tdfc("decode", "t.trace", "t.trace.copy").stdout,
        )
        long_ones = self.tdfc_json("decode", "--select=all{Locks,GC}@19ms", "t.trace")
        self.assertEqual(
            [long_ones[0], "Pause" in [entry.get("name") for entry in long_ones]], [slow, False]
        )

    def test_selection_by_name_category_and_threshold(self):
        for selection, names in {
            "events{Java Application}": ["JavaMonitorInflate"] * 2,
            "all{flightrecorder},events.Pause": ["DataLoss", "Pause"],
            "events@1h,!Keywords": ["DataLoss"],
        }.items():
            self.assertEqual([entry["name"] for entry in self.record(selection)], names)
        passed = self.record("JavaMonitorInflate@19ms,Pause@1us")
        self.assertEqual(
            (passed[0]["args"]["cause"], {entry["name"] for entry in passed}),
            ("Wait", {"JavaMonitorInflate"}),
        )

    @needs("jfr")
    def test_jfr_print_finds_the_same_values(self):
        slow = self.record("all,JavaMonitorInflate@2us")[1]
        for tool in jfr_tools():
            events, text = self.jfr(tool, "t.trace")
            inflate = next(values for name, values in events if name == "events.JavaMonitorInflate")
            self.assertEqual(
                (inflate["monitorClass"], inflate["address"] % 2**64, inflate["cause"]),
                ("java.util.Queue", ADDRESS, "Wait"),
            )
            self.assertAlmostEqual(
                float(inflate["duration"].strip("PTS")), slow["duration_ns"] / 1e9, places=6
            )
            self.assertEqual(
                (inflate["eventThread"]["osName"], inflate["eventThread"]["osThreadId"]),
                ("a.out", int(slow["thread"], 16)),
            )
            frame, *callers = inflate["stackTrace"]["frames"]
            self.assertRegex(frame["method"]["name"], r"^inflate\b")
            self.assertEqual(frame["lineNumber"], self.commit_line())
            self.assertTrue(callers)
            by_name = dict(events)
            self.assertEqual(by_name["events.DataLoss"]["total"], 4_000_000_000)
            self.assertEqual(by_name["events.Keywords"]["duration_"], {"new": -2, "end": 200})
            self.assertEqual(by_name["jdk.DumpReason"]["reason"], "Crash")
            settings = [
                (values["name"], values["value"])
                for name, values in events
                if name == "jdk.ActiveSetting"
            ]
            self.assertLessEqual(
                {("TDF_TRACE", "all,JavaMonitorInflate@2us"), ("threshold", "2000 ns")},
                set(settings),
            )
            for line in (
                "address = 0xFFFF7F0012345678",
                'cause = "Wait"',
                "amount = 4.0 kB",
                "errno = 0.5",
                'message = "note between events"',
            ):
                self.assertIn(line, text)
            self.assertIn(
                '@Category({"Java Application", "Locks"})',
                self.run_program(tool, "metadata", "t.jfr").stdout,
            )


class EventsFromCppTest(EventsFromCTest):
    source, compiler = "events.cpp", [*CXX, "-std=c++11"]


class OmrExportTest(ExportCase):
    def save(self, numbers, module="native", name='ma"in', text="é"):
        self.write(
            "native.tdf",
            """
            Executable=native
            TraceEntry=Trc_outer_Entry Template="outer"
            TraceExit=Trc_outer_Exit Template="outer done"
            TraceEntry=Trc_innerEntered Template="inner"
            TraceExit=Trc_inner_ExitEarly Template="inner done"
            TraceEvent=final Args=message,startTime,big Template="%s %hd %llu"
            TraceEntry=Trc_In Template="in"
            TraceExit=Trc_Out Template="out"
            """,
        )
        machine = Machine()
        thread = Thread(machine, 0x7F00, name)
        for n, number in enumerate(numbers, 1):
            if number == "lost":
                thread.lose_buffers(2)
            else:
                values = f"{text}\0".encode() + machine.pack("hQ", -3, 2**40)
                arguments = values if number == 4 else b""
                thread.trace(module, number, START_TICKS + 1500 * n, arguments)
        thread.flush()
        return self.write("t.trc", machine.header() + b"".join(thread.output))

    def test_unmatched_entries_and_exits_do_not_wreck_the_nesting(self):
        for numbers, phases in [
            ([0, 2, 4, 3, 1], "BBiEE"),
            ([3, 1, 0, 3, 1], "iiBiE"),
            ([0, 2, 1, 3], "BBEEi"),
            ([0, 2], "BBEE"),
            ([0, "lost", 1], "BEii"),
            ([0, 5, 5, 6, 6, 1], "BBBEEE"),
        ]:
            events = [event for event in self.timeline(self.save(numbers)) if event["ph"] != "M"]
            self.assertEqual("".join(event["ph"] for event in events), phases, numbers)
            self.assertEqual(
                [event["ts"] for event in events], sorted(event["ts"] for event in events)
            )

    def test_names_and_times(self):
        _, thread, begin, instant, end = self.timeline(self.save([0, 4, 1]))
        self.assertEqual((thread["args"]["name"], thread["tid"]), ('ma"in (0x7f00)', begin["tid"]))
        self.assertEqual((begin["name"], begin["ts"], end["ts"]), ("Trc_outer", 1.5, 4.5))
        self.assertEqual(
            instant["args"]["values"], {"message": "é", "startTime": -3, "big": 2**40}
        )

    @needs("jfr")
    def test_jfr_of_awkward_names_losses_and_unknown_modules(self):
        for tool in jfr_tools():
            events, text = self.jfr(tool, self.save([4, "lost", 0]))
            values = dict(events)["native_.final_"]
            self.assertEqual(
                (values["message_"], values["startTime_"], values["big"]), ("é", -3, 2**40)
            )
            self.assertEqual(
                (values["message"], values["startTime"]),
                (f"é -3 {2**40}", "2023-11-14T22:13:20.000001500Z"),
            )
            self.assertEqual(dict(events)["jdk.DataLoss"]["amount"], 2000)
            self.assertIn("startTime_ = -3", text)
            events, _ = self.jfr(tool, self.save([1], module="7-up"), status=1)
            self.assertEqual(dict(events)["_7_up.Tracepoint1"]["message"], "[no catalog fits]")

    def test_a_java_method_names_its_slice(self):
        self.write(
            "mt.tdf",
            """
            Executable=mt
            TraceEntry=Trc_MethodEntry Template="%.*s.%.*s%.*s bytecode method"
            TraceExit=Trc_MethodExit Template="%.*s.%.*s%.*s bytecode method"
            """,
        )
        machine = Machine()
        thread = Thread(machine, 0x7F0012345600, "main")
        for n, (number, method) in enumerate([(0, b"main"), (0, b'"'), (1, b'"'), (1, b"main")], 1):
            words = [machine.pack("H", len(word)) + word for word in (b"Shop", method, b"()V")]
            thread.trace("mt", number, START_TICKS + n, b"".join(words))
        thread.flush()
        events = self.timeline(self.write("t.trc", machine.header() + b"".join(thread.output)))
        self.assertEqual(
            [(event["name"], event["tid"]) for event in events if event["ph"] == "B"],
            [("Shop.main()V", 5000002), ('Shop."()V', 5000002)],
        )

    def recording(self, *arguments, **options):
        self.tdfc("decode", "--format=jfr", "-o", "t.jfr", self.save(*arguments, **options))
        return (self.dir / "t.jfr").read_bytes()

    def counts(self, tool, path):
        rows = [line.split() for line in self.run_program(tool, "summary", path).stdout.split("\n")]
        return {row[0]: int(row[1]) for row in rows if row and row[0].startswith("native_.")}

    @needs("jfr")
    def test_joined_recordings_keep_their_types_and_threads(self):
        parts = [self.recording([0, 0], name="one"), self.recording([4], name="two")]
        self.assertNotEqual(parts[0][32:40], parts[1][32:40], "Mission Control would skip one")
        self.write("all.jfr", b"".join(parts))
        for tool in jfr_tools():
            printed = self.run_program(tool, "print", "--json", "--events", "native_.*", "all.jfr")
            recording = json.loads(printed.stdout)["recording"]
            events = [event["values"] for event in recording["events"]]
            self.assertEqual(
                [(event["eventThread"]["javaName"], event["message"]) for event in events],
                [("one", "outer"), ("one", "outer"), ("two", f"é -3 {2**40}")],
            )
            self.assertEqual(
                self.counts(tool, "all.jfr"), {"native_.Trc_outer_Entry": 2, "native_.final_": 1}
            )

    @needs("jfr")
    def test_a_large_recording_has_chunks_that_stand_alone(self):
        rest = self.recording([4] * 22_000 + [0], text="x" * 200)
        chunks, times = [], []
        while rest:
            size, _, _, start, duration = struct.unpack_from(">5Q", rest, 8)
            chunks.append(rest[:size])
            times += [start, start + duration]
            rest = rest[size:]
        self.assertEqual([(len(chunk) >> 20, chunk[67]) for chunk in chunks], [(8, 1), (1, 3)])
        self.assertEqual(times[1], times[2])
        self.assertAlmostEqual(times[3] - times[0], 1500 * 22_000 + 500, delta=500)
        self.write("last.jfr", chunks[1])
        for tool in jfr_tools():
            self.assertEqual(self.counts(tool, "t.jfr")["native_.final_"], 22_000)
            printed = self.run_program(tool, "print", "--events", "Trc_outer_Entry", "last.jfr")
            self.assertIn('eventThread = "ma"in" (javaThreadId = 32512)', printed.stdout)


if __name__ == "__main__":
    unittest.main()

"""The stand-in for OpenJ9's formatter: the original's command line and layout, without its faults."""

import gzip
import os
import pty
import re
import resource
import struct
import unittest

from omr_trace import START_TICKS, Machine, Thread
from support import DATA, TDFC, Case

EVENT, EXCEPTION, ENTRY, EXIT = 0, 1, 2, 4
MARKS = {EVENT: "  ", EXCEPTION: "* ", ENTRY: " >", EXIT: " <"}
APP = [(EVENT, "step %d"), (ENTRY, "in"), (EXIT, "out"), (EXCEPTION, "flags=%zx"), (EVENT, "%s")]

SUMMARY = """\
                Trace Summary

Service level:
        test build

JVM startup options:
-Xdemo

Processor information:
        Arch family:         AMD64
        Processor Sub-type:  Opteron
        Num Processors:      2
        Big Endian:          false
        Word size:           64
        Using Trace Counter: J9 timer

Trace activation information::
        maximal=all

Trace file header:
        JVM start time: 22:13:20.000000000
        Generations:    0
        Pointer size:   8

Active threads
        0x0000000000001000  main
        0x0000000000002000  worker


"""
RECORDS = """\
                Trace Formatted Data\x20

Time (UTC)          Thread ID          Tracepoint ID       Type        Tracepoint Data
22:13:20.001000000 *0x0000000000001000 app.1               Entry      >in
22:13:20.002000000  0x0000000000001000 app.0               Event       step -7
22:13:20.003000000 *0x0000000000002000 app.3               Exception  * flags=0x10
22:13:20.004000000 *0x0000000000001000 app.2               Exit       <out
"""


def at(ms):
    return START_TICKS + ms * 1_000_000


def number(value):
    return struct.pack("<i", value)


class TraceformatCase(Case):
    def setUp(self):
        super().setUp()
        self.machine = Machine()
        self.catalog("lib/app.dat", APP)
        main, worker = self.threads((0x1000, "main"), (0x2000, "worker"))
        main.trace("app", 1, at(1))
        main.trace("app", 0, at(2), number(-7))
        worker.trace("app", 3, at(3), self.machine.pack("P", 16))
        main.trace("app", 2, at(4))
        self.save(main, worker)

    def catalog(self, path, points, module="app"):
        lines = (
            f'{module}.{i} {kind} 1 3 N Trc_{i} "{MARKS[kind]}{template}"\n'
            for i, (kind, template) in enumerate(points)
        )
        self.write(path, ("5.1\n" + "".join(lines)).encode())

    def threads(self, *identities, **options):
        buffers = []
        return [Thread(self.machine, *identity, buffers, **options) for identity in identities]

    def save(self, *threads, **header):
        for thread in threads:
            thread.flush()
        self.write("t.trc", self.machine.header(**header) + b"".join(threads[0].output))

    def text(self, name="t.trc.fmt"):
        return (self.dir / name).read_bytes().decode()

    def format(self, *flags, trace="t.trc", **options):
        self.done = self.tdfc("traceformat", trace, "-datfile=lib/app.dat", *flags, **options)
        return self.text(f"{trace}.fmt")

    def lines(self, *flags, **options):
        return self.format(*flags, **options).partition("Tracepoint Data\n")[2].split("\n")[:-1]

    def messages(self, *flags, **options):
        return [line[69:] for line in self.lines(*flags, **options)]

    def steps(self, *flags, **options):
        return [int(n) for n in re.findall(r"step (\d+)", self.format(*flags, **options))]


class LayoutTest(TraceformatCase):
    def test_the_file_and_standard_output(self):
        self.assertEqual(self.format(), SUMMARY + RECORDS)
        self.assertEqual(
            (self.done.stdout, self.done.stderr),
            (
                "Writing formatted trace output to file t.trc.fmt\n"
                "Processing 0.0019073486Mb of binary trace data\n"
                "Completed processing of 4 tracepoints with 0 warnings and 0 errors\n",
                "",
            ),
        )

    def test_short_pointers_and_a_reused_id(self):
        self.machine = Machine(">", 4)
        first, second = self.threads((0x90000000, "b"), (0x90000000, "a"))
        first.trace("app", 3, at(1), self.machine.pack("P", 0xFFFFFFFF))
        second.trace("app", 1, at(2))
        self.save(first, second)
        text = self.format()
        self.assertIn("Big Endian:          true\n        Word size:           32\n", text)
        self.assertIn(f"        0x90000000  (id reused)\n{' ' * 20}a\n{' ' * 20}b\n\n\n", text)
        self.assertEqual(
            text.splitlines()[-3:],
            [
                "Time (UTC)          Thread ID  Tracepoint ID       Type        Tracepoint Data",
                "22:13:20.001000000 *0x90000000 app.3               Exception  * flags=0xffffffff",
                "22:13:20.002000000  0x90000000 app.1               Entry      >in",
            ],
        )

    def test_threads_are_listed_as_the_original_does(self):
        self.save(*self.threads((0x2A01, "c"), (0x2A00, "a"), (0x10001, "b"), (2**63 + 2, "d")))
        listed = re.findall(r"(?m)^ {8}0x(\w{16})  (\w)$", self.format("-summary"))
        self.assertEqual([name for _, name in listed], list("abcd"))
        self.assertEqual(listed[3][0], "8000000000000002")

    def test_a_tie_goes_to_the_thread_that_printed_last(self):
        threads = self.threads((1, "a"), (2, "b"), (3, "c"))
        script = (0, 1), (1, 1), (2, 1), (2, 2), (1, 2), (0, 2), (1, 3), (1, 4), (0, 4), (2, 4)
        for step, (thread, ms) in enumerate(script):
            threads[thread].trace("app", 0, at(ms), number(step))
        self.save(*threads)
        self.assertEqual(self.steps(), list(range(len(script))))

    def test_records_that_the_catalogs_lack(self):
        (main,) = self.threads((1, "main"))
        main.trace("app", 9, at(1), b"x")
        main.trace("stray(app)", 0, at(2))
        main.trace("stray(app)", 1, at(3), b"ab\x01")
        main.trace("My App", 0, at(4), b"hello\0")
        main.trace("ApplicationTrace", 0, at(5), b"bare\0")
        self.save(main)
        self.assertEqual(
            [line[39:] for line in self.lines()],
            [
                "app.9               ERROR     "
                "This tracepoint's format string was not available in dat file.",
                "stray(app).0        AppTrace  trace point not present in dat file",
                "stray(app).1        AppTrace  raw parameter data [ab\\x01]",
                "My App.0            AppTrace  raw parameter data [hello]",
                "ApplicationTrace.0  AppTrace  bare",
            ],
        )
        self.assertRegex(self.done.stderr, "no catalog has module 'stray'.* with -datfile")

    def test_missing_and_surplus_values(self):
        self.catalog("lib/app.dat", [(EVENT, "%x %p 0x%p %x 5%%")])
        (main,) = self.threads((1, "main"))
        for size in 0, 4, 30:
            main.trace("app", 0, at(1), number(10)[:size].ljust(size, b"\0"))
        self.save(main)
        gap = "<missing in trace>"
        self.assertEqual(
            self.messages(),
            ["  ??? 0x??? 0x??? ??? 5%", f"  0xa 0x{gap} 0x{gap} {gap} 5%", "  0xa 0x0 0x0 0x0 5%"],
        )

    def test_a_clock_that_only_counts(self):
        (main,) = self.threads((1, "main"))
        main.trace("app", 1, START_TICKS + 1)
        self.save(main, clock=0)
        self.assertEqual(self.lines()[0][:18], f"{START_TICKS + 1:016x} *")

    def test_control_characters(self):
        main, other = self.threads((1, "main"), (2, "a\x1b\nb"))
        main.trace("app", 4, at(1), b"one\n\ttwo\r\x1b[2J\xc2\x9b\0")
        self.save(main, other)
        self.assertTrue(self.format().endswith("  one\n\ttwo\\r\\x1b[2J\\xc2\\x9b\n"), self.text())
        self.assertIn("  a\\x1b\\nb\n", self.text())
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.tdfc("traceformat", "t.trc", "-", "-datfile=lib/app.dat", stdout=terminal)
        os.write(terminal, b"the end")
        shown = b""
        while not shown.endswith(b"the end"):
            shown += os.read(screen, 4096)
        self.assertIn(rb"one\n\ttwo\r\x1b[2J", shown)


class OptionTest(TraceformatCase):
    def test_indent_counts_for_each_thread(self):
        main, worker = self.threads((1, "main"), (2, "worker"))
        script = (main, 2), (main, 1), (main, 1), (worker, 1), (main, 3), (main, 2), (main, 2)
        for ms, (thread, point) in enumerate(script):
            thread.trace("app", point, at(ms))
        self.save(main, worker)
        nested = [" <out", " >in", "   >in", " >in", "     * flags=???", "   <out", " <out"]
        for flag in "-indent", "-indent=YES", "-indent=true":
            self.assertEqual(self.messages(flag), nested)
        for flag in "-indent=no", "-indent=False":
            self.assertEqual(self.messages("-indent", flag), [" " + m.lstrip() for m in nested])

    def test_indent_has_a_limit(self):
        (main,) = self.threads((1, "main"))
        for point in [1] * 1100 + [2] * 1100:
            main.trace("app", point, at(1))
        self.save(main)
        depths = [(len(m) - len(m.lstrip())) // 2 for m in self.messages("-indent")]
        rising = [min(depth, 1000) for depth in range(1100)]
        self.assertEqual(depths, rising + rising[::-1])

    def test_threads(self):
        for value, count in ("0x2000", 1), ("4096", 3), ("8192,0x1000", 4):
            self.assertEqual(len(self.lines("-threads=0x2000", f"-threads={value}")), count)
            self.assertTrue(self.text().startswith(SUMMARY))

    def test_times(self):
        for flag, heading, first in [
            ("-indent=no", "Time (UTC)          Thread", "22:13:20.001000000"),
            ("-timezone=+05:30", "Time (UTC +5:30)    Thread", "03:43:20.001000000"),
            ("-timezone=-00:05", "Time (UTC -0:5)    Thread", "22:08:20.001000000"),
            ("-timezone", "Time (UTC -5:0)    Thread", "17:13:20.001000000"),
            ("-format_time=no", "Time (UTC)          Thread", str(at(1))),
        ]:
            text = self.format(flag, env={"TZ": "EST5EDT,M3.2.0,M11.1.0"})
            self.assertRegex(text, rf"\n{re.escape(heading)} .*\n{first} \*0x")
        self.assertIn("start time: 23:13:20.0", self.format("-timezone=+01:00", "-format_time=no"))

    def test_only_an_output_that_is_named_may_be_a_link(self):
        self.write("precious", "mine")
        (self.dir / "t.trc.fmt").symlink_to("precious")
        self.assertEqual(self.format(status=2), "mine")
        self.assertIn("t.trc.fmt is a link", self.done.stderr)
        self.assertEqual(self.format("t.trc.fmt"), SUMMARY + RECORDS)

    def test_summary(self):
        self.assertEqual(self.format("-summary"), SUMMARY)
        self.assertEqual(self.done.stdout, "Writing formatted trace output to file t.trc.fmt\n")

    def test_statistics(self):
        (main,) = self.threads((1, "main"))
        for point, arguments in (1, b""), (4, b"x" * 54 + b"\0"), (1, b""):
            main.trace("app", point, at(1), arguments)
        self.save(main)
        for flags, lines in ([], 3), (["-summary"], 0):
            self.assertEqual(self.format("-statistics", *flags).count(" app."), lines)
            self.assertEqual(
                self.done.stdout.partition("0 errors\n")[2],
                "Component totals (bytes)\napp:   100\nTotal bytes: 100\n\n"
                "Trace point counts:\napp.4: 1 (level:  3)\napp.1: 2 (level:  3)\n\n"
                "Trace point totals (bytes):\n"
                "app.1: 30 ( 30.00%, level:  3, hit count: 2)\n"
                "app.4: 70 ( 70.00%, level:  3, hit count: 1)\n",
            )

    def test_verbose_and_debug_leave_the_file_as_it_is(self):
        for flag, says in ("-verbose", 1), ("-debug", 1), ("-debug=3", 1), ("-debug=0", 0):
            self.assertEqual(self.format(flag), SUMMARY + RECORDS)
            self.assertEqual(self.done.stdout.count("Reading dat file lib/app.dat\n"), says)
            self.assertEqual(self.done.stdout.count("Total processing time"), says)

    def test_the_first_catalog_with_the_component_is_used(self):
        self.catalog("lib/other.dat", APP, module="other")
        self.catalog("lib/new.dat", [(EVENT, "stride %d"), *APP[1:]])
        self.assertIn("stride -7", self.format("-datfile=lib/other.dat,lib/new.dat,lib/app.dat"))

    def test_the_catalogs_of_java_home(self):
        for home, path in enumerate(
            ["lib/J9TraceFormat.dat", "lib/OMRTraceFormat.dat", "jre/lib/TraceFormat.dat"]
        ):
            self.catalog(f"jdk{home}/{path}", APP)
            self.tdfc("traceformat", "t.trc", env={"JAVA_HOME": f"jdk{home}"})
            self.assertEqual(self.text(), SUMMARY + RECORDS)
        self.tdfc("traceformat", "t.trc", env={"JAVA_HOME": ""}, status=1)

    def test_ways_to_name_the_files(self):
        (self.dir / "traceformat").symlink_to(TDFC)
        self.write("t.gz", gzip.compress((self.dir / "t.trc").read_bytes()))
        self.run_program("./traceformat", "-datfile=lib/app.dat", "t.gz", "a")
        self.tdfc("traceformat", "-output_file=b", "-input_file=t.trc", "-datfile=lib/app.dat")
        with open(self.dir / "t.trc") as trace:
            piped = self.tdfc("traceformat", "-", "-datfile=lib/app.dat", stdin=trace).stdout
        self.assertEqual([self.text("a"), self.text("b"), piped], [SUMMARY + RECORDS] * 3)
        self.assertIn("-datfile=FILES", self.run_program("./traceformat", "-help").stdout)

    def test_decode_points_here(self):
        before = sorted(self.dir.iterdir())
        for flag, other in [
            ("-datfile=a,b", "--catalog"),
            ("-format_time=no", "--ticks"),
            ("-indent", "--indent"),
            ("-verbose", "its place"),
        ]:
            said = self.tdfc("decode", "t.trc", flag, status=2).stderr
            self.assertRegex(said, f"'tdfc traceformat'.* {other}\n")
        self.assertEqual(sorted(self.dir.iterdir()), before)
        for option in "-o", "--out":
            self.tdfc("decode", "--catalog=lib", option, "-summary", "t.trc")
            self.assertIn("flags=10\n", self.text("-summary"))


class FaultTest(TraceformatCase):
    """Each of these goes wrong in the original."""

    def test_values(self):
        cases = [
            ("%x %X 0x%x 0X%X %#x", "5I", [0xBEEF] * 5, "0xbeef 0xbeef 0xbeef 0Xbeef 0xbeef"),
            ("%x %08x 0x%08x %.4x", "4I", [0, 7, 7, 7], "0x0 0x000007 0x00000007 0x0007"),
            ("%6x|%-6x|%8p", "IIP", [7, 7, 7], "   0x7|0x7   |     0x7"),
            ("%05d %.3d %08.3d", "3i", [-42, -42, 42], "-0042 -042      042"),
            ("%llu %zx", "QP", [2**64 - 1] * 2, "18446744073709551615 0xffffffffffffffff"),
            ("%4s %.2s %3c", "2s4sc", [b"a", b"abc", b"z"], "   a ab   z"),
            ("%s %c", "5sc", ["éü".encode(), b"\xe9"], "éü \\xe9"),
            ("%.*s", "H4s", [4, b"a\0b\0"], "a\\x00b\\x00"),
            ("%.*s", "H33000s", [33000, b"x" * 33000], "x" * 33000),
            ("%f %.2f %g %.f", "4d", [1, 3.14159, 1e7, 2], "1.000000 3.14 1e+07 2"),
            ("%hd %lx", "hQ", [-2, 2**40], "-2 0x10000000000"),
            ("%+d %o %e %Px", "iIdP", [42, 8, 1, 255], "+42 10 1.000000e+00 0xff"),
            (r"\"%s\"\n", "2s", [b"a"], r"\"a\"\n"),
        ]
        self.catalog("lib/app.dat", [(EVENT, f"{case[0]} then %d") for case in cases])
        (main,) = self.threads((1, "main"))
        for point, (_, layout, values, _) in enumerate(cases):
            main.trace("app", point, at(1), self.machine.pack(layout + "i", *values, 77))
        self.save(main)
        self.assertEqual(self.messages(), [f"  {case[3]} then 77" for case in cases])

    def test_timer_wraps_at_every_offset_lose_and_misdate_nothing(self):
        self.machine = Machine(buffer_size=160)
        (main,) = self.threads((1, "main"))
        ticks = [START_TICKS + (step << 32) for step in range(200)]
        for time in ticks:
            main.trace("app", 0, time, number(1))
        self.save(main)
        self.assertEqual([int(line.split()[0]) for line in self.lines("-format_time=no")], ticks)

    def test_rings_keep_every_whole_record_though_an_id_repeats(self):
        record_size = len(self.machine.record("app", 0, 0, number(0)))
        self.machine = Machine(buffer_size=66 + 10 * record_size)
        threads = self.threads((1, "a"), (1, "b"), is_ring=True)
        for step in range(50):
            threads[step // 25].trace("app", 0, at(step), number(step))
        self.save(*threads, external=False)
        self.assertEqual(self.steps(), [*range(15, 25), *range(40, 50)])

    def test_lost_buffers_are_told(self):
        (main,) = self.threads((1, "main"))
        main.trace("app", 0, at(1), number(1))
        main.lose_buffers(3)
        main.trace("app", 0, at(2), number(2))
        self.save(main)
        self.assertRegex(self.lines()[1], r"0x0+1 - +Lost +3 buffers of this thread were lost here$")
        self.assertIn("3 buffers were lost", self.done.stderr)
        self.assertIn("of 2 tracepoints with 1 warnings and 0 errors", self.done.stdout)

    def test_records_after_damage_are_kept(self):
        (main,) = self.threads((1, "main"))
        main.trace("app", 0, at(1), number(1))
        main.put(b"no record, and no length")
        main.trace("app", 0, at(2), number(2))
        self.save(main)
        self.assertEqual(self.steps(), [1, 2])
        self.assertRegex(self.text(), " - +Damage +t.trc: 24 bytes")
        self.assertIn("of 2 tracepoints with 0 warnings and 1 errors", self.done.stdout)

    def test_generations_and_rotated_files_are_put_in_order(self):
        (main,) = self.threads((1, "main"))
        for step in range(300):
            main.trace("app", 0, at(step), number(step))
        main.flush()
        header, buffers = self.machine.header(generations=11), main.output
        for mark, part in ("A", buffers[:2]), ("0", buffers[2:4]), ("1", buffers[4:]):
            self.write(f"g{mark}.trc", header + b"".join(part))
        self.write("r#.trc", self.machine.header() + b"".join(buffers[4:] + buffers[:4]))
        for trace in "g#.trc", "r#.trc":
            self.assertEqual(self.steps(trace=trace), list(range(300)))
            self.assertIn("of 300 tracepoints", self.done.stdout)

    def test_odd_catalogs_and_headers(self):
        self.write(
            "lib/app.dat", '5.0\napp.0 0 1 1 N a "  %d is 5%"\n\napp.1 2 1 1 N b " >in"\n'.encode()
        )
        (main,) = self.threads((1, "main"))
        main.trace("app", 0, START_TICKS, number(4))
        main.trace("app", 1, START_TICKS)
        self.save(main, clock=99)
        self.assertEqual(self.messages(), ["  4 is 5%", " >in"])
        self.assertIn("Using Trace Counter: 99\n", self.text())

    def test_a_failure_has_a_status_and_leaves_all_files_whole(self):
        trace = (self.dir / "t.trc").read_bytes()
        self.write("t.trc.fmt", b"earlier")
        self.write("copy.trc", trace)
        self.write("cut.trc", trace[:50])
        self.write("run0.trc", trace)
        self.write("run1.trc", Machine(buffer_size=2000).header())
        self.write("native", next((DATA / "v2").glob("*.trace")).read_bytes())
        os.link(self.dir / "t.trc", self.dir / "link")

        def files():
            return {path: path.read_bytes() for path in self.dir.rglob("*") if path.is_file()}

        def small_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        before = files()
        for words, status, complaint in [
            ("", 2, "no input given"),
            ("t.trc a b", 2, "'b' is one file too many"),
            ("t.trc -Indent", 2, "did you mean '-indent'?"),
            ("t.trc -indent=maybe", 2, "-indent takes yes, no, true or false"),
            ("t.trc -threads", 2, "-threads needs a value"),
            ("t.trc -timezone=5", 2, "-timezone takes an offset"),
            ("t.trc -datfile=absent.dat", 2, "absent.dat"),
            ("absent#.trc t.trc.fmt", 2, "absent#.trc"),
            ("cut.trc t.trc.fmt", 1, "ends inside its header"),
            ("native t.trc.fmt", 1, "'tdfc decode'"),
            ("run#.trc t.trc.fmt", 1, "not of one run"),
            ("t.trc link", 2, "would replace a trace"),
            ("t.trc copy.trc", 2, "would replace a trace"),
            ("t.trc lib/app.dat", 2, "would replace a catalog"),
            ("t.trc", 2, "cannot write"),
            ("t.trc -summary", 2, "cannot write"),
        ]:
            limit = small_files if complaint == "cannot write" else None
            command = "traceformat", "-datfile=lib/app.dat", *words.split()
            done = self.tdfc(*command, status=status, preexec_fn=limit)
            self.assertIn(complaint, done.stderr)
            self.assertNotIn("Completed", done.stdout)
            self.assertEqual(files(), before, words)


if __name__ == "__main__":
    unittest.main()

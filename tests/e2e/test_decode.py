"""tdfc decode on OMR's traces: layouts, damage, catalogs, filters and presentation."""

import json
import os
import pty
import random
import re
import resource
import signal
import subprocess
import unittest

from omr_trace import START_TICKS, Machine, Thread
from support import CC, TDFC, Case, confined_to

DEFINITIONS = """
    Executable=app
    TraceEvent=Trc_item Level=1 Args=n,text Template="item %d %s"
    TraceEntry=Trc_walk_Entry Level=3 Group=walk Template="walk"
    TraceExit-Exception=Trc_walk_Exit Level=3 Group=walk Template="gave up"
    TraceEvent=Trc_mixed Level=5 Template="%hd %e %#x %zd 0x%p %.*s"
"""
MACHINES = [Machine(order, pointer) for order in "<>" for pointer in (4, 8)]


class DecodeCase(Case):
    def setUp(self):
        super().setUp()
        self.write("app.tdf", DEFINITIONS)
        self.machine = Machine()
        self.buffers = []

    def thread(self, identity=0x10, name="main", **options):
        return Thread(self.machine, identity, name, self.buffers, **options)

    def item(self, thread, n, text="", ticks=None):
        arguments = self.machine.pack("i", n) + text.encode("utf-8", "surrogateescape") + b"\0"
        thread.trace("app", 0, START_TICKS + 1000 * n if ticks is None else ticks, arguments)

    def save(self, *threads, name="t.trc", buffers=None, **header):
        for thread in threads:
            thread.flush()
        return self.write(name, self.machine.header(**header) + b"".join(buffers or self.buffers))

    def items(self, *arguments, status=0):
        entries = self.tdfc_json("decode", *(arguments or ["t.trc"]), status=status)
        return [entry["args"].get("n") for entry in entries if entry["type"] == "tracepoint"]

    def text(self, *arguments, **options):
        return self.tdfc("decode", *arguments, "t.trc", **options).stdout.splitlines()

    def save_items(self, count, text="some text"):
        thread = self.thread()
        for n in range(count):
            self.item(thread, n, text)
        return self.save(thread)


class LayoutTest(DecodeCase):
    def test_random_records_span_buffers_and_timer_wraps_on_every_machine(self):
        chance = random.Random(3)
        for self.machine in [*MACHINES, Machine(buffer_size=131)]:
            self.buffers, expected, ticks = [], [], START_TICKS
            threads = [self.thread(identity, f"t{identity}") for identity in (1, 2, 3)]
            for n in range(1500):
                ticks += chance.choice([1, 1000, 2**30, 2**33])
                text = "x" * chance.choice(
                    [0, 1, 5, 30, chance.randrange(230, 270), chance.randrange(3000)]
                )
                thread = chance.choice(threads)
                self.item(thread, n, text, ticks)
                expected.append((hex(thread.identity), str(ticks), f"item {n} {text}"))
            self.save(*threads)
            entries = self.tdfc_json("decode", "t.trc")
            self.assertEqual([(e["thread"], e["ticks"], e["message"]) for e in entries], expected)

    def test_arguments_follow_printf_on_every_machine(self):
        for self.machine in MACHINES:
            self.buffers = []
            thread = self.thread()
            minus_two = 2 ** (8 * self.machine.pointer_size) - 2
            arguments = (
                self.machine.pack("hdIPPH", -3, 1234.5, 255, minus_two, 0xAB, 2) + "é".encode()
            )
            thread.trace("app(outer)", 3, START_TICKS, arguments)
            self.save(thread)
            (entry,) = self.tdfc_json("decode", "t.trc")
            self.assertEqual(entry["message"], "-3 1.234500e+03 0xff -2 0xab é")
            self.assertEqual(list(entry["args"].values()), [-3, 1234.5, 255, -2, "0xab", "é"])
            self.assertIn(" app(outer).3 ", self.text()[1])

    def test_rings_wrap_at_any_point_and_an_id_may_be_reused(self):
        expected = []
        for index in range(120):
            thread = self.thread(index % 100, f"t{index}", is_ring=True)
            numbers = range(1000 * index, 1001 * index + 1)
            for n in numbers:
                self.item(thread, n, "y" * (index % 11))
            thread.flush()
            expected += numbers[-((1000 - thread.first) // (20 + index % 11)) :]
        self.save(external=False)
        self.assertEqual(self.items(), expected)

    def test_external_data_under_an_internal_header(self):
        self.save_items(200)
        self.save(external=False)
        self.assertEqual(self.items(), list(range(200)))

    def test_rotated_files_and_generations_are_put_in_order(self):
        self.save_items(300)
        buffers = self.buffers
        self.save(buffers=buffers[7:] + buffers[2:7])
        kept = self.items()
        self.assertEqual((kept, 55 < kept[0] < 70), (list(range(kept[0], 300)), True))
        self.save(name="b.trc", buffers=buffers[:4], generations=2)
        self.save(name="a.trc", buffers=buffers[4:], generations=2)
        self.assertEqual(self.items("a.trc", "b.trc", "./a.trc"), list(range(300)))
        self.assertEqual(self.items("a.trc")[-1], 299)

    def test_lost_buffers_appear_where_they_were_lost(self):
        thread = self.thread()
        self.item(thread, 0)
        thread.lose_buffers(3)
        self.item(thread, 1)
        self.save(thread)
        entries = self.tdfc_json("decode", "t.trc")
        self.assertEqual(
            [(e["type"], e.get("count")) for e in entries],
            [("tracepoint", None), ("lost", 3), ("tracepoint", None)],
        )

    def test_ten_thousand_threads_merge_in_little_memory(self):
        self.machine = Machine(buffer_size=1600)
        threads = [self.thread(identity + 1) for identity in range(10_000)]
        for n in range(300_000):
            self.item(threads[n % 10_000], n, "twenty bytes of text")
        self.save(*threads)
        lines = self.text(preexec_fn=confined_to(48))[1:]
        self.assertEqual([int(line.split()[5]) for line in lines], list(range(300_000)))

    def test_short_records_with_long_messages_take_little_memory(self):
        self.write("app.tdf", f'Executable=app\nTraceEvent=Trc_a Template="%d {"x" * 60_000}"\n')
        thread = self.thread()
        for n in range(1500):
            thread.trace("app", 0, START_TICKS + 1000 * n, self.machine.pack("i", n))
        self.save(thread)
        lines = self.text(preexec_fn=confined_to(48))[1:]
        self.assertEqual([int(line.split()[4]) for line in lines], list(range(1500)))

    def test_more_traces_than_the_soft_limit_on_open_files(self):
        for n in range(100):
            self.buffers = []
            thread = self.thread(n + 1)
            self.item(thread, n)
            self.save(thread, name=f"{n}.trc")
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        entries = self.tdfc_json(
            "decode",
            *(f"{n}.trc" for n in [*range(100), 7]),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard)),
        )
        self.assertEqual([entry["args"]["n"] for entry in entries], list(range(100)))

    def test_a_microsecond_clock_and_a_counter(self):
        self.machine = Machine(ticks_per_ms=1000)
        thread = self.thread()
        self.item(thread, 0, ticks=START_TICKS + 2_500_001)
        self.save(thread)
        self.assertEqual(self.text()[1][:18], "22:13:22.500001000")
        self.save(clock=0)
        self.assertEqual(self.text()[1].split()[0], str(START_TICKS + 2_500_001))


class DamageTest(DecodeCase):
    def damage(self, offset, contents):
        whole = bytearray(self.save_items(200).read_bytes())
        offset += len(self.machine.header())
        whole[offset : offset + len(contents)] = contents
        self.write("t.trc", bytes(whole))
        lost = sorted(set(range(200)) - set(self.items(status=1)))
        return lost, self.tdfc("decode", "t.trc", status=1).stderr

    def test_garbage_costs_only_the_records_under_it(self):
        lost, said = self.damage(2500, b"\xff" * 40)
        self.assertIn(len(lost), (1, 2, 3))
        self.assertRegex(
            said,
            rf"t.trc: \d+ bytes at offset 27\d\d are lost: .*\n.*{200 - len(lost)} records were decoded",
        )

    def test_a_bad_buffer_header_costs_that_buffer(self):
        lost, said = self.damage(2056, b"\xff" * 8)
        self.assertEqual(lost, list(range(lost[0], lost[0] + 33)))
        self.assertIn("1000 bytes at offset", said)

    def test_garbage_in_the_time_of_one_buffer_skews_no_record(self):
        thread = self.thread()
        for n in range(200):
            self.item(thread, n, ticks=START_TICKS + n * 10**7)
        whole = self.save(thread).read_bytes()
        sound = self.text()
        for field in (16, 24):
            offset = len(whole) - self.machine.buffer_size + field
            self.write("t.trc", whole[:offset] + b"\x11" * 6 + whole[offset + 6 :])
            self.assertEqual(self.text(), sound)

    def test_every_truncation_gives_the_records_before_it(self):
        self.machine = Machine(buffer_size=150)
        whole = self.save_items(7).read_bytes()
        header, most = len(self.machine.header()), 0
        for size in range(len(whole)):
            self.write("t.trc", whole[:size])
            kept = self.items(status=0 if size >= header and (size - header) % 150 == 0 else 1)
            self.assertEqual(kept, list(range(max(most, len(kept)))))
            most = len(kept)
        self.assertEqual(most, 7)

    def test_a_trace_that_shrinks_while_it_is_read(self):
        path = self.save_items(20_000)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([TDFC, "decode", path], **pipes) as decoder:
            decoder.stdout.readline()
            os.truncate(path, 300_500)
            output, said = decoder.communicate()
        self.assertEqual(decoder.returncode, 1)
        self.assertIn(b"the file changed while it was read", said)
        self.assertIn(b"item 9000 some text", output)

    def test_what_is_not_a_trace(self):
        self.write("empty", b"")
        for name, status, words in [
            ("app.tdf", 1, "--catalog"),
            ("empty", 1, "is empty"),
            ("absent", 2, "No such file"),
            (".", 2, "directory"),
        ]:
            self.assertIn(words, self.tdfc("decode", name, status=status).stderr)


class CatalogTest(DecodeCase):
    def test_order_of_the_search(self):
        self.save_items(1)
        for place in ("given", "second", "listed"):
            self.write(f"{place}/app.tdf", f'Executable=app\nTraceEvent=T Template="{place} %d %s"')
        self.tdfc("merge", "--format=text", "-o", "given/text.dat", "given")
        listed = {"TDF_CATALOG_PATH": "listed"}
        self.assertIn(
            "given 0", self.text("--catalog=given/text.dat", "--catalog=second", env=listed)[1]
        )
        self.assertEqual(self.tdfc("decode", "--catalog=second", "--catalog=listed", "t.trc").stderr, "")
        self.assertIn("listed 0", self.text(env=listed)[1])
        self.write("broken.tdf", "nonsense")
        self.assertEqual(self.tdfc("decode", "t.trc").stderr, "")
        self.tdfc("decode", "--catalog=absent", "t.trc", status=2)

    def test_missing_and_misfitting_catalogs_are_named_once(self):
        thread = self.thread()
        for module, number, arguments in [
            ("stray", 1, b"\1\xff"),
            ("app", 1, b"\7"),
            ("app", 9, b""),
        ] * 2:
            thread.trace(module, number, START_TICKS, arguments)
        self.save(thread)
        done = self.tdfc("decode", "t.trc", status=1)
        self.assertRegex(
            done.stderr,
            r"^.*no catalog has module 'stray'.*\n.*app.1 .*probably from another build\n$",
        )
        self.assertRegex(
            done.stdout,
            r"\[no catalog fits: 01 ff\]\n.*>walk \[does not fit the template: 07\]\n.*\[not in the catalog\]\n",
        )
        self.assertEqual(self.tdfc_json("decode", "t.trc", status=1)[0]["bytes"], "01ff")
        self.assertEqual(
            self.tdfc("decode", "--select=app.0", "t.trc").stderr,
            "tdfc: warning: 'app.0' matches no record\n",
        )

    def test_a_selection_that_needs_a_missing_catalog_keeps_the_records(self):
        thread = self.thread()
        thread.trace("stray", 1, START_TICKS, b"\1")
        thread.trace("INTERNALTRACECOMPONENT", 262, START_TICKS)
        self.save(thread)
        for selection in ("all{level3}", "stray{entry}", "stray,!stray{exit}"):
            done = self.tdfc("decode", f"--select={selection}", "t.trc", status=1)
            self.assertIn("no catalog has module 'stray'", done.stderr)
            self.assertRegex(done.stdout, r"Data\n.*\[no catalog fits: 01\]\n$")
        self.assertEqual(self.items("--select=all{level3},!stray", "t.trc"), [])

    def test_minimal_records_and_the_end_of_a_thread_are_no_fault(self):
        thread = self.thread()
        thread.trace("app", 0, START_TICKS)
        thread.trace("INTERNALTRACECOMPONENT", 262, START_TICKS)
        self.save(thread)
        self.assertEqual(
            [e["message"] for e in self.tdfc_json("decode", "t.trc")],
            ["item ??? ???", "end of thread"],
        )

    def test_a_catalog_template_never_reaches_printf(self):
        self.save_items(1)
        self.write("evil.dat", '5.1\napp.0 0 1 1 N T "  %d %n %s %999999999d"\n')
        self.assertIn(
            "0 %n %s %999999999d [bad template", self.text("--catalog=evil.dat", status=1)[1]
        )


class OpenJ9Test(DecodeCase):
    def save_records(self, *records):
        thread = self.thread()
        for module, number, arguments in records:
            thread.trace(module, number, START_TICKS, arguments)
        self.save(thread)

    def test_no_recorded_byte_is_lost(self):
        self.write("app.tdf", 'Executable=app\nTraceEvent=T Args=a,b,c Template="%.*s|%s|%c"')
        self.save_records(("app", 0, b"\5\0\xca\xfe\0\0Zok\0\xe9"), ("app", 0, b"\2\0\0x\0y"))
        self.assertTrue(self.text()[1].endswith(" \\xca\\xfe\\x00\\x00Z|ok|\\xe9"))
        binary, text = self.tdfc_json("decode", "t.trc")
        self.assertEqual(binary["raw_args"], {"a": "cafe00005a", "c": "e9"})
        self.assertEqual((text["args"]["a"], "raw_args" in text), ("\0x", False))

    def test_application_trace_is_its_text_under_any_name(self):
        names = ["Order Service", "Caf\u00e9 (EU)", "a.b-c"]
        self.save_records(*((name, 7, f"to {name}\0".encode()) for name in names))
        done = self.tdfc("decode", "--format=json", "t.trc")
        rows = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual(
            ([(row["module"], row["message"], row["args"]["text"]) for row in rows], done.stderr),
            ([(name, f"to {name}", f"to {name}") for name in names], ""),
        )
        self.assertRegex(self.text("--select=OrderService")[1], r"Order Service.7 +AppTrace +to Order")

    def test_a_missing_catalog_is_not_taken_for_application_trace_unnoticed(self):
        self.save_records(("Greeter", 0, b"hello\0"), ("j9vm", 0, b"java/Foo\0"), ("j9vm", 1, b"\1\0"))
        done = self.tdfc("decode", "t.trc", status=1)
        self.assertRegex(done.stdout, r" hello\n.*\[no catalog fits: 6a 61 .*\n.*fits: 01 00\]\n$")
        self.assertRegex(done.stderr, r"^.*warning: .*'Greeter'.* application trace\n.*'j9vm', so .*\n$")

    def test_a_text_catalog_has_no_groups(self):
        self.save_records(("app", 0, b"\0\0\0\0\0"), ("app", 1, b""))
        self.tdfc("merge", "--format=text", "-o", "text/app.dat", self.write("text/app.in", DEFINITIONS))
        definitions = (self.dir / "app.tdf").rename(self.dir / "text/app.in")
        for selection, numbers, warning in [
            ("app{walk}", "01", "'walk' selects all of module 'app'"),
            ("all,!all(walk)", "01", "'walk' excludes none of module 'app'"),
            ("app{entry}", "1", ""),
            ("app{level1}", "0", ""),
            ("app{Trc_item}", "0", ""),
        ]:
            done = self.tdfc("decode", "--catalog=text/app.dat", f"--select={selection}", "t.trc")
            self.assertEqual("".join(re.findall(r" app\.(\d)", done.stdout)), numbers, selection)
            self.assertEqual((warning in done.stderr, bool(done.stderr)), (True, bool(warning)))
        definitions.rename(self.dir / "app.tdf")
        done = self.tdfc("decode", "--catalog=text/app.dat", "--select=app{walk}", "t.trc")
        self.assertEqual(re.findall(r" app\.(\d)", done.stdout), ["1"])
        self.assertRegex(done.stderr, r"no groups; taking those of module 'app' from \S*app\.tdf")
        done = self.tdfc("decode", "--catalog=text/app.dat", "--select=app(level5)", "t.trc")
        self.assertEqual(done.stderr, "")

    def test_an_unknown_machine_is_shown_by_its_code(self):
        whole = bytearray(self.save_items(1).read_bytes())
        whole[whole.index(b"PINF") + 16] = 77
        self.write("t.trc", bytes(whole))
        self.assertIn("Architecture    77", self.text("--summary"))

    def test_a_failed_read_is_no_damage(self):
        self.write("bad_disk.c", """
            #include <errno.h>
            #include <stdlib.h>
            #include <sys/syscall.h>
            #include <unistd.h>
            ssize_t pread(int file, void *bytes, size_t size, off_t offset)
            {
                static _Atomic int reads;
                errno = EIO;
                return ++reads == atoi(getenv("BAD_READ")) ? -1 : syscall(SYS_pread64, file, bytes, size, offset);
            }
        """)
        self.run_program(*CC, "-D_FILE_OFFSET_BITS=64", "-shared", "-fPIC", "bad_disk.c", "-o", "bad_disk.so")
        self.save_items(1000)
        earlier = self.write("out.txt", "earlier")
        settings = {"LD_PRELOAD": "./bad_disk.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
        for read in range(1, 70, 3):
            done = self.tdfc("decode", "-o", earlier, "t.trc", env={**settings, "BAD_READ": str(read)}, status=2)
            self.assertEqual(done.stderr, "tdfc: cannot read t.trc: Input/output error\n")
        self.assertEqual(earlier.read_text(), "earlier")

    def test_a_missing_exit_does_not_shift_the_indentation_for_good(self):
        self.write("app.tdf", "Executable=app\n" + "".join(
            f'Trace{kind}=Trc_{stem}_{kind} Template="{stem}"\n' for stem in "ab" for kind in ("Entry", "Exit")))
        self.save_records(*(("app", number, b"") for number in (3, 0, 2, 1, 0)))
        self.assertEqual([line[70:] for line in self.text("--indent")[1:]], ["<b", ">a", "  >b", "<a", ">a"])


class PresentationTest(DecodeCase):
    def setUp(self):
        super().setUp()
        main, helper = self.thread(), self.thread(0x2A, "helper")
        main.trace("app", 1, START_TICKS + 1)
        self.item(main, 1, "a\n\033[2Jé\udcff\u009b", START_TICKS + 10**9)
        self.item(helper, 2, "b", START_TICKS + 2 * 10**9)
        main.trace("app", 2, START_TICKS + 3 * 10**9)
        self.save(main, helper)

    def test_columns_and_escapes(self):
        self.assertEqual(
            self.text("--indent"),
            [
                "Time (UTC)          Thread ID          Tracepoint ID       Type        Tracepoint Data",
                "22:13:20.000000001 *0x0000000000000010 app.1               Entry      >walk",
                "22:13:21.000000000  0x0000000000000010 app.0               Event         item 1 a\\n\\x1b[2Jé\\xff\\xc2\\x9b",
                "22:13:22.000000000 *0x000000000000002a app.0               Event       item 2 b",
                "22:13:23.000000000 *0x0000000000000010 app.2               Exit       *<gave up",
            ],
        )
        self.assertEqual(
            self.tdfc_json("decode", "t.trc")[1]["args"]["text"], "a\n\033[2Jé\ufffd\u009b"
        )

    def test_dates_zones_and_ticks(self):
        for options, start in {
            "--date": "2023-11-14T22:13:20.000000001Z",
            "--date --timezone=+5:30": "2023-11-15T03:43:20.000000001+05:30",
            "--timezone=-0100": "21:13:20.000000001",
            "--date --timezone=local": "2023-11-15T00:13:20.000000001+02:00",
            "--ticks": "5000000001",
        }.items():
            self.assertEqual(self.text(*options.split(), env={"TZ": "EET-2"})[1].split()[0], start)

    def test_filters(self):
        for options, seconds in {
            "--select=app{level1}": "12",
            "--select=!app{walk}": "12",
            "--select=all{exit-exception} --select=app.1": "03",
            "--thread=helper": "2",
            "--thread=0x10,42 --last=2": "23",
            "--select=app.0 --last=1": "2",
            "--last=0": "",
            "--since=+1s --until=22:13:22": "12",
            "--since=-1.5s": "23",
            "--until=2023-11-14T23:13:21+01:00": "01",
            "--since=00:13:22 --timezone=+02:00": "23",
        }.items():
            self.assertEqual(
                "".join(line[7] for line in self.text(*options.split())[1:]), seconds, options
            )
        for option in (
            "--select=app{",
            "--since=noon",
            "--last=x",
            "--timezone=Mars",
            "--format=xml",
            "-ot.trc",
        ):
            self.tdfc("decode", option, "t.trc", status=2)

    def test_summary_and_statistics(self):
        summary, *rows = self.tdfc_json("decode", "--summary", "--stats", "t.trc")
        self.assertEqual(
            (summary["service_level"], summary["settings"]),
            ("test build", ["maximal=all", "-Xdemo"]),
        )
        self.assertEqual(summary["threads"][1], {"thread": "0x2a", "thread_name": "helper"})
        counts = [(row.get("name") or row["thread_name"], row["records"]) for row in rows]
        self.assertEqual(
            counts,
            [
                ("Trc_item", 2),
                ("Trc_walk_Entry", 1),
                ("Trc_walk_Exit", 1),
                ("main", 3),
                ("helper", 1),
            ],
        )
        self.assertIn("Architecture    AMD64", self.text("--summary"))
        self.assertRegex(self.text("--stats")[1], r"^ +2 +22  app.0 +Trc_item$")

    def test_colour_only_on_a_terminal(self):
        for settings, coloured in [({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False)]:
            master, slave = pty.openpty()
            self.tdfc("decode", "t.trc", stdout=slave, env={"TERM": "xterm", **settings})
            self.assertEqual(b"\033[31m" in os.read(master, 4096), coloured)
            os.close(master)
            os.close(slave)

    def test_a_pipe_as_input_a_closed_pipe_and_a_full_disk(self):
        self.assertEqual(
            self.run_program("sh", "-c", f"cat t.trc | '{TDFC}' decode -").stdout.splitlines(),
            self.text(),
        )
        reading, writing = os.pipe()
        os.close(reading)
        self.assertEqual(
            self.tdfc("decode", "t.trc", stdout=writing, status=-signal.SIGPIPE).stderr, ""
        )
        os.close(writing)
        for kind in ("text", "jfr"):
            self.assertIn(
                "No space left",
                self.tdfc("decode", f"--format={kind}", "-o/dev/full", "t.trc", status=2).stderr,
            )
        earlier = self.write("out/t.txt", "earlier")
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        self.tdfc("decode", "-o", earlier, "t.trc", preexec_fn=limit, status=2)
        self.assertEqual((earlier.read_text(), os.listdir(earlier.parent)), ("earlier", ["t.txt"]))


if __name__ == "__main__":
    unittest.main()

"""The names that a javacore gives to the threads of an OpenJ9 trace."""

import gzip
import json
import os
import unittest
from datetime import datetime, timezone

from core_file import Heap
from omr_trace import START_MS, START_TICKS, Machine, Thread
from support import Case

UNNAMED = "(unnamed thread)"
SNAP = "Snap.20231114.151350.412.0003.trc"
JAVACORE = "javacore.20231114.151350.412.0002.txt"
FORM = '3XMTHREADINFO      "{}" J9VMThread:0x{:016X}, omrthread_t:0x{:016X}, state:R, prio=5\n'
ZONE_MS = -7 * 3600_000
DUMPED_MS = 30_000  # after the start
CATALOG = '5.1\nvm.0 2 1 1 N Trc_in " >in"\nvm.1 4 1 1 N Trc_out " <out"\n'


def handle_of(identity):
    return 0x7F000000 + identity


def trace(*threads, machine=None, external=False):
    """Each thread is (id, name) or (id, name, handle). They run in that order."""
    machine = machine or Machine()
    buffers = []
    for place, (identity, name, *handle) in enumerate(threads):
        handle = handle[0] if handle else handle_of(identity)
        thread = Thread(machine, identity, name, buffers, not external, handle)
        ticks = START_TICKS + (DUMPED_MS + place) * machine.ticks_per_ms
        thread.trace("vm", 0, ticks)
        thread.trace("vm", 1, ticks + 1)
        thread.flush()
    return machine.header(external) + b"".join(buffers)


def date(ms):
    moment = datetime.fromtimestamp((START_MS + ms) // 1000, timezone.utc)
    return f"{moment:%Y/%m/%d at %H:%M:%S}:{ms % 1000:03}"


def javacore(names, pid=412, started=-50, written=DUMPED_MS, zone=ZONE_MS, shift=0, **options):
    """Times are in ms after the trace's start. `shift` moves the handles, as another run would."""
    form = options.get("form", FORM)
    start = (
        f"1CISTARTTIME   JVM start time: {date(started + zone)}\n"
        "1CISTARTNANO   JVM start nanotime: 1000000000\n"
        f"1CIPROCESSID   Process ID: {pid} ({pid:#x})\n"
    )
    return (
        "0SECTION       TITLE\n"
        f"1TIDATETIME    Date: {date(written + zone + options.get('summer', 0))}\n"
        f"1TINANOTIME    System nanotime: {(1000 + written - started) * 10**6}\n"
        f"1TIFILENAME    Javacore filename:    {options.get('path', '/logs/custom')}\n"
        "0SECTION       ENVINFO\n"
        + ("" if options.get("old") else start)
        + "0SECTION       LOCKS\n"
        '3LKWAITNOTIFY            "from the locks" (J9VMThread:0x0000000000000100)\n'
        "0SECTION       THREADS\n"
        "3XMTHREADINFO      Anonymous native thread\n"
        + "".join(
            form.format(name, identity, handle_of(identity) + shift)
            + "3XMTHREADINFO1            (native thread ID:0x19D, native priority:0x5)\n"
            for identity, name in names.items()
        )
        + "0SECTION       CLASSES\n"
    ).encode(errors="surrogateescape")


class JavacoreCase(Case):
    def setUp(self):
        super().setUp()
        self.write("vm.dat", CATALOG)
        self.write(SNAP, trace((0x100, UNNAMED)))

    def names(self, *arguments, **options):
        """The name of each thread as it ran. What tdfc said is in self.said."""
        done = self.tdfc("decode", "--format=json", *(arguments or [SNAP]), **options)
        self.said = done.stderr
        entries = map(json.loads, done.stdout.split("\n")[:-1])
        return [entry["thread_name"] for entry in entries if entry.get("name") == "Trc_in"]

    def given(self, contents, **options):
        self.write("given", contents)
        return self.names("--javacore=given", SNAP, **options)


class Naming(JavacoreCase):
    def test_a_core_has_the_names_too(self):
        machine = Machine()
        heap = Heap(machine)
        heap.add_openj9([trace((0x100, UNNAMED))[-machine.buffer_size :]])
        self.write("core.20231114.151341.412.0001.dmp", heap.core())
        self.write(JAVACORE, javacore({0x100: "Sampler"}))
        self.assertEqual(self.names("core.20231114.151341.412.0001.dmp"), ["Sampler"])

    def test_every_command_and_output_has_the_names(self):
        self.write(SNAP, trace((0x100, UNNAMED), (0x200, UNNAMED), (0x300, UNNAMED)))
        self.write(JAVACORE, javacore({0x200: "Finalizer", 0x100: "Sampler", 0x400: "other"}))
        note = f"tdfc: note: {JAVACORE} names 2 of the 3 unnamed threads of {SNAP}\n"
        self.assertEqual(self.names(), ["Sampler", "Finalizer", UNNAMED])
        self.assertRegex(self.tdfc("decode", SNAP).stdout, r"0200 - +Thread +Finalizer\n")
        self.assertNotIn(" Thread  ", self.tdfc("decode", "--javacore=none", SNAP).stdout)
        self.assertEqual(self.names("--thread=Finalizer", SNAP), ["Finalizer"])
        self.assertEqual(self.names('--where=thread == "Sampler"', SNAP), ["Sampler"])
        for command in (
            ["decode", "--stats"],
            ["decode", "--format=perfetto"],
            ["decode", "--format=jfr"],
            ["report", "--all"],
            ["latency", "--slowest=3"],
        ):
            with self.subTest(command):
                done = self.tdfc(*command, SNAP, errors="replace")
                self.assertIn("Finalizer", done.stdout)
                self.assertEqual(done.stderr, note)
        done = self.tdfc("pack", f"--javacore={JAVACORE}", "-o", JAVACORE, SNAP, status=2)
        self.assertIn("would replace an input", done.stderr)
        self.tdfc("pack", "-o", "pack", SNAP)
        self.assertEqual((self.names("pack"), self.said), (["Sampler", "Finalizer", UNNAMED], ""))
        self.names(f"--javacore={JAVACORE}", "pack", status=1)
        self.assertIn("not packs or other traces", self.said)
        self.assertEqual((self.names("--javacore=none", SNAP), self.said), ([UNNAMED] * 3, ""))

    def test_a_name_in_the_trace_stays(self):
        translated = ["(nicht benannter Thread)", "（未命名）"]
        own = ["main", "", "MISSING", *translated, UNNAMED]
        self.write(SNAP, trace(*enumerate(own, 1)))
        listed = ["renamed", "a", "b", "c", "d", "<name locked>"]
        self.assertEqual(
            self.given(javacore(dict(enumerate(listed, 1)))), ["main", *"abcd", UNNAMED]
        )

    def test_only_the_thread_that_has_the_id_now_is_named(self):
        ended = 0x5000
        for threads, names in (
            ([(1, UNNAMED, ended)], [UNNAMED]),
            ([(1, "old", ended), (1, UNNAMED)], ["old", "new"]),
            ([(1, UNNAMED), (1, "later")], [UNNAMED, "later"]),
            ([(1, UNNAMED, ended), (1, UNNAMED)], [UNNAMED, UNNAMED]),
            ([(1, UNNAMED), (1, UNNAMED, ended)], [UNNAMED, UNNAMED]),
        ):
            for external in (False, True):
                with self.subTest(threads=threads, external=external):
                    self.write(SNAP, trace(*threads, (2, UNNAMED), external=external))
                    self.assertEqual(self.given(javacore({1: "new", 2: "b"})), [*names, "b"])
        self.write(SNAP, trace((1, UNNAMED), (1, UNNAMED)))
        self.assertEqual(self.given(javacore({1: "new"})), [UNNAMED, UNNAMED])

    def test_a_thread_of_many_buffers(self):
        thread = Thread(Machine(), 0x100, UNNAMED, handle=handle_of(0x100))
        for step in range(500):
            thread.trace("vm", 0, START_TICKS + step)
        thread.flush()
        self.write(SNAP, Machine().header() + b"".join(thread.output))
        self.assertEqual(self.given(javacore({0x100: "a"})), ["a"] * 500)

    def test_the_forms_of_older_vms(self):
        self.write(SNAP, trace((0x100, UNNAMED), machine=Machine(">", 4)))
        for form in (
            '3XMTHREADINFO      "{}" J9VMThread:0x{:08X}, j9thread_t:0x{:08X}, state:R\n',
            '3XMTHREADINFO      "{}" TID:0x{:08X}, j9thread_t:0x{:08X}, state:CW, prio=10\n',
            '3XMTHREADINFO      "{}" (TID:0x{:X}, sys_thread_t:0x{:X}, state:CW) prio=5\n',
        ):
            with self.subTest(form):
                self.assertEqual(self.given(javacore({0x100: "a"}, form=form, old=True)), ["a"])
                self.given(javacore({0x100: "a"}, form=form, shift=8), status=1)

    def test_names_stay_text(self):
        odd = ['a "b" c', '" J9VMThread:0x2, x', "日本\t\x1b[2J", 'two"\nlines', "back\\"]
        listed = dict(enumerate([*odd, "stray \udcff", "a" + "é" * 100_000], 1))
        self.write(SNAP, trace(*((identity, UNNAMED) for identity in listed)))
        plain = javacore(listed)
        for text in (plain, b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n"), gzip.compress(plain)):
            self.assertEqual(self.given(text), [*odd, "stray \ufffd", "a" + "é" * 255])
        for command in ("decode", "report"):
            self.assertNotIn("\x1b", self.tdfc(command, "--javacore=given", SNAP).stdout)

    def test_a_cut_never_gives_a_wrong_name(self):
        self.write(SNAP, trace((0x1, UNNAMED), (0x10, UNNAMED)))
        whole = javacore({0x1: "first", 0x10: "second"})
        start = whole.index(b'"second"')
        for end in range(start, whole.index(b"\n", start), 3):
            self.assertEqual(self.given(whole[:end]), ["first", UNNAMED])
            self.assertIn("it is cut short", self.said)

    def test_a_large_javacore_from_a_pipe(self):
        many = {identity: "other" for identity in range(0x1000, 0x1000 + 50_000)}
        text = javacore({**many, 0x100: "last"}).decode()
        self.assertEqual(self.names("--javacore=/dev/stdin", SNAP, input=text), ["last"])

    def test_what_cannot_serve_is_told_and_the_records_still_come(self):
        sound = javacore({0x100: "a"})
        for contents, reason in (
            (b"", "it is empty"),
            (b'"main" #1 prio=5 tid=0x100 runnable\n', "it is not a javacore"),
            (sound.decode().encode("cp037"), "it is in EBCDIC; convert it with: tr"),
            (sound.decode().encode("utf-16"), "it is in UTF-16"),
            (sound[:200], "it is cut short before any thread"),
            (javacore({0x200: "a"}), "it shares no thread with the trace\n"),
            (javacore({0x100: "a"}, shift=8), "it shares no thread with the trace, only ids"),
        ):
            with self.subTest(reason):
                self.assertEqual(self.given(contents, status=1), [UNNAMED])
                self.assertIn(f"tdfc: cannot name threads by given: {reason}", self.said)
        self.names("--javacore=/dev/zero", SNAP, status=1)
        for path, reason in (("absent", "No such file"), (".", "Is a directory")):
            self.assertEqual(self.names(f"--javacore={path}", SNAP, status=2), [])
            self.assertIn(f"cannot read {path}: {reason}", self.said)

    def test_a_given_one_wins_but_doubts_are_told(self):
        self.write(JAVACORE, javacore({0x100: "found"}))
        for options, doubt in (
            ({"pid": 9}, "warning: .* another process id"),
            ({"started": -200_000}, "warning: .* started at another time"),
            ({"written": DUMPED_MS + 3600_000}, "note: .* 3600 s newer"),
        ):
            self.assertEqual(self.given(javacore({0x100: "given"}, **options)), ["given"])
            self.assertRegex(self.said, doubt)

    def test_each_trace_takes_its_own_of_those_given(self):
        self.write("other", trace((0x100, UNNAMED, handle_of(0x100) + 8)))
        self.write("a", javacore({0x100: "a"}))
        self.write("b", javacore({0x100: "b"}, shift=8))
        self.assertEqual(self.names("--javacore=b", "--javacore=a", SNAP, "other"), ["a", "b"])


class Search(JavacoreCase):
    def dump(self, stamp, **options):
        """Its thread is named after the sequence number."""
        self.write(f"javacore.20231114.{stamp}.txt", javacore({0x100: stamp[-4:]}, **options))

    def found_for(self, name):
        contents = trace((0x100, UNNAMED))
        self.write(name, gzip.compress(contents) if name.endswith(".gz") else contents)
        return self.names(name)[0]

    def test_among_the_dumps_of_several_processes(self):
        for stamp in ("151350.412.0002", "151351.412.0004", "151500.412.0007", "151600.412.0020"):
            self.dump(stamp)
        self.dump("151350.413.0003", pid=413)
        for name, found in (
            ("core.20231114.151348.412.0001.dmp", "0002"),
            ("Snap.20231114.151351.412.0003.trc.gz", "0002"),
            ("core.20231114.151350.412.0003.dmp", "0004"),
            ("core.20231114.151420.412.0006.dmp", "0007"),
            ("app-Snap.20231114.151503.412.0008-copy", "0007"),
            ("Snap.20231114.151600.412.0029.trc", "0020"),
            ("Snap.20231114.151501.412.0012.trc", UNNAMED),
            ("Snap.20231114.161600.412.0021.trc", UNNAMED),
            ("Snap.20231114.151350.413.0004.trc", "0003"),
            ("Snap.20231114.151350.414.0003.trc", UNNAMED),
        ):
            with self.subTest(name):
                self.assertEqual(self.found_for(name), found)
                self.assertEqual(self.said.count("\n"), found != UNNAMED)

    def test_the_content_must_bear_the_name_out(self):
        for options in ({"pid": 9}, {"started": -200_000}, {"started": -86400_000}, {"shift": 8}):
            self.dump("151350.412.0002", **options)
            self.assertEqual(self.names(), [UNNAMED])
        self.assertIn(f"note: {JAVACORE} names no threads of {SNAP}: it shares no", self.said)
        self.dump("151350.412.0001")
        self.assertEqual(self.names(), ["0001"])

    def test_a_renamed_trace_is_matched_by_time(self):
        for options in (
            {},
            {"zone": 345 * 60_000},
            {"summer": 3600_000},
            {"old": True},
        ):
            with self.subTest(options):
                self.write("a.txt", javacore({0x100: "before"}, written=2000, **options))
                self.write("b.txt", javacore({0x100: "same"}, written=29_000, **options))
                self.write("c.txt", javacore({0x100: "after"}, written=50_000, **options))
                self.assertEqual(self.found_for("renamed"), "same")
        for name in "abc":
            self.write(f"{name}.txt", javacore({0x100: "long after"}, written=400_000))
        self.assertEqual(self.found_for("renamed"), UNNAMED)

    def test_a_renamed_and_gzipped_javacore_knows_its_name(self):
        contents = javacore({0x100: "a"}, written=400_000, path=f"C:\\logs\\{JAVACORE}")
        self.write("threads.txt.gz", gzip.compress(contents))
        self.assertEqual(self.names(), ["a"])
        self.assertEqual(self.names("."), ["a"])

    def test_only_regular_files_are_read(self):
        os.mkfifo(self.dir / JAVACORE)
        (self.dir / "javacore.20231114.151350.412.0001.txt").symlink_to("/dev/zero")
        (self.dir / "javacore.20231114.151350.412.0004.txt").mkdir()
        self.write("notes.txt", "nothing")
        self.assertEqual((self.names(), self.said), ([UNNAMED], ""))

    def test_nothing_is_said_if_all_threads_have_names(self):
        self.write(SNAP, trace((0x100, "main")))
        self.dump("151350.412.0002")
        self.assertEqual((self.names(), self.said), (["main"], ""))


if __name__ == "__main__":
    unittest.main()

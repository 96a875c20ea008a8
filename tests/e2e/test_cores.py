"""The traces of OpenJ9 and OMR in ELF cores."""

import gzip
import lzma
import os
import resource
import unittest

from core_file import PAGE, Heap, elf_core
from omr_trace import START_TICKS, Machine, Thread
from support import SANITIZED, TDFC, Case

MACHINES = [Machine(order, size) for order in "<>" for size in (4, 8)]


def buffers_of(machine, threads=3, is_ring=True):
    """The first thread's ring never wraps, and the others' do."""
    output = []
    for number in range(threads):
        thread = Thread(machine, 0x100 + number, f"worker {number}", output, is_ring)
        for step in range(5 + 70 * number):
            ticks = START_TICKS + 1_000_000 * (3 * step + number + 1)
            thread.trace("app", 0, ticks, machine.pack("iP", step, 0x1000 + number))
        thread.flush()
    return output


class EngineTest(Case):
    def setUp(self):
        super().setUp()
        self.write("app.tdf", 'Executable=app\nTraceEvent=Trc_step NoEnv Template="step %d %p"\n')
        self.machine = Machine()
        self.heap = Heap(self.machine)
        self.buffers = buffers_of(self.machine)

    def decode(self, contents, *options, **more):
        return self.tdfc(
            "decode", "--catalog=app.tdf", *options, self.write("input", contents), **more
        )

    def snap(self, machine=None, buffers=None, external=False):
        header = (machine or self.machine).header(external)
        text = self.decode(header + b"".join(buffers or self.buffers)).stdout
        self.assertIn("step 4 0x1000", text)
        return text

    def assert_gives(self, core, expected):
        done = self.decode(core)
        self.assertEqual((done.stdout, done.stderr), (expected, ""))

    def test_a_core_gives_what_a_snap_would_on_any_machine_with_or_without_a_header(self):
        for machine in MACHINES:
            buffers = buffers_of(machine)
            expected = self.snap(machine, buffers)
            for add in (Heap.add_openj9, Heap.add_omr):
                for header in (machine.header(external=False), None):
                    with self.subTest(machine=machine, engine=add.__name__, header=bool(header)):
                        heap = Heap(machine)
                        add(heap, buffers, header)
                        self.assert_gives(heap.core(), expected)
                        summary = self.decode(heap.core(), "--summary").stdout
                        made = r"(?s)in memory.*buffers=1k\n  maximal=all\n  -Xone\n  -Xtwo\n"
                        self.assertRegex(summary, r"test build" if header else made)

    def test_the_other_commands_take_a_core(self):
        self.heap.add_openj9(self.buffers)
        self.write("core", self.heap.core())
        self.assertRegex(self.tdfc("report", "core").stdout, r'(?s)"worker 2".*step 144 0x1002')
        self.write("Snap.trc", self.machine.header(False) + b"".join(self.buffers))
        formatted = [
            self.tdfc("traceformat", name, "-").stdout.partition("Active threads")[2]
            for name in ("core", "Snap.trc")
        ]
        self.assertEqual(*formatted)
        self.assertIn("step 144 0x1002", formatted[0])
        self.assertRegex(self.tdfc("traceformat", "core", "-").stdout, r"Word size: +64\n")
        self.tdfc("pack", "-o", "p.tdfa", "core")
        self.assertEqual(self.tdfc("decode", "p.tdfa").stdout, self.snap())

    def test_a_damaged_list_loses_no_buffer(self):
        expected = self.snap()
        for link in ("null", "wild", "loop"):
            heap = Heap(self.machine)
            newest = heap.add_openj9(self.buffers)[-1]
            target = {"null": 0, "wild": 8, "loop": newest}[link]
            heap.put(newest + 32, self.machine.pack("P", target))
            pages = [(heap.address, bytes(heap.memory))]
            self.assert_gives(heap.core(), expected)
            self.assert_gives(elf_core(self.machine, pages), expected)

    def test_the_tags_of_buffers_are_enough(self):
        self.heap.add_openj9_buffers(self.buffers)
        self.assert_gives(self.heap.core(), self.snap())

    def test_what_only_resembles_the_engine_is_passed_over(self):
        other = Machine(buffer_size=2000, service_level="another trace")
        stale = self.machine.section(b"UTGD", bytes(36) + self.machine.pack("I", 8192) + bytes(500))
        for add in (Heap.add_openj9, Heap.add_omr):
            heap = Heap(self.machine)
            for decoy in (
                b"UTTB\0UTGD\0",
                stale,
                other.header(),
                *buffers_of(other),
                self.buffers[0],
            ):
                heap.add(decoy)
            add(heap, self.buffers)
            self.assert_gives(heap.core(), self.snap())

    def test_an_external_trace_has_its_last_buffers_in_order(self):
        buffers = buffers_of(self.machine, is_ring=False)
        kept = buffers[:1] + buffers[-3:]
        self.heap.add_openj9(kept[::-1], external=True)
        lines = self.decode(self.heap.core()).stdout.splitlines()
        steps = [int(line.split()[-2]) for line in lines if line.endswith("0x1002")]
        self.assertGreater(len(steps), 70)
        self.assertEqual(steps, list(range(145 - len(steps), 145)))

    def test_a_cut_core_gives_what_it_has_and_says_so(self):
        self.heap.add(self.machine.header(external=False))
        addresses = self.heap.add_openj9(self.buffers)
        core = elf_core(self.machine, [(self.heap.address, bytes(self.heap.memory))])
        start = len(core) - len(self.heap.memory) - self.heap.address
        done = self.decode(core[: start + addresses[2] + 8], status=1)
        records = [line for line in done.stdout.splitlines(True) if "cut short" not in line]
        self.assertEqual("".join(records), self.snap(buffers=self.buffers[:2]))
        self.assertIn("the core is cut short", done.stdout)
        for size in range(18, len(core) - 600, 97):
            done = self.decode(core[:size], status=1)
            self.assertRegex(done.stdout + done.stderr, "cut short|ends inside")

    def test_a_cut_that_took_nothing_of_the_trace_is_no_damage(self):
        self.heap.add_openj9(self.buffers)
        segments = [(self.heap.address, bytes(self.heap.memory)), (0x20000000, bytes(PAGE))]
        self.assert_gives(elf_core(self.machine, segments)[:-100], self.snap())

    def test_more_segments_than_the_header_can_count(self):
        self.heap.add_openj9(self.buffers)
        many = [(0x20000000 + 16 * i, b"four") for i in range(70000)]
        core = elf_core(self.machine, many + [(self.heap.address, bytes(self.heap.memory))])
        self.assert_gives(core, self.snap())

    @unittest.skipIf(SANITIZED, "limits the address space")
    def test_a_core_is_not_loaded_into_memory(self):
        size = 1 << 30
        self.heap.add_openj9_buffers(self.buffers)
        core = bytearray(elf_core(self.machine, [(1 << 40, b"")]))
        core[-24:-16] = self.machine.pack("Q", size + len(self.heap.memory))
        with open(self.dir / "core", "wb") as file:
            file.write(core)
            file.seek(size, os.SEEK_CUR)
            file.write(self.heap.memory)
        limit = lambda: resource.setrlimit(resource.RLIMIT_DATA, (size // 4, size // 4))
        self.assertEqual(self.tdfc("decode", "core", preexec_fn=limit).stdout, self.snap())

    def test_a_directory_gives_its_core_only_if_it_has_no_trace(self):
        self.heap.add_openj9(self.buffers)
        expected = self.snap()
        self.write("d/core.dmp.gz", gzip.compress(self.heap.core()))
        for _ in ("alone", "beside a Snap"):
            self.assertEqual(self.tdfc("decode", "--catalog=app.tdf", "d").stdout, expected)
            self.write("d/Snap.trc", self.machine.header(False) + b"".join(self.buffers))

    def test_each_refusal_names_its_cause(self):
        self.heap.add_openj9([])
        for contents, words in [
            (self.heap.core(), "without trace buffers"),
            (elf_core(self.machine, [(PAGE, bytes(PAGE))]), "TDF_TRACE_FILE=:memory:"),
            (TDFC.read_bytes()[:PAGE], "a program or a library, not a core"),
            (b"\x28\xb5\x2f\xfd" + bytes(40), "compressed with zstd"),
            (lzma.compress(self.heap.core()), "lz4 or xz"),
        ]:
            self.assertIn(words, self.decode(contents, status=1).stderr)


if __name__ == "__main__":
    unittest.main()

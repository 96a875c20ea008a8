"""A small file that claims to be huge costs little time and memory."""

import ctypes
import gzip
import resource
import struct
import unittest

from core_file import PAGE, PN_XNUM, Heap, elf_core
from omr_trace import Machine
from recording import BLOCK, BLOCKS, CLAIMS, REGIONS_OFFSET, region
from support import DATA, SANITIZED, Case
from test_cores import buffers_of
from test_javacore import CATALOG, UNNAMED, javacore, trace

MIB = 1 << 20
HUGE = 1 << 40
POOL = (DATA / "v2" / "x86_64.trace").read_bytes()
RINGS = (DATA / "v1" / "x86_64.trace").read_bytes()
SEGMENT = (DATA / "archive1" / "segment.tdfa").read_bytes()
MACHINE = Machine()


def set_limits():
    """Without its guard, each test is many times past one of these."""
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (1024 * MIB, 1024 * MIB))


def frame_header(kind, sequence, stored_size, count=0, key=0):
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.argtypes, checksum.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64
    members = struct.pack("<4B4I2Q", kind, 3, 1, 1, sequence, count, stored_size, 0, 0, key)
    header = (b"\xf7TFR" + members).ljust(80, b"\0")
    return header + struct.pack("<Q", checksum(header, len(header)))


class HollowTest(Case):
    def setUp(self):
        super().setUp()
        self.write("app.tdf", 'Executable=app\nTraceEvent=Trc_step NoEnv Template="step %d %p"\n')
        self.write("vm.dat", CATALOG)

    def sparse(self, name, size, *pieces):
        """Each piece is an offset and its bytes."""
        with open(self.dir / name, "wb") as file:
            for offset, data in pieces:
                file.seek(offset)
                file.write(data)
            file.truncate(size)
        return name

    def run_limited(self, *arguments, **options):
        return self.tdfc(*arguments, preexec_fn=set_limits, **options)

    def decode(self, *arguments, **options):
        return self.run_limited("decode", f"--catalog={DATA}/v1/sample.dat", *arguments, **options)

    def grown_pool(self, count, claim_size=8, cursor=None):
        """The sample, with room for so many blocks."""
        head, claims, blocks = bytearray(POOL), region(POOL, CLAIMS, "<"), region(POOL, BLOCKS, "<")
        start = blocks.offset + count * claim_size
        for kind, offset, size in (CLAIMS, claims.offset, claim_size), (BLOCKS, start, BLOCK):
            struct.pack_into("<QII", head, REGIONS_OFFSET + 16 * kind, offset, count, size)
        if cursor:
            struct.pack_into("<Q", head, 512, cursor)
        pieces = (0, head[: claims.offset + 8 * claims.count]), (start, POOL[blocks.offset :])
        return self.sparse("pool", start + count * BLOCK, *pieces)

    def test_a_pool_costs_what_was_written_to_it(self):
        expected = self.decode(self.write("sample", POOL)).stdout
        for cursor in None, HUGE:
            self.assertEqual(self.decode(self.grown_pool(1 << 28, cursor=cursor)).stdout, expected)
        said = self.run_limited("record", "-o", "out", "pool", status=1).stderr
        self.assertIn("larger than the limit of 64 GiB", said)

    def test_a_pool_with_huge_entries(self):
        said = self.decode(self.grown_pool(1 << 26, claim_size=4096), status=1).stderr
        self.assertIn("its header is damaged", said)

    def test_rings(self):
        head = bytearray(RINGS)
        struct.pack_into("<I", head, 28, 1 << 18)  # blocks in a ring
        struct.pack_into("<I", head, 60, 1000)  # rings in use
        done = self.decode(self.sparse("rings", HUGE, (0, head)))
        self.assertEqual(done.stdout, self.decode(self.write("sample", RINGS)).stdout)

    def test_an_omr_trace_is_read_on_both_sides_of_a_hole(self):
        header, (first, *_, last) = MACHINE.header(False), buffers_of(MACHINE)
        gap = MACHINE.buffer_size * 10**9
        far = len(header + first) + gap
        self.sparse("omr", far + len(last), (0, header + first), (far, last))
        done = self.decode("omr", status=1)
        self.assertIn(f"{gap} bytes at offset {len(header + first)} are lost", done.stderr)
        self.assertRegex(done.stdout, r"(?s)step 4 0x1000.*step 144 0x1002")

    def test_a_segment_that_ends_in_a_hole(self):
        done = self.decode(self.sparse("segment", HUGE, (0, SEGMENT)), status=1)
        self.assertIn("7 records were decoded", done.stderr)

    def test_frames_that_are_paid_for_with_holes(self):
        step = 88 + 100 * MIB
        frames = [(8 + i * step, frame_header(1, i, 100 * MIB)) for i in range(5000)]
        self.sparse("segment", 8 + len(frames) * step, (0, SEGMENT[:8]), *frames)
        self.assertIn("64 times its size on disk", self.decode("segment", status=1).stderr)

    def test_full_frames_of_very_many_traces(self):
        def said(traces):
            frames = (frame_header(2, i, 0, 32768, i % traces) for i in range(10000))
            return self.decode(self.write("a", SEGMENT[:8] + b"".join(frames)), status=1).stderr

        self.assertIn("more memory than the limit of 512 MiB", said(10000))
        self.assertIn("it holds no trace", said(1))

    def test_a_gzip_bomb(self):
        bomb = gzip.compress(POOL) + gzip.compress(bytes(16 * MIB)) * 300
        said = self.decode(self.write("bomb", bomb), status=2).stderr
        self.assertIn("more than the limit of 1024 MiB; gunzip it first", said)

    def test_gzip_that_is_padded_with_a_hole(self):
        done = self.decode(self.sparse("padded", HUGE, (0, gzip.compress(POOL))))
        self.assertEqual(done.stdout, self.decode(self.write("sample", POOL)).stdout)

    def test_a_javacore_that_ends_in_a_hole(self):
        text = javacore({0x100: "main"}).removesuffix(b"0SECTION       CLASSES\n")
        self.sparse("javacore.txt", HUGE, (0, text))
        done = self.decode(self.write("Snap.trc", trace((0x100, UNNAMED))))
        self.assertRegex(done.stderr, "names 1 of the 1 unnamed threads.*it is cut short")

    def test_a_core_whose_table_has_no_end(self):
        head = bytearray(elf_core(MACHINE, [])[:64])
        struct.pack_into("<H", head, 56, PN_XNUM)
        said = self.decode(self.sparse("core", HUGE, (0, head)), status=1).stderr
        self.assertIn("a core that holds no trace", said)

    def test_a_core_whose_list_of_buffers_is_a_loop(self):
        heap = Heap(MACHINE)
        newest = heap.add_openj9(buffers_of(MACHINE))[-1]
        expected = self.decode(self.write("sound", heap.core())).stdout
        heap.put(newest + 32, MACHINE.pack("P", newest))
        core = elf_core(MACHINE, [(heap.address, bytes(heap.memory))])
        self.assertEqual(self.decode(self.sparse("core", HUGE, (0, core))).stdout, expected)

    def test_a_core_of_crumbs(self):
        core = elf_core(MACHINE, [(PAGE + i, b"x") for i in range(400_000)])
        self.assertIn("holds no trace", self.decode(self.write("core", core), status=1).stderr)

    def test_a_core_with_too_many_pools(self):
        core = elf_core(MACHINE, [(i * MIB, RINGS[:PAGE]) for i in range(65)])
        said = self.decode(self.write("core", core), status=1).stderr
        self.assertIn("more than the limit of 64 traces", said)


if __name__ == "__main__":
    unittest.main()

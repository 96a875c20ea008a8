"""The stored samples of each format version, damage to native traces, and the fuzzers' corpus."""

import re
import shutil
import struct
import unittest

from recording import BLOCK, BLOCKS, CLAIMS, CRASHES, REGIONS_OFFSET, TABLE, region
from support import BUILD, DATA, SOURCE, Case

LAST_REGION = 11
MESSAGES = [
    'job -7 is "café"',
    "x 0xbeef 18446744073709551615 -2 abc 1.234500e+03 100%",
    "42   0.2 44 0.1",
    "took 1.500 s at 0x1000",
    'Inflate duration=0 ns, class="Queue", address=0x7f00, cause=Notify in main at sample.c:14',
    "Heap space={used=4096 bytes, tag='e'}, load=50%, full=true, pause=0 ns, when=2023-11-14T22:13:20.123Z",
    "** ASSERTION FAILED ** at sample.c:16: (2 < 1)",
]
RINGS_OFFSET, FIRST_RECORD = 40, 64


class SampleCase(Case):
    def messages(self, trace, status=0):
        entries = self.tdfc_json("decode", f"--catalog={DATA}/v1/sample.dat", trace, status=status)
        return [entry["message"] for entry in entries if entry["type"] == "tracepoint"]


class VersionOneTest(SampleCase):
    """tests/data/v1 was written by version 1 from tests/data/samples. It must never be rewritten."""

    def altered(self, offset, contents):
        whole = bytearray((DATA / "v1" / "x86_64.trace").read_bytes())
        if offset < 0:
            offset = struct.unpack_from("<I", whole, RINGS_OFFSET)[0] - offset
        whole[offset : offset + len(contents)] = contents
        return self.write("t.trace", bytes(whole))

    def test_traces_of_every_byte_order_and_word_size(self):
        for machine in ("x86_64", "s390x", "i686"):
            self.assertEqual(self.messages(DATA / "v1" / f"{machine}.trace"), MESSAGES)

    def test_the_catalog_opens_whole(self):
        sources = [DATA / "samples" / "sample.tdf", DATA / "samples" / "vm.xml"]
        self.assertEqual(
            self.tdfc_json("list", DATA / "v1" / "sample.dat"), self.tdfc_json("list", *sources)
        )

    def test_a_later_version_is_read_unless_it_forbids_that(self):
        self.assertEqual(self.messages(self.altered(12, b"\2")), MESSAGES)
        self.assertIn(
            "needs a later release", self.tdfc("decode", self.altered(16, b"\3"), status=1).stderr
        )

    def test_a_damaged_record_costs_the_rest_of_its_block(self):
        second_record = FIRST_RECORD + 8 + 4 + 2 + 5
        self.assertEqual(
            self.messages(self.altered(-second_record, b"\xff" * 4), status=1), MESSAGES[:1]
        )

    def test_truncations_give_the_records_before_them(self):
        whole = (DATA / "v1" / "x86_64.trace").read_bytes()
        rings, most = struct.unpack_from("<I", whole, RINGS_OFFSET)[0], 0
        for size in [
            *range(0, rings, 251),
            *range(4096, 4200, 3),
            *range(rings, rings + 340),
            len(whole) - 1,
        ]:
            kept = self.messages(self.write("t.trace", whole[:size]), status=1)
            self.assertEqual(kept, MESSAGES[: max(most, len(kept))])
            most = len(kept)
        self.assertEqual(most, len(MESSAGES))


class VersionTwoTest(SampleCase):
    """tests/data/v2 was written from tests/data/samples too. It must never be rewritten."""

    def setUp(self):
        super().setUp()
        self.trace = bytearray((DATA / "v2" / "x86_64.trace").read_bytes())
        self.regions = [region(self.trace, kind, "<") for kind in range(BLOCKS + 1)]
        self.block = self.regions[BLOCKS].offset

    def put(self, offset, layout, *values):
        struct.pack_into("<" + layout, self.trace, offset, *values)

    def get(self, offset):
        return struct.unpack_from("<I", self.trace, offset)[0]

    def saved(self):
        return self.write("t.trace", bytes(self.trace))

    def assert_reads_as_before(self):
        self.put(12, "I", 3)
        now, before = (
            self.tdfc_json("decode", f"--catalog={DATA}/v1/sample.dat", trace)
            for trace in (self.saved(), DATA / "v2" / "x86_64.trace")
        )
        for entry in now + before:
            entry.pop("file", None)
        self.assertEqual(now, before)

    def test_traces_of_every_byte_order_and_word_size(self):
        for machine in ("x86_64", "s390x", "i686"):
            trace = DATA / "v2" / f"{machine}.trace"
            self.assertEqual(self.messages(trace), MESSAGES)
            [summary] = self.tdfc_json("decode", "--summary", trace)
            self.assertEqual((summary["overwritten"], summary["dropped"]), (0, 0))

    def test_a_crash_with_its_stacks_and_catalog_in_either_byte_order(self):
        """tests/programs/deaths.c wrote these, with its failed assertion."""
        for machine, first, depth in ("x86_64", "0x401826", 9), ("s390x", "0x1000bd0", 1):
            failure, crash, _ = self.tdfc_json("decode", DATA / "v2" / f"crash-{machine}.trace")
            self.assertEqual(failure["message"], "** ASSERTION FAILED ** at deaths.c:322: (zero > 0)")
            self.assertEqual(failure["stack"][0], {"object": "/opt/sample/deaths", "offset": first})
            self.assertEqual((crash["signal"], crash["code"]), ("SIGABRT", "SI_TKILL"))
            self.assertEqual((crash["thread"], len(crash["stack"])), (failure["thread"], depth))

    def test_truncations_give_the_records_before_them(self):
        most = 0
        for size in [
            *range(0, self.block, 397),
            *range(self.block, self.block + 340, 3),
            self.block + BLOCK - 1,
            len(self.trace) - 1,
        ]:
            kept = self.messages(self.write("t.trace", bytes(self.trace[:size])), status=1)
            self.assertEqual(kept, MESSAGES[: max(most, len(kept))])
            most = len(kept)
        self.assertEqual(most, len(MESSAGES))

    def test_damage_is_reported_and_costs_only_what_it_touches(self):
        whole = self.trace
        for what, offset, kept in [
            ("a record", self.block + FIRST_RECORD + 8 + 4 + 2 + 5, 1),
            ("the fill", self.block, len(MESSAGES)),
            ("the first stamp", self.block + 8, 0),
            ("the last stamp", self.block + BLOCK - 8, 0),
            ("the table", self.regions[TABLE].offset + 4, 0),
            ("a region", REGIONS_OFFSET + 16 * CLAIMS + 8, 0),
        ]:
            with self.subTest(what):
                self.trace = whole.copy()
                self.put(offset, "I", 0xFFFFFFFF)
                self.assertEqual(self.messages(self.saved(), status=1), MESSAGES[:kept])

    def test_a_later_version_may_lengthen_entries_and_add_a_region(self):
        old, self.trace = self.trace, self.trace[: self.regions[TABLE].offset] + b"\xee" * 64
        self.put(28, "I", len(self.trace))
        for kind, (offset, count, size) in enumerate(self.regions):
            added = b"" if kind in (TABLE, BLOCKS) else b"\xee" * 8
            self.put(REGIONS_OFFSET + 16 * kind, "QII", len(self.trace), count, size + len(added))
            for start in range(offset, offset + count * size, size):
                self.trace += old[start : start + size] + added
        self.put(REGIONS_OFFSET + 16 * LAST_REGION, "QII", len(self.trace), 4, 16)
        self.trace += b"\xee" * 64
        self.assert_reads_as_before()

    def test_a_later_version_may_add_a_kind_of_table_entry(self):
        start, size, _ = self.regions[TABLE]
        entry = struct.pack("<II", 77, 16) + b"\xee" * 8
        self.trace[start : start + size] = entry + self.trace[start : start + size - len(entry)]
        self.assert_reads_as_before()

    def test_a_later_version_may_add_a_kind_of_block(self):
        second = self.block + BLOCK
        self.trace[second : second + BLOCK] = self.trace[self.block : second]
        stamp = 0x00020000_00000001
        for offset in (second + 8, second + BLOCK - 8, self.regions[CLAIMS].offset + 8):
            self.put(offset, "Q", stamp)
        self.put(second + 36, "I", 77)
        self.assert_reads_as_before()

    def test_an_empty_block_with_the_same_stamp_makes_no_gap(self):
        """A jump out of the opening of a block leaves one."""
        twin, later = self.block + BLOCK, self.block + 2 * BLOCK
        stamp = struct.unpack_from("<Q", self.trace, self.block + 8)[0]
        for index, (block, claim) in enumerate([(twin, stamp), (later, stamp + 1)], 1):
            self.trace[block : block + BLOCK] = self.trace[self.block : self.block + BLOCK]
            self.put(block, "I", FIRST_RECORD)
            for offset in (block + 8, block + BLOCK - 8, self.regions[CLAIMS].offset + 8 * index):
                self.put(offset, "Q", claim)
        self.put(later + 16, "Q", len(MESSAGES))
        self.assert_reads_as_before()

    def test_a_later_version_may_use_a_reserved_record_id(self):
        record = struct.pack("<II", 15 << 12 | 4, 0) + b"\xee" * 4
        start, end = self.block + FIRST_RECORD, self.block + BLOCK - 8
        self.trace[start:end] = record + self.trace[start : end - len(record)]
        self.put(self.block, "I", self.get(self.block) + len(record))
        self.assert_reads_as_before()

    def test_a_later_version_may_forbid_reading(self):
        self.put(16, "I", 3)
        self.assertIn("needs a later release", self.tdfc("decode", self.saved(), status=1).stderr)


class CorpusTest(Case):
    def test_every_target_takes_its_corpus(self):
        shutil.copy(DATA / "v1" / "sample.dat", self.dir)
        targets = sorted((SOURCE / "tests" / "fuzz" / "corpus").iterdir())
        listed = re.findall(r'{"([a-z-]+)", fuzz_', (SOURCE / "tests/fuzz/main.c").read_text())
        self.assertEqual([target.name for target in targets], sorted(listed))
        for target in targets:
            inputs = sorted(target.iterdir())
            done = self.run_program(
                BUILD / "tests/fuzz/fuzz", *inputs, env={"TDFC_FUZZ": target.name}
            )
            self.assertEqual(done.stdout, f"{len(inputs)} inputs\n")


if __name__ == "__main__":
    unittest.main()

"""The stored samples of each format version, damage to native traces, and the fuzzers' corpus."""

import shutil
import struct
import unittest

from support import BUILD, DATA, SOURCE, Case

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


class VersionOneTest(Case):
    """tests/data/v1 was written by version 1 from tests/data/samples. It must never be rewritten."""

    def messages(self, trace, status=0):
        entries = self.tdfc_json("decode", f"--catalog={DATA}/v1/sample.dat", trace, status=status)
        return [entry["message"] for entry in entries if entry["type"] == "tracepoint"]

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


class CorpusTest(Case):
    def test_every_target_takes_its_corpus(self):
        shutil.copy(DATA / "v1" / "sample.dat", self.dir)
        targets = sorted((SOURCE / "tests" / "fuzz" / "corpus").iterdir())
        self.assertEqual(len(targets), 10)
        for target in targets:
            inputs = sorted(target.iterdir())
            done = self.run_program(
                BUILD / "tests/fuzz/fuzz", *inputs, env={"TDFC_FUZZ": target.name}
            )
            self.assertEqual(done.stdout, f"{len(inputs)} inputs\n")


if __name__ == "__main__":
    unittest.main()

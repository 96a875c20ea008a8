"""The stored archives, and what the commands make of damaged ones and of directories."""

import gzip
import unittest

from support import DATA, TDFC, Case

PACK = DATA / "archive1" / "pack.tdfa"
SEGMENT = DATA / "archive1" / "segment.tdfa"
SOURCES = {PACK: DATA / "v2" / "crash-s390x.trace", SEGMENT: DATA / "v2" / "x86_64.trace"}


class ArchiveTest(Case):
    def setUp(self):
        super().setUp()
        for name in "sample.dat", "run/sample.dat":
            self.write(name, (DATA / "v1" / "sample.dat").read_bytes())

    def output(self, path, *command):
        """Under one name, since outputs show it."""
        self.write("input", path.read_bytes())
        return self.tdfc(*command, "input").stdout

    def test_the_samples_read_as_their_sources(self):
        formats = [("decode", f"--format={name}") for name in ("text", "json", "perfetto")]
        for archive, source in SOURCES.items():
            for command in [*formats, ("decode", "--stats"), ("report",)]:
                with self.subTest(archive=archive.name, command=command):
                    self.assertEqual(self.output(archive, *command), self.output(source, *command))
        summary = ("decode", "--summary")
        self.assertEqual(self.output(PACK, *summary), self.output(SOURCES[PACK], *summary))

    def test_a_directory_takes_gzipped_and_empty_segments(self):
        self.write("run/1.tdfa.gz", gzip.compress(SEGMENT.read_bytes()))
        self.write("run/2.tdfa", b"")
        self.assertEqual(self.tdfc("decode", "run").stdout, self.output(SEGMENT, "decode"))

    def test_a_directory_passes_over_a_gzipped_pack(self):
        self.write("run/1.tdfa", SEGMENT.read_bytes())
        self.write("run/bug.tdfa.gz", gzip.compress(PACK.read_bytes()))
        done = self.tdfc("decode", "run")
        self.assertIn("bug.tdfa.gz is left out, since a pack repeats", done.stderr)
        self.assertEqual(done.stdout, self.output(SEGMENT, "decode"))

    def test_a_damaged_magic_is_noticed_in_a_directory_and_costs_nothing(self):
        self.write("run/1.tdfa", b"x" + SEGMENT.read_bytes()[1:])
        done = self.tdfc("decode", "run", status=1)
        self.assertIn("8 bytes at offset 0 are lost", done.stderr)
        self.assertIn("7 records were decoded", done.stderr)

    def test_each_trace_of_a_pack_keeps_its_clock(self):
        sources = [DATA / "v1" / "i686.trace", DATA / "v2" / "s390x.trace", SOURCES[SEGMENT]]
        self.tdfc("pack", "--catalog=sample.dat", "-o", "all.tdfa", *sources)
        packed = self.tdfc_json("decode", "all.tdfa")
        original = self.tdfc_json("decode", "--catalog=sample.dat", *sources)
        self.assertEqual(*([(r["time"], r["message"]) for r in rs] for rs in (packed, original)))

    def test_a_cut_is_noticed(self):
        self.write("cut.tdfa", PACK.read_bytes()[:-1])
        self.assertIn("cut short", self.tdfc("decode", "cut.tdfa", status=1).stderr)
        self.write("cut.tdfa", PACK.read_bytes()[:100])
        self.assertIn("no description is left", self.tdfc("decode", "cut.tdfa", status=1).stderr)

    def test_many_archives_need_few_descriptors(self):
        for number in range(200):
            self.write(f"many/{number}.tdfa", PACK.read_bytes())
        command = 'ulimit -n 64 && exec "$0" decode many'
        self.assertEqual(self.run_program("sh", "-c", command, TDFC).stdout.count(" Crash "), 200)


if __name__ == "__main__":
    unittest.main()

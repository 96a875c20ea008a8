"""Every reader takes a gzipped trace."""

import gzip
import subprocess
import unittest

from omr_trace import START_TICKS, Machine, Thread
from support import DATA, Case

NATIVE = [DATA / "v1" / "x86_64.trace", DATA / "v2" / "s390x.trace"]
CATALOG = f"--catalog={DATA}/v1/sample.dat"


class GzipTest(Case):
    def decode(self, *arguments, **options):
        return self.tdfc("decode", CATALOG, *arguments, **options)

    def test_by_its_magic_in_members_with_padding_and_from_a_pipe(self):
        for trace in NATIVE:
            plain = trace.read_bytes()
            expected = self.decode(trace).stdout
            members = b"".join(map(gzip.compress, [b"", plain[:3], plain[3:5000], plain[5000:]]))
            for contents in (gzip.compress(plain), members, members + bytes(40000)):
                done = self.decode(self.write("any-name", contents))
                self.assertEqual((done.stdout, done.stderr), (expected, ""))
            with subprocess.Popen(["cat", self.dir / "any-name"], stdout=subprocess.PIPE) as cat:
                self.assertEqual(self.decode("/dev/stdin", stdin=cat.stdout).stdout, expected)

    def test_generations_in_a_directory_with_their_catalog(self):
        machine = Machine()
        thread = Thread(machine, 1, "main")
        for i in range(100):
            thread.trace("app", 0, START_TICKS + i, machine.pack("i", i))
        thread.flush()
        self.write("d/app.tdf", 'Executable=app\nTraceEvent=Trc_item NoEnv Template="item %d"\n')
        self.write("d/notes.txt.gz", gzip.compress(b"no trace"))
        header = machine.header(generations=2)
        self.write("d/0.trc.gz", gzip.compress(header + thread.output[0]))
        later = header + b"".join(thread.output[1:])
        self.write("d/1.trc.gz", gzip.compress(later))
        for _ in ("alone", "beside its original"):
            records = self.tdfc_json("decode", "d")
            self.assertEqual([r["message"] for r in records], [f"item {i}" for i in range(100)])
            self.write("d/1.trc", later)

    def test_a_fault_is_named_and_what_came_before_it_is_read(self):
        whole = gzip.compress(NATIVE[0].read_bytes())
        expected = self.decode(NATIVE[0]).stdout
        for contents, words in [
            (whole[:-5], "is cut short"),
            (whole[:-8] + bytes([whole[-8] ^ 1]) + whole[-7:], "is damaged"),
            (whole + b"junk", "is followed by other bytes"),
        ]:
            done = self.decode(self.write("t.gz", contents), status=1)
            self.assertIn(f"t.gz: the gzip data {words}", done.stderr)
            self.assertEqual(done.stdout, expected)
        for size in range(3, len(whole), len(whole) // 20):
            self.assertIn("gzip", self.decode(self.write("t.gz", whole[:size]), status=1).stderr)

    def test_what_is_no_trace_is_refused(self):
        done = self.decode(self.write("t.gz", gzip.compress(b"words")), status=1)
        self.assertIn("it is gzipped, but does not start with a trace", done.stderr)


if __name__ == "__main__":
    unittest.main()

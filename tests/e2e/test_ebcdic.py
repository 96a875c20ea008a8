"""Files from z/OS are refused, with a command that makes them readable."""

import re
import unittest

from omr_trace import START_TICKS, Machine, Thread
from support import Case, needs

CATALOG = '5.1\nvm.0 0 1 1 N Trc_a "  a[0]^é"\r\nvm.1 0 1 1 N Trc_b "  b"\n'
PARTIAL = 'executable=vm\ndatfilename=All.dat\nvm.0 0 1 1 N Trc_a "  a[0]^é"\n'
DEFINITIONS = "//" + "*" * 70 + '\nExecutable=vm\nTraceEvent=Trc_a NoEnv Template="a[0]^é"\n'
# Where IBM-1047, as z/OS writes it, differs from the code page that Python has.
FROM_037 = bytes.maketrans(b"\xba\xbb\xb0\x25", b"\xad\xbd\x5f\x15")


def from_zos(text):
    return text.encode("cp037").translate(FROM_037)


class Ebcdic(Case):
    def setUp(self):
        super().setUp()
        thread = Thread(Machine(), 1, "main")
        thread.trace("vm", 0, START_TICKS)
        thread.flush()
        self.write("run/t.trc", Machine().header() + thread.output[0])

    def advice(self, *arguments, status=1):
        said = self.tdfc(*arguments, status=status).stderr
        found = re.findall(r"the file is in EBCDIC; convert it with: (.*) \[", said)
        self.assertEqual(len(found), 1, said)
        return found[0]

    @needs("iconv", "tr")
    def test_the_advice_yields_a_file_that_is_read(self):
        for name, text in (("J9.dat", CATALOG), ("it's $a.pdat", PARTIAL), ("m.tdf", DEFINITIONS)):
            for contents in (from_zos(text), from_zos(text).replace(b"\x15", b"\x25")):
                with self.subTest(name):
                    self.run_program("sh", "-c", self.advice("list", self.write(name, contents)))
                    self.assertEqual((self.dir / f"utf8-{name}").read_bytes(), text.encode())
                    done = self.tdfc("decode", f"--catalog=utf8-{name}", "run/t.trc")
                    self.assertIn("a[0]^é\n", done.stdout)

    def test_wherever_a_catalog_is_read(self):
        self.write("zos/J9.dat", from_zos(CATALOG))
        self.write("plain", from_zos(CATALOG))
        self.write("odd.dat", from_zos("\n" + CATALOG))
        self.write("m.tdf", DEFINITIONS)
        for path in ("zos/J9.dat", "zos", "plain", "odd.dat"):
            self.advice("decode", f"--catalog={path}", "run/t.trc")
            self.advice("report", f"--catalog={path}", "run/t.trc")
            self.advice("list", path)
            self.advice("merge", "-o", "out", path)
            self.advice("check", f"--against={path}", "m.tdf")

    def test_one_that_a_search_finds(self):
        for name, text in (("J9.dat", CATALOG), ("vm.pdat", PARTIAL)):
            path = self.write(f"run/{name}", from_zos(text))
            self.assertIn(name, self.advice("decode", "run/t.trc", status=None))
            path.unlink()

    def test_tracemerge_leaves_its_files_alone(self):
        self.write("vm.pdat", from_zos(PARTIAL))
        self.assertIn("vm.pdat", self.advice("tracemerge", "-root", "."))
        self.write("vm.pdat", PARTIAL)
        merged = self.write("All.dat", from_zos(CATALOG))
        self.assertIn("All.dat", self.advice("tracemerge", "-root", "."))
        self.assertEqual(merged.read_bytes(), from_zos(CATALOG))

    def test_other_files_are_not_taken_for_one(self):
        self.write("in/m.tdf", DEFINITIONS)
        self.write("in/accounts.dat", from_zos('"Smith" 12\n'))
        self.write("in/numbers.dat", from_zos("5.1\n5.2\n"))
        self.assertEqual(self.tdfc("list", "in").stderr, "")
        for contents in (bytes(range(1, 256)), "日本@日本".encode(), b"caf\xe9 \xe9t\xe9\n"):
            path = self.write("other.dat", contents)
            self.assertNotIn("EBCDIC", self.tdfc("list", path, status=1).stderr)


if __name__ == "__main__":
    unittest.main()

"""tdfc check --against."""

import unittest

from findings import CheckCase, event, tdf, xml

A, B, C, D = event("a", "a %d"), event("b", "b %p"), event("c", "c %s"), event("d", "d")
NEW = event("n", "n %f")

LEGAL = [
    [A, B, C, D, NEW],
    [A, B + " Obsolete", C, D, event("b", "b %p %p")],
    [A, event("b_old", "b %p", "Obsolete"), C, D, event("b", "b %p")],
    [A, event("b1", "b %p"), C, D, event("b", "b %p %s")],
    [A, B, event("c1", "c %s", "Obsolete"), event("d1", "d", "Obsolete"), C, D],
    [A, B, C, "TraceEvent=d Obsolete"],
    [event("a", "reworded %08X"), event("b", "%zu"), event("c", "%.9s"), D],
    [A, event("renamed", "and reworded %p"), C, D],
    ["// note", 'TraceException=a Level=9 Overhead=3 Group=g Args=x Template="a %d"', B, C, D],
]

# New lines, findings, and words of the first message.
BREAKING = [
    ([A, NEW, B, C, D], "tracepoint-inserted 3", "shifts 3 tracepoints; move it to the end"),
    ([NEW, event("o"), A, B, C, D], "tracepoint-inserted 2", "'n' and 1 more"),
    ([A, NEW, event("renamed", "b %p"), C, D], "tracepoint-inserted 3", "'n' is"),
    ([A, B + " Obsolete", event("b", "%d"), C, D], "tracepoint-inserted 4", "'b' is"),
    ([A, event("n", "%p", "Obsolete"), B, C, D], "tracepoint-inserted 3", "'n' is"),
    ([A, B, C, event("n", "d"), D], "tracepoint-inserted 5", "'n' is"),
    ([A, C, D], "tracepoint-removed 3", "'b' is removed, which shifts 2"),
    ([A, C, D, NEW], "tracepoint-removed 3", "'b'"),
    ([A, "//" + B, C, D], "tracepoint-removed 3", "commented out"),
    ([A, B, C], "tracepoint-removed 4", "frees a number"),
    ([], "tracepoint-removed 1", "'a' and 3 more"),
    ([B, C, D, A], "tracepoint-moved 5", "from number 0 to 3"),
    ([event("a", "%zd"), B, C, D], "arguments-changed 2", "(%zd), but stored traces hold (%d)"),
    ([event("a", "%hd"), B, C, D], "arguments-changed 2", ""),
    ([A, event("b", "%llx"), C, D], "arguments-changed 3", ""),
    ([A, B, event("c", "%.*s"), D], "arguments-changed 4", ""),
    ([A, B, C, NEW], "arguments-changed 5", "hold ()"),
    ([A, "TraceEvent=b Obsolete", C, D], "arguments-changed 3", "keep its template"),
    ([A, B[1:], C, D], "unknown-keyword 3", ""),
]


class Compatibility(CheckCase):
    def test_each_form_of_release_gives_the_same_verdicts(self) -> None:
        old = self.write("old/m.tdf", tdf(A, B, C, D)).read_text()
        self.tdfc("merge", "-o", "binary.dat", "old")
        self.tdfc("merge", "--format=text", "-o", "text.dat", "old")
        for lines, wanted, words in [(lines, "", "") for lines in LEGAL] + BREAKING:
            self.write("m.tdf", tdf(*lines))
            for release in ("old/m.tdf", "old", "binary.dat", "text.dat", "/dev/stdin"):
                with self.subTest(lines=lines, release=release):
                    found = self.check(f"--against={release}", "m.tdf", input=old)
                    self.assert_finds(found, wanted, words)

    def test_several_releases_report_a_cause_once(self) -> None:
        self.write("1.tdf", tdf(A))
        self.write("2.tdf", tdf(A, B))
        self.write("m.tdf", tdf(event("a"), event("b")))
        found = self.check("--against=1.tdf", "--against=2.tdf", "m.tdf")
        self.assert_finds(found, "arguments-changed 2, arguments-changed 3")

    def test_faults_of_a_release_matter_only_if_they_hide_its_numbers(self) -> None:
        self.write("m.tdf", tdf(A, B))
        for old, wanted in (
            (tdf(A + " Levle=1", B + " Explicit"), []),
            (tdf(event("a", "%s", "Levle=1"), B), ["arguments-changed 2"]),
            (tdf(event("a", '"%d"'), event("b", "%q")), []),
            (tdf(A[1:], B), ["unknown-keyword 2"]),
            ("", ["missing-module None"]),
        ):
            self.assertEqual(self.places("--against=/dev/stdin", "m.tdf", input=old), wanted)
        self.tdfc("check", "--against=absent.tdf", "m.tdf", status=2)

    def test_one_insertion_among_many(self) -> None:
        lines = [event(f"a{i}", "%d") for i in range(20000)]
        self.write("old.tdf", tdf(*lines))
        self.write("m.tdf", tdf(lines[0], NEW, *lines[1:]))
        self.assert_finds(
            self.check("--against=old.tdf", "m.tdf"), "tracepoint-inserted 3", "19999"
        )

    def test_events(self) -> None:
        line = '<Event name="E"><Field name="f" type="int"/></Event>'
        self.write("old.xml", xml(line))
        for new, wanted in (
            (line.replace('"f"', '"g"') + '<Event name="F"/>', []),
            (line.replace("int", "long"), ["arguments-changed 2"]),
            (line.replace('"E"', '"E" startTime="false"'), ["arguments-changed 2"]),
            ('<Event name="F"/>' + line, ["tracepoint-inserted 2"]),
        ):
            self.write("m.xml", xml(new))
            self.assertEqual(self.places("--against=old.xml", "m.xml"), wanted)


if __name__ == "__main__":
    unittest.main()

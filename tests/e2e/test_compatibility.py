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
    [A, event("renamed", "B: %zx"), C, D],
    ["// note", 'TraceException=a Level=9 Overhead=3 Group=g Args=x Template="a %d"', B, C, D],
]

# New lines, findings, and words of the first message. Traces still decode after these.
SUSPECT = [
    ([A, event("renamed", "and reworded %p"), C, D], "number-reused 3", "the number of 'b'"),
    ([A, B, C, event("n", "n", "Obsolete"), D], "number-reused 5", "'n' takes"),
    ([A, B, C, event("n", "n"), event("d", "d %d")], "number-reused 5", "'n' takes"),
]

# The same for changes after which they do not.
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
    ([A, event("b1", "b %p"), C, D, B], "tracepoint-moved 6", "released place Obsolete"),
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
        for lines, wanted, words in [(lines, "", "") for lines in LEGAL] + SUSPECT + BREAKING:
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

    def test_omr_has_no_fingerprint_to_keep(self) -> None:
        self.write("old.tdf", tdf("TraceEvent=gone Obsolete", A))
        for lines, native in (
            ([event("gone", "%d", "Obsolete"), A], "arguments-changed 2"),
            (["TraceEvent=gone Obsolete", event("a1", "a %d"), B, A], "tracepoint-moved 5"),
        ):
            self.write("m.tdf", tdf(*lines))
            self.assertEqual(self.places("--against=old.tdf", "m.tdf"), [native])
            self.assertEqual(self.places("--target=omr", "--against=old.tdf", "m.tdf"), [])


def fields(*names: str, of: str = "int") -> str:
    struct = ' struct="true"' if of == "P" else ""
    return "".join(f'<Field name="{name}" type="{of}"{struct}/>' for name in names)


def constants(*names: str) -> str:
    return "".join(f'<Constant name="{name}"/>' for name in names)


class Meaning(CheckCase):
    def compare(self, suffix: str, old: str, new: str, wanted: str, in_text: str = "") -> None:
        """`wanted` names the checks that fire; `in_text`, those against a text catalog."""
        self.write(f"old/m.{suffix}", old)
        self.write(f"m.{suffix}", new)
        self.tdfc("merge", "-o", "binary.dat", f"old/m.{suffix}")
        self.tdfc("merge", "--format=text", "-o", "text.dat", f"old/m.{suffix}")
        for release, checks in ("old", wanted), ("binary.dat", wanted), ("text.dat", in_text):
            with self.subTest(old=old, new=new, release=release):
                found = self.check(f"--against={release}", f"m.{suffix}")
                self.assertEqual(" ".join(f["check"] for f in found), checks)
                self.assertTrue(all(f["notes"] for f in found))
        if wanted:
            options = ("-Werror", "--against=old", f"m.{suffix}")
            self.tdfc("check", "--write-baseline=accepted", *options)
            self.assertRegex((self.dir / "accepted").read_text(), rf"\n{wanted} m\.\S+:\S+ m\.")
            self.tdfc("check", "--baseline=accepted", *options)

    def test_arguments(self) -> None:
        for old, new, wanted in (
            ("Args=from,to", "Args=to,from", "argument-moved"),
            ("Args=from,to", "Args=to,via", "argument-moved"),
            ("Args=from,to", "Args=source,to", ""),
            ("Args=from,to", "", ""),
            ("", "Args=arg0,arg1", ""),
        ):
            self.compare("tdf", *(tdf(event("a", "%d %d", x)) for x in (old, new)), wanted)

    def test_fields(self) -> None:
        def module(members: str, own: str) -> str:
            return xml(f'<Type name="P">{members}</Type>', f'<Event name="E">{own}</Event>')

        point, ends = fields("x", "y"), fields("from", "to", of="P")
        for new, wanted in (
            (module(point, fields("to", "from", of="P")), "argument-moved"),
            (module(fields("y", "x"), fields("a", "b", of="P")), "argument-moved"),
            (module(point, fields("a", "b", of="P")), ""),
            (module(point, fields("y", "x") + fields("to", of="P")), ""),
        ):
            self.compare("xml", module(point, ends), new, wanted)

    def test_constants(self) -> None:
        def module(*names: str) -> str:
            events = (f'<Event name="{name}">{fields("s", of="S")}</Event>' for name in "EF")
            return xml(f'<Type name="S">{constants(*names)}</Type>', *events)

        for names, wanted in (
            ("New Done Failed", "constant-renumbered"),
            ("Failed", "constant-renumbered"),
            ("Done Failed New", ""),
            ("Finished Failed", ""),
        ):
            self.compare("xml", module("Done", "Failed"), module(*names.split()), wanted)

    def test_units(self) -> None:
        def module(unit: str) -> str:
            content = f'contentType="{unit}"' if unit else ""
            own = f'<Field name="t" type="long" {content}/>' + fields("ratio", of="float")
            return xml(f'<Event name="E" stackTrace="true">{own}</Event>')

        self.compare("xml", module("millis"), module("nanos"), "unit-changed")
        self.compare("xml", module(""), module("nanos"), "")
        self.compare("xml", module("millis"), module(""), "")

    def test_names_and_words(self) -> None:
        for old, new, wanted in (
            ("chimny", "chimney", ""),
            ("recieve_Entry", "receive_Entry", ""),
            ("initalisation", "Initialization", ""),
            ("get", "set", "number-reused"),
            ("read", "send", "number-reused"),
            ("lock", "unlock", "number-reused"),
            ("step1", "step2", "number-reused"),
            ("open_Event", "open_Again", "number-reused"),
        ):
            modules = (tdf(event(f"Trc_Kiln_{name}", f"{name} %d")) for name in (old, new))
            self.compare("tdf", *modules, wanted, wanted)

    def test_obsolete_numbers(self) -> None:
        old = tdf(event("retry", "again", "Obsolete"))
        self.compare("tdf", old, tdf(event("timeout", "again")), "number-reused")
        self.compare("tdf", old, tdf(event("retry", "once more")), "")
        retired = tdf(event("retry_old", "again", "Obsolete"))
        self.compare("tdf", old, retired, "")
        self.tdfc("merge", "--format=text", "-o", "new.dat", "m.tdf")
        self.assertEqual(self.check("--against=old", "new.dat"), [])

    def test_assertions_are_known_by_their_conditions(self) -> None:
        old = tdf('TraceAssert=a NoEnv Assert="P1 > limit"')
        self.compare("tdf", old, old.replace("=a ", "=b "), "")
        self.compare("tdf", old, tdf('TraceAssert=b NoEnv Assert="P1"'), "number-reused")


if __name__ == "__main__":
    unittest.main()

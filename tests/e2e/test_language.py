"""The .tdf language: what is read, what is refused, and the limits."""

import os
import unittest
from typing import Callable

from findings import CheckCase, cap_memory, event, tdf, xml

TIDY = """Executable=m
DATFileName=M.dat
TraceEntry=Trc_a Overhead=2 Level=3 Group=x,y NoEnv Args=ship,n Template="\\"%.*s\\" é // %u%%"
TraceExit=Trc_b Obsolete
TraceAssert=Trc_b NoEnv Assert="P1 < P2"
"""
UNTIDY = {
    "CRLF": TIDY.replace("\n", "\r\n"),
    "CR": TIDY.replace("\n", "\r"),
    "BOM": "\ufeff" + TIDY,
    "no final line end": TIDY.rstrip(),
    "indented": "\t " + TIDY.replace("\n", " \n\t"),
    "blanks": TIDY.replace("=", " = ").replace(",", " , "),
    "case": TIDY.replace("Trace", "TRACE").replace("NoEnv", "noenv").replace("Exec", "eXEC"),
    "comments": "// top\n\n" + TIDY.replace("\n", ' // "why\n\f\n'),
    "semicolons": TIDY.replace('"\n', '";\n'),
    "Env": TIDY.replace("Obsolete", "Env Obsolete"),
    "long line": TIDY.replace("NoEnv", " " * 60000 + "NoEnv"),
}

KINDS = """Event Exception Entry Entry-Exception Exit Exit-Exception Mem MemException Debug
    Debug-Exception Perf Perf-Exception""".split()

# Specifier, stored type, and whether OMR's engine records it.
SPECIFIERS = [
    row.split()
    for row in """%c char y, %hd int16 y, %hx uint16 y, %-+08i int32 y, %#o uint32 y, %lld int64 y,
    %LX uint64 y, %zd intptr y, %Pu uintptr y, %p pointer y, %J pointer y, %.2e double y,
    %G double y, %.100s string y, %.*s counted-string y, %hhd int8 n, %jd int64 n, %td intptr n,
    %lf double n, %a double n, %F double n, %Lf long-double n, %*d int32 n, %.*f double n,
    %*s string n""".split(
        ","
    )
]

# A faulty line, its one finding, and words of the message.
FAULTS = [
    ('TraceEvnet=a Template=""', "unknown-keyword", "did you mean 'TraceEvent'"),
    ('Template="on the next line"', "unknown-keyword", "own line"),
    ("# note", "unknown-keyword", "starts with //"),
    ("/* note */", "unknown-keyword", "starts with //"),
    (event("a") + " /* note */", "unknown-keyword", "starts with //"),
    ("<<<<<<< HEAD", "unknown-keyword", "merge conflict"),
    (event("a", "", "Levle=3"), "unknown-keyword", "did you mean 'Level'"),
    (event("a", 'say "hi" now'), "syntax", 'as \\"'),
    (event("a", 'say "hi there" now'), "unknown-keyword", 'as \\"'),
    (event("a", '5" tall'), "syntax", 'as \\"'),
    (event("a") + event("b"), "unknown-keyword", "new line"),
    (event("a", "", "Auxiliary"), "unknown-keyword", "line of its own"),
    ('TraceEvent=a Template="open', "syntax", "closing quote"),
    ('TraceEvent=a Template="open\\"', "syntax", "closing quote"),
    (event("a", "", "NoEnv Env"), "syntax", "Env contradicts NoEnv"),
    (event("a", "", "env NoEnv"), "syntax", "NoEnv contradicts Env"),
    ("TraceEvent=a Template=bare", "syntax", 'Template="text"'),
    ('TraceEvent a Template=""', "syntax", "expected '='"),
    ('TraceEvent= NoEnv Template=""', "syntax", "missing before NoEnv"),
    (event("a", "", "Group=x, NoEnv"), "syntax", "missing before NoEnv"),
    (event("a", "", "Group= Obsolete"), "syntax", "missing before Obsolete"),
    (event("a", "", "Level"), "syntax", "needs a value"),
    (event("a", "", "NoEnv=1"), "syntax", "takes no value"),
    ("TraceEvent=a Template=“x”", "encoding", "curly"),
    ('TraceEvent=a\u00a0Template=""', "encoding", "no-break"),
    (event("a\0"), "encoding", "NUL"),
    (event("a", "", "Level=-1"), "bad-number", "0 to 255"),
    (event("a", "", "Level=256"), "bad-number", "0 to 255"),
    (event("a", "", "Overhead=32768"), "bad-number", "0 to 32767"),
    (event("a", "", "Overhead=" + "9" * 30), "bad-number", "0 to 32767"),
    (event("a", "100%"), "bad-specifier", "%%"),
    (event("a", "%n"), "bad-specifier", "writes to memory"),
    (event("a", "%1$d"), "bad-specifier", "position"),
    (event("a", "%'d"), "bad-specifier", "locale"),
    (event("a", "%4097d"), "bad-specifier", "4096"),
    (event("a", "%d%% or 5% full"), "stray-percent", "'% f'"),
    (event("a-b"), "bad-name", "C identifier"),
    (event("9a"), "bad-name", "C identifier"),
    (event("while"), "bad-name", "reserved"),
    (event("a", "%d", "Args=x*/y"), "bad-name", "field"),
    (event("a", "%d%d", "Args=x,x"), "duplicate-name", "'x'"),
    ("DATFileName=../M.dat", "bad-name", "plain file name"),
    ("Submodules=m", "bad-name", "own submodule"),
    ("Executable=n", "duplicate-field", "twice"),
    ('TraceAssert=a Assert="(P1"', "assert-condition", "unbalanced"),
    ('TraceAssert=a Assert="P1 // x"', "assert-condition", "//"),
    ('TraceAssert=a Assert="P1 /* x"', "assert-condition", "not closed"),
    ('TraceAssert=a Assert="P1 ??/"', "assert-condition", "trigraph"),
    ('TraceAssert=a Assert="P1 = 0"', "side-effect", "=="),
]


class Language(CheckCase):
    def test_tidy_and_untidy_files_mean_the_same(self) -> None:
        self.write("m.tdf", TIDY)
        listed = self.tdfc_json("list", "m.tdf")
        fields = [{"name": "ship", "type": "counted-string"}, {"name": "n", "type": "uint32"}]
        self.assertEqual(
            list(listed[0].values()),
            ["m", 0, "Trc_a", "entry", 3, 2, ["x", "y"], False, '\\"%.*s\\" é // %u%%', fields],
        )
        self.assertEqual([listed[1][key] for key in ("obsolete", "template")], [True, None])
        self.assertEqual([listed[2][key] for key in ("number", "condition")], [2, "P1 < P2"])
        self.tdfc("compile", "-o", "tidy", "m.tdf")
        for name, text in UNTIDY.items():
            with self.subTest(name):
                self.write("m.tdf", text.encode())
                self.assertEqual(self.tdfc("compile", "-o", name, "m.tdf").stderr, "")
                self.assertEqual(self.files(name), self.files("tidy"))

    def test_kinds(self) -> None:
        self.write("m.tdf", tdf(*(f'Trace{k}=a{i} Template=""' for i, k in enumerate(KINDS))))
        wanted = [kind.lower().replace("meme", "mem-e") for kind in KINDS]
        self.assertEqual([point["kind"] for point in self.tdfc_json("list", "m.tdf")], wanted)

    def test_specifiers(self) -> None:
        self.write("m.tdf", tdf(*(event(f"a{i}", row[0]) for i, row in enumerate(SPECIFIERS))))
        types = [point["fields"][0]["type"] for point in self.tdfc_json("list", "m.tdf")]
        self.assertEqual(types, [row[1] for row in SPECIFIERS])
        self.assertEqual(self.places("m.tdf"), [])
        refused = [f"omr-unsupported {i}" for i, row in enumerate(SPECIFIERS, 2) if row[2] == "n"]
        self.assertEqual(self.places("--target=omr", "m.tdf"), refused)

    def test_near_misses_are_legal(self) -> None:
        lines = [
            event("a", "delta % d, 5%% done", "Group = x, test"),
            'TraceAssert=b Assert="f(\\"P9=\\") <= P1"',
        ]
        groups = ["pool1", "pool1", "pool2", "tx", "tx", "rx"]
        lines += [event(f"g{i}", "", f"Group={group}") for i, group in enumerate(groups)]
        self.write("m.tdf", tdf(*lines))
        self.assertEqual(self.check("m.tdf", ".", "./m.tdf"), [])

    def test_each_fault_costs_one_finding(self) -> None:
        for line, check, words in FAULTS:
            with self.subTest(line):
                self.write("m.tdf", tdf(line, event("fine")))
                self.assert_finds(self.check("m.tdf"), f"{check} 2", words)

    def test_utf16(self) -> None:
        for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
            self.write("m.tdf", TIDY.encode(encoding))
            self.assert_finds(self.check("m.tdf"), "encoding None", "UTF-16")

    def test_ten_thousand_errors(self) -> None:
        self.write("m.tdf", tdf(*(event(f"a{i}", "", "Levle=1") for i in range(10000))))
        wanted = [f"unknown-keyword {line}" for line in range(2, 10002)]
        self.assertEqual(self.places("m.tdf", preexec_fn=cap_memory), wanted)


def fields(count: int) -> str:
    members = (f'<Field name="f{i}" type="int"/>' for i in range(count))
    return xml('<Event name="E">', *members, "</Event>")


def assertion(count: int) -> str:
    return tdf('TraceAssert=a Assert="' + "+".join(f"P{i + 1}" for i in range(count)) + '"')


def includes(count: int) -> str:
    return xml(*['<include href="none.xml"><fallback/></include>'] * count)


# A limit, and an input of any size.
LIMITS: list[tuple[int, str, Callable[[int], str]]] = [
    (65536, "m.tdf", lambda n: tdf("/" * n)),
    (200, "m.tdf", lambda n: tdf(event("a" * n))),
    (200, "m.tdf", lambda n: tdf(module="m" * n)),
    (500000, "m.tdf", lambda n: tdf() + "TraceMem=a Obsolete\n" * n),
    (64, "m.tdf", lambda n: tdf(event("a", "%d" * n))),
    (64, "m.tdf", assertion),
    (255, "m.tdf", lambda n: tdf(event("a", "", "Group=" + ",".join(["g"] * n)))),
    (255, "m.xml", fields),
    (64, "m.xml", lambda n: "<Metadata>" * n + "</Metadata>" * n),
    (256, "m.xml", includes),
]


class Limits(CheckCase):
    def test_at_and_past_each_limit(self) -> None:
        for limit, name, make in LIMITS:
            with self.subTest(limit=limit, name=name):
                self.write(name, make(limit).encode())
                self.assertEqual(self.check(name, preexec_fn=cap_memory), [])
                self.write(name, make(limit + 1).encode())
                found = self.check(name, preexec_fn=cap_memory)
                self.assertEqual([f["check"] for f in found], ["limit"])
                self.assertIn(f"limit of {limit}", found[0]["message"])

    def test_a_long_line_is_found_wherever_it_is(self) -> None:
        for end in "\n", "\r\n", "\r":
            for before in 0, 1, 654, 655, 1400:
                for length, wanted in (65536, []), (65537, [f"limit {before + 2}"]):
                    lines = ["Executable=m", *["/" * 99] * before, "/" * length]
                    for after in [], [""], ["/" * 65536, "//"]:
                        self.write("m.tdf", end.join(lines + after).encode())
                        self.assertEqual(self.places("m.tdf"), wanted)

    def test_the_catalog_of_the_largest_module_can_be_used(self) -> None:
        line = event("Trc_pool_take_%d", "slot %%d of %%s is %%p", "NoEnv Args=slot,pool,at")
        self.write("first/m.tdf", tdf(line % 0))
        self.tdfc("compile", "--no-embed", "first/m.tdf")
        self.write("main.c", '#include "ut_m.h"\nint main(void) { Trc_pool_take_0(7, "p", NULL); }')
        recording = {"TDF_TRACE": "all", "TDF_TRACE_FILE": "t.trace"}
        self.run_program(self.build_native("main.c", "ut_m.c"), env=recording)

        self.write("m.tdf", tdf(*(line % number for number in range(500000))).encode())
        self.tdfc("merge", "-o", "all.dat", "m.tdf")
        self.assertGreater((self.dir / "all.dat").stat().st_size, 500000 * 250)
        self.assertIn("slot 7 of p", self.tdfc("decode", "--catalog=all.dat", "t.trace").stdout)

    def test_file_size(self) -> None:
        os.truncate(self.write("m.tdf", b""), (256 << 20) + 1)
        for path in ("m.tdf", ".", "/dev/zero"):
            self.assert_finds(self.check(path, preexec_fn=cap_memory), "limit None", "256 MiB")

    def test_omr_numbers_have_14_bits(self) -> None:
        for count, wanted in ((16384, []), (16385, ["omr-unsupported 16386"])):
            self.write("m.tdf", tdf(*["TraceMem=a Obsolete"] * count))
            self.assertEqual(self.places("--target=omr", "m.tdf"), wanted)

    def test_findings_past_the_limit_are_counted(self) -> None:
        self.write("m.tdf", tdf(*["?"] * 100007))
        said = self.tdfc("check", "m.tdf", status=1, preexec_fn=cap_memory).stderr
        self.assertEqual(said.count(": error: "), 100000)
        self.assertIn("7 more findings", said)


if __name__ == "__main__":
    unittest.main()

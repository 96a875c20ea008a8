"""tdfc check --sources."""

import unittest
from typing import Any

from findings import CheckCase, cap_memory, event, tdf

MODULE = tdf(
    event("Trc_M_one", "%d"),
    event("Trc_M_name", "%.*s", "Test"),
    event("Trc_M_old", "", "Obsolete"),
    'TraceAssert=Trc_M_less NoEnv Assert="P1 < P2"',
)

FINE = [
    "Trc_M_name(thr, 3, s); Trc_M_less(a, b); if (TrcEnabled_Trc_M_name) {}",
    "Trc_M_one(f(a, (b, c))); Trc_M_one(','); Trc_M_one('\\''); Trc_M_one(\"\\\",)\");",
    "Trc_M_one(/* a, b) */ 1 // c, d)\n);",
    "Trc_M_one(R\"x(a, )\" b)x\"); Trc_M_one(1'000); Trc_M_one(L',');",
    '"Trc_M_x()"; /* Trc_M_x() */ // \\\nTrc_M_x()',
    "Trc_M_\\\none \\\r\n (1);",
    "#error don't call Trc_M_x()\nTrc_M_one(1);",
    "Trc_M_one(a == b || a <= b || a != -b || a >= b || - -a); Trc_M_one((S){.a = 1}.a);",
    "Trc_M_one([=] { int i = 0; return i; }());",
    "Trc_M_name(thr,\n#if A\n1, a\n#elif B\n2, b\n#else\n3, c\n#endif\n);",
    "Trc_M_name(thr,\n#if A\n1,\n#elif B\n2,\n#endif\ns);",
    "Trc_M_name(thr,\n#if A\n1,\n#else\n#error unsupported\n#endif\ns);",
    "Trc_M_name(thr,\n#if A\n1,\n#endif\n#if !A\n2,\n#endif\ns);",
    "#if A\nTrc_M_one(\n#else\nTrc_M_less(1,\n#endif\n2);",
    "#define LOG(...) Trc_M_name(__VA_ARGS__)\n#define GNU(rest...) Trc_M_name(thr, rest)",
    "Trc_M_both(1, 2);\n#define Trc_M_both(a, b) Trc_M_one(a); Trc_M_one(b)",
    "#define Trc_M_old()\nTrc_M_old();",
    "#ifdef Trc_M_new\nTrc_M_new();\n#endif",
    "void Trc_M_dump(int); Trc_M_dump(1);",
    "static UDATA\nTrc_M_dump(int i)\n{\n}\nTrc_M_dump(1);",
    "const char *Trc_M_text(void); void (*Trc_M_hook)(int); Trc_M_hook(Trc_M_text());",
    "table->Trc_M_x(); Trc_Other_module(1); Assert_Other_true(1);",
    "Trc_M_one(1",
]

# Source, findings, and words of the first message.
FAULTY = [
    ("Trc_M_one();", "argument-count 1", "takes 1 argument, but is given 0"),
    ("/*/ a NUL: \0 */ Trc_M_one();", "argument-count 1", ""),
    ("Trc_M_one(thr, 1);", "argument-count 1", "takes no thread"),
    ("Trc_M_name(3, s);", "argument-count 1", "or NoEnv"),
    ("Trc_M_less(a);", "argument-count 1", "takes 2"),
    ("Trc_M_one(max<a, b>());", "argument-count 1", "given 2"),
    ("\r\rTrc_M_one(1,);", "argument-count 3", "given 2"),
    ("#if 0\nTrc_M_one();\n#endif", "argument-count 2", ""),
    ("Trc_M_one(1\n#if A\n, 2\n#endif\n);", "argument-count 1", "given 2"),
    ("Trc_M_less(1\n#if A\n, 2\n#endif\n);", "argument-count 1", "given 1"),
    ("Trc_M_one(\n#if A\n1\n#elif B\n1, 2\n#endif\n);", "argument-count 1", "given 2"),
    ("#define LOG(a) \\\n Trc_M_one(a, a)", "argument-count 2", ""),
    ("Trc_M_oen(1);", "undefined-tracepoint 1", "did you mean 'Trc_M_one'"),
    ("Trc_N_one(1);", "undefined-tracepoint 1", "did you mean 'Trc_M_one'"),
    ("else Assert_M_whatever(1);", "undefined-tracepoint 1", "define it"),
    ("if (TrcEnabled_Trc_M_one) {}", "undefined-tracepoint 1", "add Test"),
    ("\ufeffTrc_M_old(thr);", "obsolete-tracepoint 1", ""),
    ("Trc_M_one(a[--i]);\nTrc_M_one(a = 1);", "side-effect 1, side-effect 2", "'--'"),
    ("Trc_M_less(\nf(a <<= 1), 2);", "side-effect 2", "'<<='"),
]

# Source, and which of Trc_M_door, Trc_M_door_open and Trc_M_door_Exit it leaves unused.
USES = [
    ('/* Trc_M_door() */ "Trc_M_door_open"\n#ifdef Trc_M_door_Exit\n#endif', [2, 3, 4]),
    ("#define ALIAS Trc_M_door\nAPPLY(Trc_M_door_open, 1);", [4]),
    ("#define DOOR(x) Trc_M_door_##x()", [2]),
    ("#define OPEN(x) Trc_##x##_open()", [2, 4]),
    ("#define LEAVE(x) x##_Exit()\nLEAVE(Trc_M_door);", [3]),
    ("#define JOIN(a, b) a##b\nJOIN(Trc_M_door_, open)();", [2]),
]


class Calls(CheckCase):
    def scan(self, source: str, *more: str) -> list[Any]:
        self.write("m.tdf", MODULE)
        self.write("src/use.cpp", source.encode())
        options = ["--sources=src", "-Wno-unused-tracepoint", *more]
        return self.check(*options, "m.tdf", preexec_fn=cap_memory)

    def test_no_false_alarm(self) -> None:
        for source in FINE:
            with self.subTest(source):
                self.assertEqual(self.scan(source), [])

    def test_faulty_calls(self) -> None:
        for source, wanted, words in FAULTY:
            with self.subTest(source):
                self.assert_finds(self.scan(source), wanted, words)

    def test_unused(self) -> None:
        self.write("m.tdf", tdf(*(event(f"Trc_M_door{end}") for end in ("", "_open", "_Exit"))))
        for source, lines in USES:
            with self.subTest(source):
                self.write("use.c", source)
                wanted = [f"unused-tracepoint {line}" for line in lines]
                self.assertEqual(self.places("--sources=use.c", "m.tdf"), wanted)

    def test_note_shows_the_specifier_without_an_argument(self) -> None:
        (note,) = self.scan("Trc_M_name(thr, 3);")[0]["notes"]
        self.assertEqual(list(note.values()), ["m.tdf", 3, 38, "no argument is left for '%.*s'"])

    def test_a_call_may_fit_either_module(self) -> None:
        self.write("n.tdf", tdf(event("Trc_M_one", "%d %d"), module="n"))
        found = self.scan("Trc_M_one(1);\nTrc_M_one(1, 2);\nTrc_M_one();", "n.tdf")
        self.assert_finds(found, "shared-name 2, argument-count 3")

    def test_which_files_are_read(self) -> None:
        for name in ("a.c", "b/b.H", "c.tcc", "notes.txt", ".git/d.c"):
            self.write(f"src/{name}", "Trc_M_one();")
        self.write("src/wide.c", "Trc_M_one();".encode("utf-16"))
        found = self.scan("", "--sources=src/a.c")
        self.assertEqual([f["file"][4:] for f in found], ["a.c", "b/b.H", "c.tcc", "wide.c"])
        self.assertEqual(found[-1]["check"], "not-utf8")
        self.tdfc("check", "--sources=absent", "m.tdf", status=2)

    def test_generated_files_are_no_use(self) -> None:
        self.write("m.tdf", tdf(event("Trc_M_one")))
        self.tdfc("compile", "m.tdf")
        self.assertEqual(self.places("--sources=.", "."), ["unused-tracepoint 2"])

    def test_many_unclosed_calls_and_conditionals(self) -> None:
        for piece in ("Trc_M_one(", "Trc_M_one(\n#if A\n"):
            self.assert_finds(self.scan("Trc_M_one();" + piece * 3000), "argument-count 1")


if __name__ == "__main__":
    unittest.main()

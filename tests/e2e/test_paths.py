"""The checks that follow paths through a function, and those of pairs and calls beside them."""

import random
import re
import unittest

from findings import CheckCase, cap_memory, event, tdf

MODULE = tdf(
    'TraceEntry=Trc_M_f_Entry NoEnv Test Template=""',
    'TraceExit=Trc_M_f_Exit NoEnv Test Template=""',
    'TraceEntry=Trc_M_g_Entry NoEnv Template=""',
    'TraceExit=Trc_M_g_Exit NoEnv Template=""',
    'TraceEvent=Trc_M_f_ExitEarly NoEnv Template=""',
    'TraceEntry=Trc_M_f_Exit2 NoEnv Template=""',
    'TraceEntry=Trc_M_job_Entry NoEnv Args=id:key Template="%d"',
    'TraceExit=Trc_M_job_Exit NoEnv Args=id:key Template="%d"',
    'TraceAssert=Assert_M_true NoEnv Assert="(P1)"',
    'TraceAssert=Assert_M_false NoEnv Assert="!(P1)"',
    'TraceAssert=Assert_M_bad NoEnv Assert="(0 /* no */)"',
    event("Trc_M_one", "%d"),
)
QUIET = ("-Wno-unused-tracepoint", "-Wno-kind-mismatch")
WORDS = {"IN": "Trc_M_f_Entry();", "OUT": "Trc_M_f_Exit();"}

# Bodies, in which @ marks a missing exit and ^ a repeated entry.
BRANCHES = [
    "IN if (a) @return; OUT",
    "IN if (a) { OUT return; } @",
    "IN if (a) { OUT return 1; } else if (b) { OUT return 2; }",
    "if (a) return; IN if (b) OUT else OUT",
    "IN if (a) return; work();",
    "IN work(); ^IN",
    "if (a) IN else IN OUT",
    "IN switch (k) { case 1: a(); case 2: OUT break; default: OUT }",
    "IN switch (k) { case 1: OUT break; case 2: break; default: OUT } @",
    "IN switch (k) { case A::B: OUT return; } @",
    "IN if (a) goto fail; OUT return; fail: @return;",
    "again: ^IN if (a()) goto again; OUT",
    "IN try { work(); OUT } catch (E &e) { @return; }",
    "IN try { if (a) throw 1; OUT } catch (...) { OUT }",
    "IN if (a) throw E(); OUT",
    "IN if (a) [[unlikely]] { @return; } OUT",
    "IN LOCKED(m) { if (a) @return; } OUT",
    "IN NO_SEMICOLON(m) if (a) @return; OUT",
]
LOOPS = [
    "while (more()) { IN work(); OUT }",
    "while (more()) { ^IN if (a()) continue; OUT } abort();",
    "while (more()) IN",
    "for (i = 0; i < n; i++) { IN if (a) break; OUT } @",
    "IN while (1) { if (a()) { OUT return; } }",
    "IN for (;;) { if (a()) { OUT break; } }",
    "IN for (auto x : xs) { OUT return; } @",
    "do { IN } while (0); OUT",
    "IN do { if (a) break; OUT } while (0); @",
    "IN done = 0; while (!done) { if (a()) { OUT done = 1; } }",
    "first = true; while (more()) { if (first) IN first = false; } OUT",
]
CONDITIONS = [
    "if (a) IN work(); if (a) OUT",
    "if (a) IN a = work(); if (a) OUT @",
    "if (a) IN work(&a); if (a) OUT @",
    "if (p->q != NULL) IN if (!p->q) return; OUT",
    "if (a && b) IN if (!b || !a) return; OUT",
    "IN if (n < 0) OUT if (0 <= n) OUT",
    "IN if (TRUE == a) OUT if (FALSE == a) OUT",
    "if (k == ONE) IN if (k == TWO) IN switch (k) { case ONE: case TWO: OUT }",
    "IN rc = 0; if (a) { rc = -1; OUT } if (rc >= 0) OUT",
    "IN if ((rc = work()) != 0) OUT if (!rc) OUT",
    "IN if (TrcEnabled_Trc_M_f_Exit) OUT",
]
DEAD_ENDS = [
    f"IN if (a) {{ {call}; return; }} OUT"
    for call in ("abort()", "std::exit(1)", "siglongjmp(b, 1)", "Assert_M_true(0)",
                 "Assert_M_bad()", "Assert_M_false(true)", "Assert_M_true(!a)",
                 'assert(0 && "no")', "UNREACHABLE")
] + ["IN if (a) { Assert_M_true(b); Assert_M_false(0); @return; } OUT"]  # fmt: skip
DIRECTIVES = [
    "\n#if A\nIN\n#elif B\nIN\n#else\nIN\n#endif\nOUT",
    "\n#ifdef A\nIN\n#endif\n#if !defined(A)\nreturn;\n#endif\nOUT",
    "\n#ifndef A\nIN\n#endif\n#if defined A\nIN\n#endif\nOUT",
    "\n#ifdef _WIN32\nIN\n#endif\n#ifdef __linux__\nIN\n#endif\nOUT",
    "IN\n#if 0\nreturn;\n#endif\nOUT",
    "IN\n#if 0\nOUT\n#elif A\n@return;\n#endif\nOUT",
    "IN\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n@return; } OUT",
    "IN\n#if A\nif (a) OUT else\n#endif\nOUT",
    "IN\n#if A\nOUT\n#else\n#error no\n#endif\n",
    "".join(f"\n#if A{i}\nf();\n#endif\n" for i in range(40)) + "IN\n#if B\n@return;\n#endif\nOUT",
]
NESTED = [
    "IN auto f = [&](int a) -> int { return a; }; sort(v, [] { return 1; }); OUT",
    "IN struct L { int m() const { return 1; } } l; if (a[1]) @return; OUT",
    "run([=]() mutable { IN if (a) @return; OUT });",
    "struct L : B { L() : x{1} { IN if (a) @return; OUT } };",
]
NAMES = [
    "IN if (a) { Trc_M_g_Exit(); return; } OUT",
    "IN if (a) @return; Trc_M_g_Exit();",
    "IN Trc_M_g_Entry(); Trc_M_g_Exit(); if (a) @return; OUT",
    "IN if (a) { Trc_M_f_ExitEarly(); return; } OUT",
    "IN if (a) { Trc_M_f_Exit2(); return; } OUT",
    "Trc_M_job_Entry(1); if (a) Trc_M_job_Exit(1);",
]
NOT_FOLLOWED = [
    "IN if (a) return; goto *p; OUT",
    "IN if (a) return; x = ({ f(); }); OUT",
    "IN if (a) return;\n#if A\n{\n#endif\n#if B\n}\n#endif\nOUT",
    "\n#define check(x) if (x) goto out\nIN if (a) return; check(b); out: OUT",
    "\n#define done(n) Trc_M_##n##_Exit()\nIN if (a) { done(f); return; } OUT",
    "IN if (a) { TRACE_AND_LEAVE(1); return; } OUT",
    "IN if (a) { finish(); return; } OUT } void finish() { OUT",
]


def expand(body: str) -> str:
    return re.sub(r"\b(IN|OUT)\b", lambda word: WORDS[word[0]], f"void f() {{ {body}}}\n")


class Paths(CheckCase):
    def found_in(self, source: str, *flags: str) -> list[tuple[str, int, int]]:
        self.write("m.tdf", MODULE)
        self.write("use.cpp", source)
        found = self.check(*QUIET, *flags, "--sources=use.cpp", "m.tdf", preexec_fn=cap_memory)
        return [(f["check"], f["line"], f["column"]) for f in found]

    def assert_marks(self, bodies: list[str], *flags: str) -> None:
        checks = {"@": "missing-exit", "^": "repeated-entry", "`": "call-in-argument"}
        for body in bodies:
            source = expand(body)
            wanted = [
                (checks[mark[0]], number, mark.start() + 1 - earlier)
                for number, line in enumerate(source.split("\n"), 1)
                for earlier, mark in enumerate(re.finditer("[@^`]", line))
            ]
            with self.subTest(body):
                self.assertEqual(self.found_in(re.sub("[@^`]", "", source), *flags), wanted)

    def test_control_flow(self) -> None:
        self.assert_marks(BRANCHES + LOOPS + DEAD_ENDS + NESTED)

    def test_conditions_agree(self) -> None:
        self.assert_marks(CONDITIONS + DIRECTIVES)

    def test_pairs_by_name(self) -> None:
        self.assert_marks(NAMES)

    def test_quiet_where_it_cannot_follow(self) -> None:
        self.assert_marks(NOT_FOLLOWED)

    def test_a_definition_in_the_old_style(self) -> None:
        self.write("m.tdf", MODULE)
        self.write("old.c", "f(a) int a; { Trc_M_f_Entry();\nif (a) return;\nTrc_M_f_Exit(); }")
        self.assert_finds(self.check(*QUIET, "--sources=old.c", "m.tdf"), "missing-exit 2")

    def test_baseline_outlasts_moved_lines(self) -> None:
        source = expand("IN\nif (a) return; OUT")
        self.assertEqual(self.found_in(source), [("missing-exit", 2, 8)])
        self.tdfc("check", *QUIET, "--sources=use.cpp", "--write-baseline=accepted", "m.tdf")
        self.assertEqual(self.found_in("\n\n" + source, "--baseline=accepted"), [])

    def test_large_functions(self) -> None:
        tests = "".join(f"if (a{i % 60}) x{i}();\n" for i in range(20000))
        self.assertEqual(self.found_in(expand(f"IN {tests} OUT")), [])
        chain = "if (a) x(); else " * 20000
        self.assertEqual(len(self.found_in(expand(f"IN {chain} return; OUT"))), 1)
        for deep in ("if (a) " * 100000, "{" * 100000, f"if ({'!' * 100000}a)", "[]{" * 100000):
            self.assertEqual(self.found_in(expand(f"IN {deep} x(); OUT")), [])

    def test_agrees_with_running_the_code(self) -> None:
        """The conditions are flags, so running a function with every setting takes every path."""
        chance = random.Random(1)

        def statements(depth: int) -> str:
            return "".join(statement(depth) for _ in range(chance.randint(1, 3)))

        def statement(depth: int) -> str:
            if depth == 0 or chance.random() < 0.3:
                return chance.choice(["OUT ", "OUT ", "\nreturn;\n", "a = 0; ", "b = 1; "])
            test = chance.choice(["a", "!b", "c == 0", "a && c", "b || !c"])
            return chance.choice(
                ["if ({}) {{ {} }} else {{ {} }}", "do {{ {1} if ({0}) break; {2} }} while (0);"]
            ).format(test, statements(depth - 1), statements(depth - 1))

        bodies = [f"IN {statements(2)} OUT" for _ in range(200)]
        source = "".join(
            expand(body).replace("f()", f"f{i}(int a, int b, int c)", 1)
            for i, body in enumerate(bodies)
        )
        found = {line for _, line, _ in self.found_in(source)}
        calls = "".join(f"f{i}(n & 1, n & 2, n & 4);" for i in range(len(bodies)))
        self.write(
            "run.c",
            "#include <stdio.h>\nint in;\n#define Trc_M_f_Entry() in = 1\n"
            "#define Trc_M_f_Exit() in = 0\n"
            '#define return if (!in || printf("%d ", __LINE__)) return\n#include "use.cpp"\n'
            f"int main(void) {{ for (int n = 0; n < 8; n++) {{ {calls} }} }}\n",
        )
        self.run_program("cc", "-w", "-o", "run", "run.c")
        self.assertEqual(found, set(map(int, self.run_program("./run").stdout.split())))
        self.assertGreater(len(found), 50)

    def test_call_in_argument(self) -> None:
        bodies = [
            "Assert_M_true(`pop(q) > 0); Trc_M_one(strlen(q->`take())); Trc_M_one(i.`getNext());",
            "Trc_M_one(sizeof(f(x)) + int(x) + size_t(x) + static_cast<T>(x) + MAX(a, b));",
            "Trc_M_one(sizeof(x) + `f(x)); Trc_M_one((int)(x) + p->getSize() + is_open(p));",
            "if (TrcEnabled_Trc_M_f_Exit) { x(); Trc_M_one(f()); } Trc_M_one(`f());",
            "if (a && TrcEnabled_Trc_M_f_Exit) Trc_M_one(f()); else Trc_M_one(`f());",
            "if (!TrcEnabled_Trc_M_f_Exit) Trc_M_one(`f());",
        ]
        self.assert_marks(bodies, "-Wcall-in-argument")
        self.assert_marks(["Trc_M_one(f());"], "-Werror")
        self.assert_marks(["Trc_M_one(`f());"], "-Werror=call-in-argument")

    def test_split_pair(self) -> None:
        for entries, exit_groups, wanted in [
            (["disk"], "Group=net", "split-pair 3"),
            (["disk,net"], "Group=disk", "split-pair 3"),
            (["disk"], "", "split-pair 3"),
            (["disk"], "Group=net,DISK", ""),
            (["disk"], "Obsolete", ""),
            (["disk", "net"], "Group=net", ""),
            (["disk,all_io", "net,all_io"], "Group=net", "split-pair 4"),
        ]:
            lines = [f'TraceEntry=a_Entry{i} Group={g} Template=""' for i, g in enumerate(entries)]
            self.write("m.tdf", tdf(*lines, f'TraceExit=a_Exit {exit_groups} Template=""'))
            with self.subTest(entries=entries, exit=exit_groups):
                self.assert_finds(self.check("-Wno-group-typo", "m.tdf"), wanted)


if __name__ == "__main__":
    unittest.main()

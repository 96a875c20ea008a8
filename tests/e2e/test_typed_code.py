"""The code that is generated for the typed language: constants, blobs, spans and C++."""

import itertools
import re
import unittest

from recording import PROGRAMS, RECORDING, RecordingCase, messages, tracepoints
from support import BUILD_FLAGS, CXX, DATA, RUNTIME_INCLUDE, RUNTIME_LIBRARY, STRICT, Case, needs

COMPILERS = [[c, f"-x{x}"] for c, x in itertools.product(("gcc", "clang"), ("c", "c++"))]


class Records(RecordingCase):
    def build(self):
        self.tdfc("compile", PROGRAMS / "typed.tdf")
        self.build_native("-D_GNU_SOURCE", "-g", PROGRAMS / "typed.c", "ut_typed.c")

    def test_lengths_and_blobs(self):
        self.probe("bytes")
        self.assertEqual(messages(self.decode()), [
            "name abc ab", "(null) whole x", " not one byte ",
            "4100ff42", "0007", "", "", "01" + "00" * 1023 + "[...]",
        ])  # fmt: skip

    def test_a_span_is_one_record_with_its_duration(self):
        self.assertEqual(self.probe("spans").stdout, "1 1\n")
        request, visit = tracepoints(self.decode())
        self.assertEqual((request["message"], visit["message"]), ("request 1", "visit home"))
        self.assertGreater(request["duration_ns"], 19e6)
        self.assertGreaterEqual(visit["duration_ns"], request["duration_ns"])
        self.assertEqual(visit["stack"][0]["function"], "spans")

    def test_thresholds(self):
        self.assertEqual(self.probe("spans", TDF_TRACE="typed@10ms").stdout, "1 1\n")
        self.assertEqual(len(messages(self.decode())), 2)
        self.assertEqual(self.probe("spans", TDF_TRACE="typed{Span}@3600s").stdout, "0 1\n")
        self.assertEqual(messages(self.decode()), [])

    def test_a_span_that_is_off_reads_no_clock(self):
        self.assertEqual(self.probe("spans", TDF_TRACE="typed.0").stdout, "0 0\n")

    def test_a_span_that_began_while_off_is_not_recorded(self):
        self.probe("late", TDF_TRACE="typed.0")
        self.assertEqual(messages(self.decode()), ["request 2"])

    @needs(CXX[0], "clang++")
    def test_strings_and_scopes_of_cpp(self):
        for compiler, flags in ((CXX, BUILD_FLAGS), (CXX, [*BUILD_FLAGS, "-DTDF_NO_TYPE_CHECKS"])):
            command = [*compiler, *flags, *STRICT, "-std=c++17", "-I.", RUNTIME_INCLUDE]
            sources = [PROGRAMS / "typed.cpp", "-xc++", "ut_typed.c", "-xnone"]
            self.run_program(*command, *sources, *RUNTIME_LIBRARY, "-o", "cpp")
            self.assertEqual(self.run_program("./cpp", env=RECORDING).stdout, "0\n")
            self.assertEqual(messages(self.decode()), [
                "n" * 40 + " a view a ", " a view te", "010002",
                "visit inner visit", "request 11", "visit inner visit", "request 12",
            ])  # fmt: skip
        check = ["-std=c++17", "-fsyntax-only", "-I.", PROGRAMS / "typed.cpp"]
        self.run_program("clang++", *STRICT, "-DTDF_DISABLE_TRACING", *check)
        self.run_program("clang++", *STRICT, RUNTIME_INCLUDE, *check)


@needs("gcc", "g++", "clang")
class Compilation(Case):
    def setUp(self):
        super().setUp()
        self.tdfc("compile", PROGRAMS / "typed.tdf")

    def compile(self, compiler, text, *flags, status=0):
        self.write("use.c", '#include "ut_typed.h"\n' + text + "\n")
        command = [*compiler, *STRICT, *flags, RUNTIME_INCLUDE, "-fsyntax-only", "use.c"]
        return self.run_program(*command, status=status).stderr

    def test_constants_against_the_program_s_own(self):
        own = """
            enum Conn { CONN_IDLE, CONN_BUSY, CONN_GONE = %d };
            enum { may_read = 1, may_write = 2, may_top = -2147483647 - 1 };
            #define FAR_LOW (-5000000000LL)
            #define FAR_HIGH 5000000000LL
            UT_TYPED_MATCH_UPPER(State, CONN_);
            UT_TYPED_MATCH(Mode, may_);
            UT_TYPED_MATCH_UPPER(Far, FAR_);
        """
        for compiler in COMPILERS:
            self.compile(compiler, own % 9)
            said = self.compile(compiler, own % 2, status=1)
            self.assertEqual(said.count("error:"), 1, said)
            self.assertIn("CONN_GONE differs from typed_State_gone", said)
        scoped = "enum class S : char { idle, busy, gone = %d };\nUT_TYPED_MATCH_SCOPED(State, S);"
        self.compile(["g++", "-xc++"], scoped % 9)
        self.assertIn("S::gone differs", self.compile(["g++", "-xc++"], scoped % 8, status=1))

    def test_a_misspelt_type_is_named(self):
        uses = ("UT_TYPED_MATCH(Stat, x);", "void use(void) { UT_TYPED_MATCH_UPPER(Stat, X); }")
        for compiler, use in itertools.product(COMPILERS, uses):
            said = self.compile(compiler, use, status=1)
            self.assertEqual(said.count("error:"), 1, said)
            self.assertRegex(said, "error: .*module typed has no enum or flags named Stat")

    def test_a_call_without_its_span_gives_one_error(self):
        spans = 'TraceSpan=Trc_one Template="%d"\nTraceSpan=Trc_none Template=""\n'
        self.write("typed.tdf", "Executable=typed\nDefaults NoEnv\n" + spans)
        self.tdfc("compile", "typed.tdf")
        calls = {
            "Trc_one(&span, 1)": "from Trc_one_begin() first, and by value; found (&span)",
            "Trc_one(1, span)": "from Trc_one_begin() first, and by value; found (1)",
            "Trc_none()": "from Trc_none_begin() first",
            "Trc_one(span, span)": "argument 1 (span) does not fit %d",
            "Trc_one(1)": "argument",
        }
        sound = "Trc_none((&span)[0]); Trc_one(Trc_one_begin(), 1); }"
        use = "void use(const TdfrtSpan span) {\n" + "".join(f"{c};\n" for c in calls) + sound
        for compiler in COMPILERS:
            said = self.compile(compiler, use, status=1)
            errors = sorted(re.findall(r"(?m)^(\S+?):(\d+):\d+: error: (.*)", said))
            self.assertEqual([e[:2] for e in errors], [("use.c", str(n)) for n in range(3, 8)])
            for (_, _, error), expected in zip(errors, calls.values()):
                self.assertIn(expected, error)

    def test_constants_for_omr_in_c89(self):
        self.write("typed.tdf", "Executable=typed\nEnum=State Values=idle,gone:9\n")
        self.tdfc("compile", "--target=omr", "typed.tdf")
        own = "enum { idle, gone = %d };\nUT_TYPED_MATCH(State, );"
        flags = ["-std=gnu89", "-Wno-pedantic", f"-I{DATA}/omr"]
        self.compile(["gcc"], own % 9, *flags)
        self.compile(["gcc"], own % 8, *flags, status=1)

    def test_a_scope_where_it_cannot_work(self):
        use = "void use(int x) { if (x) Trc_request_scope(x); }"
        self.assertIn("needs C++11", self.compile(["gcc"], use, status=1))
        self.assertIn("needs_braces", self.compile(["g++", "-xc++"], use, status=1))

    def test_one_wrong_call_gives_one_short_error(self):
        calls = {
            "Trc_mixed(name, 1, 1.0, 2)": "Trc_mixed: argument 1 (name) does not fit %hd",
            "Trc_mixed(1, pair, name, 1.5)": "Trc_mixed: argument 2 (pair) does not fit %llu",
            "Trc_text(pair, 1, name, name)": "Trc_text: argument 1 (pair) does not fit %s",
            "Trc_packet(name, 4)": "argument 1 (name) does not fit the * of %.*s",
            "Trc_mixed(1)": "argument",
            "Trc_bare(1)": "argument",
        }
        start = "struct Pair { int a, b; };\nvoid use(struct Pair pair, const char *name) {\n"
        body = "".join(f"{call};\n" for call in calls) + "(void)pair; }"
        for compiler in COMPILERS:
            said = self.compile(compiler, start + body, status=1)
            errors = sorted(re.findall(r"(?m)^(\S+?):(\d+):\d+: error: (.*)", said))
            self.assertEqual([e[:2] for e in errors], [("use.c", str(n)) for n in range(4, 10)])
            for (_, _, error), expected in zip(errors, calls.values()):
                self.assertIn(expected, error)
            most = 7 if compiler[0] == "gcc" else 11
            self.assertLess(said.count("\n"), most * len(calls), said)


if __name__ == "__main__":
    unittest.main()

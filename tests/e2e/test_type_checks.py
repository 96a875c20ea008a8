"""The checks of argument types that generated headers leave to the C or C++ compiler."""

import itertools
import re
import unittest

from findings import CheckCase, event, tdf
from support import CC, DATA, RUNTIME_INCLUDE, STRICT, needs

SPECIFIERS = {"d": "%d", "c": "%c", "ll": "%llu", "z": "%zx", "p": "%p", "s": "%s", "f": "%f"}
PRELUDE = """#include "ut_m.h"
enum Plain { PLAIN };
struct Bits { unsigned narrow : 3; uint64_t few : 8, many : 40; };
extern struct Bits bits, *record;
extern char text[4];
extern const volatile char *shared;
extern int numbers[4];
extern enum Plain plain;
#ifdef __cplusplus
enum class Scoped { A };
enum class Wide : uint64_t { A };
#endif
void use(void);
void use(void) {
"""
CLASSES = {
    "int32": ["1", "1u", "'c'", "(short)1", "(uint8_t)1", "1 < 2", "PLAIN", "plain", "bits.narrow",
              "bits.few", "Scoped::A"],
    "int64": ["(int64_t)1", "1ull", "bits.many", "Wide::A"],
    "intptr": ["sizeof(int)", "(intptr_t)1"],
    "real": ["1.0", "1.0f"],
    "long double": ["1.0L"],
    "bytes": ['"text"', "text", "shared", "(const uint8_t *)text", "(void *)text", "nullptr"],
    "null": ["NULL"],
    "pointer": ["record", "numbers", "&shared", "use"],
}  # fmt: skip


def accepts(name: str, kind: str, bits: int, native: bool, cxx: bool) -> bool:
    word = f"int{bits}"
    # In C++, NULL is also an integer of a pointer's size.
    kinds = {kind} | ({word} if kind == "intptr" or (kind == "null" and cxx) else set())
    narrower = {"int32"} if native else set()
    return bool(kinds & {
        "d": {"int32"},
        "c": {"int32"},
        "ll": {"int64"} | narrower,
        "z": {word} | narrower,
        "p": {"pointer", "bytes", "null", word},
        "s": {"bytes", "null"},
        "f": {"real"},
    }[name])  # fmt: skip


class TypeChecks(CheckCase):
    def compile(self, calls: list[str], *command: str, status: int) -> str:
        self.write("use.c", PRELUDE + "".join(f"{call};\n" for call in calls) + "}\n")
        flags = ["-ffreestanding", "-fsyntax-only", f"-I{DATA}/omr"]
        return self.run_program(*command, *flags, "use.c", status=status).stderr

    def try_table(self, compiler: str, cxx: bool, bits: int, native: bool, *flags: str) -> None:
        command = [compiler, *(["-xc++", "-std=c++11"] if cxx else ["-std=c11"]), *flags]
        command += ["-ferror-limit=0"] if compiler == "clang" else []
        calls: dict[bool, list[str]] = {True: [], False: []}
        for name, (kind, values) in itertools.product(SPECIFIERS, CLASSES.items()):
            for value in values:
                if cxx or not re.search("::|nullptr", value):
                    calls[accepts(name, kind, bits, native, cxx)].append(f"Trc_{name}({value})")
        self.compile(calls[True], *command, *STRICT, status=0)
        said = (
            self.compile(calls[False], *command, status=1).replace('\\"', '"').replace("\\'", "'")
        )
        refused = re.findall(r"(?m)error: .*(Trc_\w+): argument 1 \((.*)\) does not fit", said)
        self.assertEqual([f"{name}({value})" for name, value in refused], calls[False])

    @needs("gcc", "g++", "clang", "i686-linux-gnu-g++", "x86_64-linux-gnu-g++")
    def test_tables(self) -> None:
        lines = [event(f"Trc_{n}", text, "NoEnv Overhead=1") for n, text in SPECIFIERS.items()]
        self.write("m.tdf", tdf(*lines))
        for native in (False, True):
            self.tdfc("compile", f"--target={'native' if native else 'omr'}", "m.tdf")
            for clang, cxx, bits in itertools.product((False, True), (False, True), (32, 64)):
                machine = "i686-linux-gnu" if bits == 32 else "x86_64-linux-gnu"
                flags = [f"--target={machine}"] if clang else []
                flags += [] if native else ["-DUT_CHECK_TYPES"]
                # Each compiler and language sees the macros both compiled in and compiled out.
                flags += ["-DUT_TRACE_OVERHEAD=0"] if bits == 32 else []
                with self.subTest(native=native, clang=clang, cxx=cxx, bits=bits):
                    self.try_table(
                        "clang" if clang else f"{machine}-gcc", cxx, bits, native, *flags
                    )

    def test_message_and_switches(self) -> None:
        self.write("m.tdf", tdf(event("Trc_a", "%s %.*s")))
        calls = ["Trc_a(text, 1.5, text)"]
        for target, on, off in (
            ("omr", "-DUT_CHECK_TYPES", "-O"),
            ("native", "-O", "-DTDF_NO_TYPE_CHECKS"),
        ):
            self.tdfc("compile", f"--target={target}", "m.tdf")
            self.compile(calls, *CC, off, status=0)
            said = self.compile(calls, *CC, on, status=1)
            self.assertIn("Trc_a: argument 2 (1.5) does not fit the * of %.*s", said)
            self.assertIn("use.c:15:", said)
            self.assertIn("C11", self.compile([], *CC, "-std=c99", "-DUT_CHECK_TYPES", status=1))

    @needs("g++", "clang++")
    def test_in_templates(self) -> None:
        self.write("m.tdf", tdf(event("Trc_a", "%zu %p %s")))
        self.write("use.cpp", """
            #include "ut_m.h"
            template <class T> struct Box {
                void show(T *item) { Trc_a(sizeof(T), this, item->name); }
            };
            struct Item { char name[4]; };
            template struct Box<Item>;
        """)  # fmt: skip
        self.tdfc("compile", "m.tdf")
        for compiler, standard in itertools.product(("g++", "clang++"), ("c++11", "c++20")):
            self.run_program(compiler, f"-std={standard}", *STRICT, "-fsyntax-only", "use.cpp")

    @needs("gcc", "g++", "clang")
    def test_values_that_only_a_function_can_hold(self) -> None:
        self.write("m.tdf", tdf(event("Trc_a", "%d %p")))
        self.write("use.c", """
            #include "ut_m.h"
            #define TWICE(n) __extension__({ int once = (n); once + once; })
            void use(int n);
            void use(int n)
            {
                Trc_a(TWICE(n), &n);
            #ifndef __cplusplus
                Trc_a((int){n}, &(int){n});
            #endif
            }
        """)  # fmt: skip
        flags = [*STRICT, "-Wvla", "-fsyntax-only", "-DUT_CHECK_TYPES", f"-I{DATA}/omr", RUNTIME_INCLUDE]
        for target in ("native", "omr"):
            self.tdfc("compile", f"--target={target}", "m.tdf")
            for compiler, language in itertools.product(("gcc", "clang"), ("-xc", "-xc++")):
                self.run_program(compiler, language, *flags, "use.c")

    @needs("g++", "clang++")
    def test_macros_with_commas(self) -> None:
        prelude = """
            #include "ut_m.h"
            template <class T, int> T make();
            #define INT make<int, 1>()
            #define TEXT make<char *, 1>()
            #define SPAN make<TdfrtSpan, 1>()
        """
        lines = [event("Trc_a", "%ld %s %.*s %.3s"), 'TraceSpan=Trc_s NoEnv Template="%d"']
        for target, count, right, wrong in (
            ("omr", 1, "Trc_a(1ll + INT, TEXT, INT, TEXT, TEXT)", "Trc_a(TEXT, TEXT, 1, TEXT, 0)"),
            ("native", 2, "Trc_a(INT, TEXT, INT, TEXT, TEXT)", "Trc_a(TEXT, TEXT, 1, TEXT, 0)"),
            ("native", 2, "Trc_s(SPAN, INT)", "Trc_s(SPAN, TEXT)"),
            ("native", 2, "Trc_s_scope(INT)", "Trc_s_scope(TEXT)"),
        ):
            self.write("m.tdf", tdf(*lines[:count]))
            self.tdfc("compile", f"--target={target}", "m.tdf")
            self.write("use.cpp", f"{prelude}void f() {{ {right}; }}\nvoid g() {{ {wrong}; }}\n")
            for compiler in ("g++", "clang++"):
                flags = ["-fsyntax-only", "-DUT_CHECK_TYPES", f"-I{DATA}/omr", RUNTIME_INCLUDE]
                said = self.run_program(compiler, *flags, "use.cpp", status=1).stderr
                (error,) = re.findall("error: .*", said)
                self.assertIn("argument 1 (TEXT) does not fit", error)

    def test_checks_add_no_code(self) -> None:
        self.write("m.tdf", tdf(event("Trc_a", "%d %s")))
        self.write("use.c", '#include "ut_m.h"\nvoid use(int *i) { Trc_a(++*i, "s"); }\n')
        self.tdfc("compile", "--target=omr", "m.tdf")
        command = [*CC, "-O2", "-S", "-o-", f"-I{DATA}/omr", "use.c"]
        plain = self.run_program(*command).stdout
        self.assertEqual(self.run_program(*command, "-DUT_CHECK_TYPES").stdout, plain)


if __name__ == "__main__":
    unittest.main()

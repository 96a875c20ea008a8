"""The code that tdfc generates for libtdfrt, and the choice of the catalog that fits its traces."""

import json
import random
import unittest

from support import CC, CXX, DATA, RUNTIME_INCLUDE, STRICT, Case, needs

RECORDING = {"TDF_TRACE": "all", "TDF_TRACE_FILE": "t.trace", "TDF_TRACE_SIZE": "2M"}

INTEGERS = {"hh": "int", "h": "int", "": "int", "l": "long", "ll": "long long", "j": "intmax_t"}
INTEGERS.update(z="size_t", t="ptrdiff_t")
REALS = ["0.0", "-0.0", "0.5", "2.5", "1e-7", "123456.789", "-1e300", "4.9e-324", "NAN", "INFINITY"]


def random_specifier(chance):
    """A specifier, and C expressions for its arguments."""
    arguments = []

    def amount(prefix, most):
        choice = chance.randrange(4)
        if choice == 0:
            arguments.append(str(chance.randint(-most, most)))
        return [prefix + "*", prefix + str(chance.randint(1, most)), "", ""][choice]

    conversion = chance.choice("diuoxXfeEgGaFcs")
    allowed = {"c": "-", "s": "-", "d": "-+ 0", "i": "-+ 0", "u": "-0"}.get(conversion, "-+ #0")
    text = "%" + "".join(flag for flag in allowed if chance.random() < 0.2) + amount("", 25)
    text += "" if conversion == "c" else amount(".", 20)
    if conversion in "diuoxX":
        length, c_type = chance.choice(list(INTEGERS.items()))
        value = f"({c_type}){chance.getrandbits(chance.choice([1, 7, 16, 32, 64]))}ULL"
    elif conversion in "cs":
        length, value = (
            "",
            "'q'" if conversion == "c" else '"' + "word " * chance.randrange(12) + '"',
        )
    else:
        length, value = chance.choice(["", "l", "L"]), chance.choice(
            [*REALS, repr(chance.uniform(-1e4, 1e4))]
        )
        value = (
            f"(long double){value} / {3 if 'e-3' not in value else 1}"
            if length == "L"
            else f"(double){value}"
        )
    return text + length + conversion, [*arguments, value]


class GeneratedCodeTest(Case):
    def test_random_definitions_decode_as_printf_prints(self):
        chance = random.Random(11)
        definitions, calls = ["Executable=m"], []
        for number in range(300):
            parts = [random_specifier(chance) for _ in range(chance.randrange(5))]
            template = "".join(
                chance.choice(["|", " 5%% ", '\\"', "\\\\", "\\t", "é"]) + text for text, _ in parts
            )
            arguments = "".join(f", {value}" for _, values in parts for value in values)
            definitions.append(f'TraceEvent=T{number} Template="{template}"')
            calls.append(f'T{number}(NULL{arguments}); printf("{template}\\n"{arguments});')
        self.write("m.tdf", "\n".join(definitions))
        headers = "".join(f"#include <{name}.h>\n" for name in ("math", "stdio", "ut_m"))
        self.write("main.c", headers + "int main(void) {\n" + "\n".join(calls) + "\n}\n")
        self.tdfc("compile", "m.tdf")
        printed = self.run_program(
            self.build_native("-O0", "-Wno-format", "main.c", "ut_m.c"), env=RECORDING
        ).stdout
        decoded = [entry["message"] for entry in self.tdfc_json("decode", "t.trace")[:-1]]
        self.assertEqual(decoded, printed.split("\n")[:-1])

    def test_the_widest_record_fits_its_block(self):
        self.write("m.tdf", 'Executable=m\nTraceEvent=T NoEnv Template="' + "%s," * 64 + '"')
        body = "static char s[2000]; memset(s, 'x', 1999); T(" + ", ".join(["s"] * 64) + ");"
        self.write(
            "main.c", f'#include <string.h>\n#include "ut_m.h"\nint main(void) {{ {body} }}\n'
        )
        self.tdfc("compile", "m.tdf")
        self.run_program(self.build_native("main.c", "ut_m.c"), env=RECORDING)
        self.assertEqual(
            self.tdfc_json("decode", "t.trace")[0]["message"], ("x" * 60 + "[...],") * 64
        )

    def write_shop(self):
        self.write(
            "shop.tdf",
            """
            Executable=shop
            TraceEvent=Trc_sale Test Args=thr,class Template="a secret sale of %d to %s"
            TraceEvent=Trc_detail Test Overhead=5 Template="detail %d"
            TraceAssert=Assert_costly NoEnv Overhead=5 Assert="P1"
            """,
        )
        self.write(
            "main.c",
            """
            #include "ut_shop.h"
            #include <stdio.h>
            static int evaluated;
            int main(void)
            {
                int thread = 0, only_traced = 7, only_asserted = 0;
                UT_MODULE_LOADED(NULL);
                if (TrcEnabled_Trc_detail)
                    puts("detail");
                if (!thread)
                    Trc_sale(thread, (evaluated = 1), "me");
                else
                    Trc_detail(thread, only_traced);
                Assert_costly(only_asserted);
                printf("%d %d\\n", evaluated, TrcEnabled_Trc_sale);
                return 0;
            }
            """,
        )
        self.tdfc("compile", "shop.tdf")

    def test_off_evaluates_nothing(self):
        self.write_shop()
        program = self.build_native("main.c", "ut_shop.c")
        self.assertEqual(self.run_program(program).stdout, "0 0\n")
        self.assertEqual(self.run_program(program, env=RECORDING).stdout, "1 1\n")
        self.assertEqual(self.tdfc_json("decode", "t.trace")[0]["args"], {"thr": 1, "class": "me"})

    def test_compiled_out_leaves_no_code(self):
        self.write_shop()
        for flag, wanted in [
            ("-DUT_TRACE_OVERHEAD=5", 5),
            ("-DUT_TRACE_OVERHEAD=1", 2),
            ("-DTDF_DISABLE_TRACING", 0),
        ]:
            self.run_program(*CC, *STRICT, "-O0", flag, "-c", "main.c")
            self.assertEqual(self.run_program("nm", "-u", "main.o").stdout.count("ut_shop"), wanted)
        self.run_program(*CC, *STRICT, "-DTDF_DISABLE_TRACING", "main.c", "ut_shop.c")
        self.assertEqual(self.run_program("./a.out", env=RECORDING).stdout, "0 0\n")

    def test_rewording_leaves_the_header(self):
        self.write_shop()
        before = {
            name: (self.dir / name).read_bytes()
            for name in ("ut_shop.h", "ut_shop.c", "ut_shop.dat")
        }
        self.write(
            "shop.tdf",
            (self.dir / "shop.tdf").read_text().replace("a secret sale of %d", "%5d sold"),
        )
        self.tdfc("compile", "shop.tdf")
        self.assertEqual(
            [name for name in before if (self.dir / name).read_bytes() != before[name]],
            ["ut_shop.c", "ut_shop.dat"],
        )

    @needs("clang", "clang++")
    def test_code_is_free_of_warnings(self):
        self.write_shop()
        self.write("empty.tdf", "Executable=empty")
        self.tdfc(
            "compile", "empty.tdf", DATA / "samples" / "sample.tdf", DATA / "samples" / "vm.xml"
        )
        sources = ["main.c", "ut_shop.c", "ut_empty.c", "ut_sample.c", "ut_vm.c"]
        flags = [
            *STRICT,
            "-Wshadow",
            "-Wconversion",
            "-Wundef",
            "-O2",
            "-fsyntax-only",
            RUNTIME_INCLUDE,
        ]
        for compiler in (CC, ["clang"]):
            for standard in ("c11", "c2x"):
                self.run_program(
                    *compiler, f"-std={standard}", *flags, "-Wmissing-prototypes", *sources
                )
        for compiler in (CXX, ["clang++"]):
            for standard in ("c++11", "c++20"):
                self.run_program(*compiler, "-x", "c++", f"-std={standard}", *flags, *sources)
                self.run_program(
                    *compiler,
                    "-x",
                    "c++",
                    f"-std={standard}",
                    *flags,
                    "-DTDF_DISABLE_TRACING",
                    *sources,
                )

    def test_events_may_be_named_like_the_times_of_their_class(self):
        self.write(
            "vm.xml",
            """
            <Metadata>
              <Event name="StartTime">
                <Field type="ulong" name="starttime" />
                <Field type="int" name="endtime" />
              </Event>
              <Event name="Other" />
            </Metadata>
            """,
        )
        self.write(
            "main.cpp",
            """
            #include "ut_vm.h"
            #include <tdfrt.h>
            int main()
            {
                ut_vm::EventStartTime event(UNTIMED);
                event.set_starttime(tdfrt_now());
                event.set_starttime_(1);
                event.set_endtime_(2);
                event.commit();
            }
            """,
        )
        self.tdfc("compile", "vm.xml")
        flags = [*STRICT, RUNTIME_INCLUDE, "main.cpp"]
        self.run_program(*CXX, *flags, "-DTDF_DISABLE_TRACING")
        self.run_program(*CXX, *flags, "-fno-exceptions", "-c")
        self.run_program(self.build_native("main.o", "ut_vm.c"), env=RECORDING)
        self.assertEqual(
            self.tdfc_json("decode", "t.trace")[0]["args"], {"starttime": 1, "endtime": 2}
        )


class FitTest(Case):
    RELEASE = ['A Template="a %d"', 'B Template="b %d"', 'C Template="c %s"']

    def setUp(self):
        super().setUp()
        self.release("built", self.RELEASE)
        self.write(
            "main.c", '#include "built/ut_m.h"\nint main(void) { A(0, 1); B(0, 2); C(0, "x"); }\n'
        )
        self.run_program(self.build_native("main.c", "built/ut_m.c"), env=RECORDING)

    def release(self, directory, lines):
        source = self.write(
            f"{directory}/m.in",
            "Executable=m\n" + "".join(f"TraceEvent={line}\n" for line in lines),
        )
        self.tdfc("compile", "--no-embed", "-o", directory, source)

    def decode(self, catalog, status=0):
        done = self.tdfc(
            "decode", "--format=json", f"--catalog={catalog}", "t.trace", status=status
        )
        return [json.loads(line)["message"] for line in done.stdout.splitlines()[:-1]], done.stderr

    def test_later_releases_fit(self):
        a, b, c = self.RELEASE
        for lines, first in [
            ([a, b, c, 'D Template="d"'], "a 1"),
            (['A Level=9 Template="reworded %#x"', b, c], "reworded 0x1"),
            (['A Obsolete Template="a %d"', b, c, 'A Template="new %s"'], "a 1"),
            (['A_old Obsolete Template="a %d"', b, c, 'A Template="new %s"'], "a 1"),
        ]:
            self.release("other", lines)
            self.assertEqual(self.decode("other")[0], [first, "b 2", "c x"])

    def test_a_renaming_is_accepted_with_a_warning(self):
        self.release("other", ['Z Template="a %d"', *self.RELEASE[1:]])
        messages, said = self.decode("other")
        self.assertEqual((messages[0], "taking that for a renaming" in said), ("a 1", True))

    def test_a_catalog_that_does_not_fit_prints_no_text(self):
        a, b, c = self.RELEASE
        for lines in (
            [b, a, c],
            [a, b],
            [a, 'B Template="b %lld"', c],
            ['N Template="n %d"', b, c, a],
        ):
            self.release("other", lines)
            messages, said = self.decode("other", status=1)
            self.assertEqual(
                messages[:2], ["[no catalog fits: 01 00 00 00]", "[no catalog fits: 02 00 00 00]"]
            )
            self.assertEqual(said.count("other/ut_m.dat is from another build"), 1)

    def test_the_nearest_release_is_picked_from_many(self):
        a, b, c = self.RELEASE
        self.release("all/1", [a, b])
        self.release("all/2", [b, a, c])
        self.release("all/3", ['A Template="later %d"', b, c, 'D Template="d"'])
        self.release("all/4", self.RELEASE)
        self.assertEqual(self.decode("all"), (["a 1", "b 2", "c x"], ""))
        summary = self.tdfc_json(
            "decode", "--summary", "t.trace", env={"TDF_CATALOG_PATH": "absent::all"}
        )[0]
        self.assertEqual(summary["modules"][0]["catalog"], "all/4/ut_m.dat")


if __name__ == "__main__":
    unittest.main()

"""Stack in a .tdf and stackTrace in XML: in definitions, in catalogs, and in the code for them."""

import unittest

from recording import PROGRAMS, RECORDING, messages, tracepoints
from support import (
    BUILD_FLAGS,
    CC,
    CXX,
    RUNTIME_INCLUDE,
    RUNTIME_LIBRARY,
    SANITIZED,
    STRICT,
    Case,
    needs,
)

SITES = PROGRAMS / "stack_sites.c"


class DefinitionTest(Case):
    def define(self, fields, name="m.tdf"):
        return self.write(name, f'Executable=m\nTraceEvent=A NoEnv {fields} Template="a %d"\n')

    def test_it_is_listed_from_the_catalog(self):
        self.tdfc("compile", "-Werror", self.define("Stack"))
        self.assertIn('A stack "a %d"', self.tdfc("list", "ut_m.dat").stdout)
        self.assertTrue(self.tdfc_json("list", "ut_m.dat")[0]["stack_trace"])

    def test_it_can_still_name_a_group(self):
        listed = self.tdfc_json("list", self.define("Group=heap, Stack"))[0]
        self.assertEqual((listed["groups"], "stack_trace" in listed), (["heap", "Stack"], False))

    def test_omr_ignores_it_with_a_warning(self):
        self.tdfc("compile", "--target=omr", "-o", "without", self.define(""))
        done = self.tdfc("compile", "--target=omr", "-o", "with", self.define("Stack"))
        self.assertRegex(done.stderr, r"warning: Stack has no effect with OMR.*\[ignored-field\]")
        for name in ("ut_m.h", "ut_m.c"):
            self.run_program("cmp", f"with/{name}", f"without/{name}")

    def test_an_assertion_needs_none(self):
        self.write("m.tdf", 'Executable=m\nTraceAssert=A NoEnv Stack Assert="P1"\n')
        self.assertIn("Stack has no effect on an assertion", self.tdfc("check", "m.tdf").stderr)

    def test_it_makes_no_difference_to_the_fit(self):
        self.write("main.c", '#include "ut_m.h"\nint main(void) { A(7); return 0; }\n')
        for built, other in (("Stack", ""), ("", "Stack")):
            self.tdfc("compile", "--no-embed", self.define(built))
            self.run_program(self.build_native("main.c", "ut_m.c"), env=RECORDING)
            (self.dir / "ut_m.dat").rename(self.dir / "released")
            self.tdfc("check", "-Werror", "--against=released", self.define(other))
            entries = self.tdfc_json("decode", "--catalog=m.tdf", "t.trace")
            self.assertEqual(messages(entries), ["a 7"])
            self.assertEqual("stack" in tracepoints(entries)[0], bool(built))
            (self.dir / "t.trace").unlink()


class CodeTest(Case):
    def build(self, *compiler):
        self.tdfc("compile", PROGRAMS / "stack_sites.tdf", PROGRAMS / "stack_events.xml")
        sources = SITES, "ut_sites.c", "ut_stack_events.c"
        flags = *STRICT, "-I.", RUNTIME_INCLUDE
        self.run_program(*compiler, *flags, *sources, *RUNTIME_LIBRARY, "-o", "program")

    def check_sites(self, *compiler):
        """Each record's first argument is its line, but an assertion's is its second."""
        self.build(*compiler, "-g")
        for branch in ([], ["other"]):
            settings = {**RECORDING, "TDF_TRACE_STRING": "3998"}
            self.run_program("./program", *branch, env=settings, status=-6)
            records = tracepoints(self.tdfc_json("decode", "t.trace"))
            (self.dir / "t.trace").unlink()
            self.assertEqual(len(records), 10 if "-xc++" in compiler else 7)
            self.assertNotIn("stack", records.pop(0))
            for record in records:
                line = list(record["args"].values())[record["kind"] == "assert"]
                first, second = record["stack"][:2]
                self.assertRegex(first["function"], r"^site_", record)
                self.assertEqual((first["file"], first["line"]), (str(SITES), line), record)
                self.assertEqual(second["function"], "main")

    def test_without_optimisation(self):
        self.check_sites(*CC, *BUILD_FLAGS, "-O0")

    def test_without_debug_information(self):
        """Then the decoder cannot tell the header's functions from the user's."""
        self.build(*CXX, *BUILD_FLAGS, "-O0", "-g0", "-xc++")
        self.run_program("./program", env=RECORDING, status=-6)
        records = tracepoints(self.tdfc_json("decode", "t.trace"))[1:]
        self.assertEqual([record["stack"][0]["function"][:5] for record in records], ["site_"] * 9)

    def test_with_link_time_optimisation(self):
        self.check_sites(*CC, *BUILD_FLAGS, "-O2", "-flto")

    def test_optimised_for_size(self):
        self.check_sites(*CC, *BUILD_FLAGS, "-Os")

    def test_in_cxx(self):
        self.check_sites(*CXX, *BUILD_FLAGS, "-O2", "-xc++")

    @needs("clang++")
    @unittest.skipIf(SANITIZED, "the sanitizers of two compilers do not mix")
    def test_with_clang(self):
        self.check_sites("clang++", "-O2", "-xc++")


if __name__ == "__main__":
    unittest.main()

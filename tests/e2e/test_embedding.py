"""Catalogs inside generated code, programs and traces, and which one the decoder takes."""

import struct
import unittest

from recording import RECORDING, messages
from support import CC, CXX, DATA, RUNTIME_INCLUDE, SANITIZED, STRICT, TDFC, Case, needs

MARK = b"tdfc-catalog-v1:"
MAIN = """
    #include "ut_m.h"
    int main(void) { Trc_m(7); return 0; }
"""
HOST = """
    #include <dlfcn.h>
    #include <string.h>
    int main(int argc, char **argv)
    {
        for (int i = 1; i < argc; i++) {
            void *plugin = dlopen(argv[i], RTLD_NOW);
            void *symbol = dlsym(plugin, "run");
            void (*run)(int);
            memcpy(&run, &symbol, sizeof run);
            run(i);
            dlclose(plugin);
        }
        return 0;
    }
"""
PLUGIN = """
    #include "ut_m.h"
    void run(int round) { Trc_m(round); }
"""


class EmbeddingCase(Case):
    def define(self, directory, template, *options, name="m"):
        """The source has a suffix that no search takes."""
        line = f'TraceEvent=Trc_{name} NoEnv Group=sales Template="{template}"'
        source = self.write(f"{directory}/{name}.in", f"Executable={name}\n{line}\n")
        self.tdfc("compile", *options, "-o", directory, source)

    def record(self, directory, template, *options):
        """Leaves traces/DIRECTORY.trace, with nothing beside it but other traces."""
        self.define(directory, template, *options)
        main = self.write(f"{directory}/main.c", MAIN)
        program = self.build_native(main, f"{directory}/ut_m.c", output=f"{directory}/program")
        (self.dir / "traces").mkdir(exist_ok=True)
        trace = f"traces/{directory}.trace"
        self.run_program(program, env={**RECORDING, "TDF_TRACE_FILE": trace})
        return trace

    def decoded(self, *arguments, **options):
        return messages(self.tdfc_json("decode", *arguments, **options))


class TraceTest(EmbeddingCase):
    def test_a_trace_needs_nothing_else(self):
        trace = self.record("one", "sold %d")
        self.assertEqual(self.decoded(trace), ["sold 7"])
        self.assertEqual(self.decoded("--select=m{sales}", trace), ["sold 7"])
        summary = self.tdfc_json("decode", "--summary", trace)[0]
        self.assertEqual(summary["modules"][0]["catalog"], trace)

    def test_no_embed_keeps_the_text_out(self):
        trace = self.record("one", "secret %d", "--no-embed")
        for name in ("one/ut_m.c", "one/program", trace):
            self.assertNotIn(b"secret", (self.dir / name).read_bytes())
        self.assertIn("no catalog has module 'm'", self.tdfc("decode", trace, status=1).stderr)
        self.assertEqual(self.decoded("--catalog=one", trace), ["secret 7"])
        self.assertIn("--no-embed", self.tdfc("list", "one/program", status=1).stderr)
        self.assertIn("the trace holds no catalog", self.tdfc("list", trace, status=1).stderr)

    def test_nothing_is_searched(self):
        trace = self.record("one", "sold %d")
        self.define("traces", "bought %d")
        damaged = (self.dir / "traces/ut_m.dat").read_bytes()[:-1]
        self.write("traces/damaged.dat", damaged)  # a search would warn of it
        done = self.tdfc("decode", "--select=m{sales}", trace, env={"TDF_CATALOG_PATH": "traces"})
        self.assertEqual(("sold 7" in done.stdout, done.stderr), (True, ""))

    def test_a_search_for_one_trace_does_not_serve_another(self):
        bare, own = self.record("one", "sold %d", "--no-embed"), self.record("two", "lent %d")
        found = self.decoded(bare, own, env={"TDF_CATALOG_PATH": "one"})
        self.assertEqual(found, ["sold 7", "lent 7"])

    def test_a_named_catalog_comes_first_if_it_fits(self):
        trace = self.record("one", "sold %d")
        self.define("reworded", "verkauft %d")
        self.assertEqual(self.decoded("--catalog=reworded", trace), ["verkauft 7"])
        self.define("misfit", "sold %s")
        done = self.tdfc("decode", "--catalog=misfit", trace)
        self.assertIn("sold 7", done.stdout)
        self.assertRegex(done.stderr, r"^tdfc: note: .*misfit/ut_m.dat.*the trace's own catalog\n$")

    def test_a_named_text_catalog_gets_its_groups_from_the_trace(self):
        trace = self.record("one", "sold %d")
        self.tdfc("merge", "--format=text", "-o", "text.dat", "one/ut_m.dat")
        done = self.tdfc("decode", "--catalog=text.dat", "--select=m{sales}", trace)
        self.assertEqual(("sold 7" in done.stdout, done.stderr), (True, ""))

    def test_each_release_keeps_its_words(self):
        self.record("one", "sold %d")
        self.record("two", "lent %d")
        self.assertEqual(self.decoded("traces"), ["sold 7", "lent 7"])
        for name in ("perfetto", "jfr"):
            self.tdfc("decode", f"--format={name}", "-o", name, "traces")
            for words in (b"sold 7", b"lent 7"):
                self.assertIn(words, (self.dir / name).read_bytes())

    def test_a_plugin_that_is_reloaded_reworded(self):
        for directory, template in (("one", "sold %d"), ("two", "lent %d")):
            self.define(directory, template)
            sources = self.write(f"{directory}/plugin.c", PLUGIN), f"{directory}/ut_m.c"
            self.build_native("-shared", "-fPIC", *sources, output=f"{directory}.so")
        host = self.build_native(self.write("host.c", HOST), "-ldl")
        self.run_program(host, "./one.so", "./two.so", "./one.so", env=RECORDING)
        self.assertEqual(self.decoded("t.trace"), ["sold 1", "lent 2", "sold 3"])
        self.assertIn('"lent %d"', self.tdfc("list", "two.so").stdout)
        self.assertIn("two versions of module 'm'", self.tdfc("list", "t.trace", status=1).stderr)

    def test_the_copy_outlasts_any_number_of_records_and_takes_at_most_an_eighth(self):
        self.define("one", "sold %d")
        main = MAIN.replace("Trc_m(7);", "for (int i = 0; i < 100000; i++) Trc_m(i);")
        program = self.build_native(self.write("one/main.c", main), "one/ut_m.c")
        (self.dir / "one/ut_m.dat").unlink()
        for size, has_copy in ("64K", True), ("32K", False):
            self.run_program(program, env={**RECORDING, "TDF_TRACE_SIZE": size})
            self.assertEqual(self.decoded("t.trace", status=None)[-1] == "sold 99999", has_copy)

    def test_a_damaged_copy_gives_way_to_the_search(self):
        trace = self.record("one", "sold %d")
        self.write(trace, (self.dir / trace).read_bytes().replace(b"sold", b"bold"))
        found = self.decoded(trace, env={"TDF_CATALOG_PATH": "one"}, status=None)
        self.assertEqual(found, ["sold 7"])

    def test_a_trace_or_a_program_serves_as_a_catalog(self):
        trace, bare = self.record("one", "sold %d"), self.record("two", "lent %d", "--no-embed")
        self.define("changed", "sold %s")
        for source in (trace, "one/program"):
            self.assertEqual(self.decoded(f"--catalog={source}", bare), ["sold 7"])
            self.assertEqual(self.decoded(bare, env={"TDF_CATALOG_PATH": source}), ["sold 7"])
            self.assertEqual(self.tdfc_json("list", source), self.tdfc_json("list", "one"))
            self.tdfc("check", f"--against={source}", "two/m.in")
            done = self.tdfc("check", f"--against={source}", "changed/m.in", status=1)
            self.assertIn("[arguments-changed]", done.stderr)


class CodeTest(EmbeddingCase):
    def assert_holds(self, program, *catalogs):
        self.tdfc("merge", "-o", "found.dat", program)
        self.tdfc("merge", "-o", "wanted.dat", *catalogs)
        found, wanted = ((self.dir / name).read_bytes() for name in ("found.dat", "wanted.dat"))
        self.assertTrue(found == wanted, program)

    def test_the_code_does_not_depend_on_where_it_is_made(self):
        self.define("one", "sold %d")
        self.define("another/place", "sold %d")
        one, other = ((self.dir / name / "ut_m.c").read_text() for name in ("one", "another/place"))
        self.assertEqual(one, other)
        self.assertIn('"sold %d\\0"', one)

    def test_code_for_omr_holds_no_catalog(self):
        self.define("one", "secret %d", "--target=omr")
        self.assertNotIn("secret", (self.dir / "one/ut_m.c").read_text())

    @needs("clang", "clang++")
    def test_any_text_survives_any_compiler(self):
        """The catalog is longer than a string that C or C++ promises to take."""
        text = '??/ ??= */ /* \\\\ \\"; \\\\0 \t1 é9 \x7f7 $m %%'
        lines = [f'TraceEvent=T{n} Template="{n} {text}"\n' for n in range(600)]
        self.tdfc("compile", self.write("m.tdf", "Executable=m\n" + "".join(lines)))
        self.assertGreater((self.dir / "ut_m.dat").stat().st_size, 1 << 16)
        for compiler in (
            [*CC, "-std=c99"],
            ["clang", "-std=c11"],
            [*CXX, "-std=c++11", "-xc++"],
            ["clang++", "-std=c++11", "-xc++"],
        ):
            self.run_program(*compiler, *STRICT, RUNTIME_INCLUDE, "-c", "ut_m.c")
            self.assert_holds("ut_m.o", "ut_m.dat")

    @needs("strip", "ar")
    def test_every_way_of_linking_keeps_the_catalogs(self):
        self.define(".", "sold %d")
        self.tdfc("compile", DATA / "samples" / "vm.xml")
        sources = self.write("main.c", MAIN), "ut_m.c", "ut_vm.c"
        collected = "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"
        for flags in (["-g"], [*collected, "-flto"], ["-shared", "-fPIC", *collected]):
            program = self.build_native(*flags, *sources)
            self.assert_holds(program, "ut_m.dat", "ut_vm.dat")
            self.run_program("strip", program)
            self.assert_holds(program, "ut_m.dat", "ut_vm.dat")
        self.run_program(*CC, RUNTIME_INCLUDE, "-c", "ut_m.c", "ut_vm.c")
        self.run_program("ar", "rc", "both.a", "ut_m.o", "ut_vm.o")
        self.assert_holds("both.a", "ut_m.dat", "ut_vm.dat")

    @unittest.skipIf(SANITIZED, "a sanitizer cannot be linked statically")
    def test_a_static_program(self):
        self.define(".", "sold %d")
        program = self.build_native("-static", "-s", self.write("main.c", MAIN), "ut_m.c")
        self.assert_holds(program, "ut_m.dat")

    @needs("i686-linux-gnu-gcc", "s390x-linux-gnu-gcc")
    def test_other_word_sizes_and_byte_orders(self):
        self.define(".", "sold %d")
        for compiler in ("i686-linux-gnu-gcc", "s390x-linux-gnu-gcc"):
            self.run_program(compiler, *STRICT, RUNTIME_INCLUDE, "-shared", "-fPIC", "-s", "ut_m.c")
            self.assert_holds("a.out", "ut_m.dat")

    def test_a_catalog_is_found_anywhere_in_a_file_of_any_size(self):
        self.define(".", "sold %d")
        embedded = MARK + (self.dir / "ut_m.dat").read_bytes()
        for offset in (*range((256 << 10) - 56, (256 << 10) + 1, 7), 65 << 20):
            with self.write("program", b"\x7fELF" + MARK).open("r+b") as program:
                program.seek(offset)
                program.write(embedded)
            self.assertIn('"sold %d"', self.tdfc("list", "program").stdout)

    def test_a_program_in_a_pipe(self):
        self.define(".", "sold %d")
        self.write("program", b"\x7fELF" + MARK + (self.dir / "ut_m.dat").read_bytes())
        done = self.run_program("sh", "-c", 'cat program | "$0" list /dev/stdin', TDFC)
        self.assertIn('"sold %d"', done.stdout)

    def test_damage_in_a_program_is_reported(self):
        self.define(".", "sold %d")
        sound = (self.dir / "ut_m.dat").read_bytes()
        sizes = (sound[:24] + struct.pack("<I", size) + sound[28:] for size in (0, 2**32 - 1))
        for catalog in (sound[:-1], sound.replace(b"sold", b"bold"), *sizes):
            self.write("program", b"\x7fELF" + MARK + catalog)
            self.assertIn("damaged or cut short", self.tdfc("list", "program", status=1).stderr)


if __name__ == "__main__":
    unittest.main()

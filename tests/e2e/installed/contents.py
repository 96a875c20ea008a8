"""What an installation from the tarball holds."""

import re
from pathlib import Path

import support

from . import fixture

# The version node of each function that release 1 did not have.
ADDED_IN = {
    "tdf_field_meaning": "1.2",
    "tdf_meaning_name": "1.2",
    "tdf_message_value_name": "1.2",
    "tdf_message_value_text": "1.2",
    "tdf_module_fit": "1.1",
    "tdfrt_begin_with_stack": "2.0",
    "tdfrt_cursor": "2.0",
    "tdfrt_prepare_thread": "2.0",
    "tdfrt_record_crash": "2.0",
    "tdfrt_reserve": "2.0",
    "tdfrt_start_with": "2.0",
}


class Contents(fixture.InstalledCase):
    def symbols(self, *arguments):
        """The global definitions, as (name, visibility)."""
        rows = [line.split() for line in self.output("readelf", "-W", *arguments).splitlines()]
        rows = [row for row in rows if len(row) >= 8 and row[4] in ("GLOBAL", "WEAK")]
        return {(row[7], row[5]) for row in rows if row[6] not in ("UND", "ABS")}

    def test_the_tarball_needs_no_generator_and_no_check(self):
        log = (self.prefix().parent / "log").read_text()
        for missing in "re2c... no", "bison... no", "lowdown... no", "Check was not found":
            self.assertIn(missing, log)
        self.assertEqual(self.output("tdfc", "--version"), self.tdfc("--version").stdout)

    def test_libraries_export_just_what_their_headers_declare(self):
        for name in "tdf", "tdfrt":
            with self.subTest(name):
                library = self.prefix() / f"lib/lib{name}"
                header = (self.prefix() / f"include/{name}.h").read_text()
                used = set(re.findall(rf"\b{name}_[a-z]\w*", header))
                inline = re.findall(rf"(?i)inline .*?\b({name}_[a-z]\w*)\)?\(", header)
                public = used - set(inline)

                shared = {symbol for symbol, _ in self.symbols("--dyn-syms", f"{library}.so")}
                nodes = {symbol: ADDED_IN.get(symbol, "1.0") for symbol in public}
                self.assertEqual(shared, {f"{s}@@{name.upper()}_{nodes[s]}" for s in public})
                self.assertIn(f"[lib{name}.so.1]", self.output("readelf", "-d", f"{library}.so"))

                static = self.symbols("--syms", f"{library}.a")
                self.assertEqual({symbol for symbol, seen in static if seen != "HIDDEN"}, public)
                for symbol in {symbol for symbol, _ in static} - public:
                    self.assertRegex(symbol, rf"^({name}__|__)")

    def test_pkg_config_links_both_libraries_both_ways(self):
        self.write("main.c", """
            #include <stdio.h>
            #include <tdf.h>
            #include <tdfrt.h>
            int main(void)
            {
                printf("%d", *tdf_status_text(TDF_OK) && tdfrt_stop() == TDFRT_ERROR_STOPPED);
            }
        """)
        for ask, link in ([], []), (["--static"], ["-static"]):
            flags = self.output("pkg-config", "--cflags", "--libs", *ask, "tdf", "tdfrt").split()
            self.output("cc", "main.c", *link, *flags)
            self.assertEqual(self.output("./a.out"), "1")

    def test_pkg_config_names_the_programs(self):
        def variable(name):
            return Path(self.output("pkg-config", f"--variable={name}", "tdfc").strip())

        self.assertEqual(variable("tdfc"), self.prefix() / "bin/tdfc")
        for tool in "tracegen", "tracemerge", "traceformat":
            self.assertEqual((variable("omrtoolsdir") / tool).resolve(), variable("tdfc"))

    @support.needs("mandoc")
    def test_man_pages_are_sound(self):
        pages = sorted(self.prefix().glob("share/man/man?/*"))
        titles = (re.match(r"# (\S+) - ", page.read_text()) for page in support.SOURCE.glob("docs/*.md"))
        self.assertCountEqual([page.stem for page in pages], [title[1] for title in titles if title])
        for page in pages:
            with self.subTest(page.name):
                self.output("mandoc", "-Tlint", "-Werror", page)
                text = re.sub(".\b", "", self.output("mandoc", "-Tascii", page))
                self.assertRegex(text, rf"\nNAME\n +{page.stem} - \w")
                self.assertNotRegex(text, r"```|\]\(\w+\.md")

    def man_page(self):
        page = self.prefix() / "share/man/man1/tdfc.1"
        return re.sub(".\b", "", self.output("mandoc", "-Tascii", "-Owidth=500", page))

    @support.needs("mandoc")
    def test_the_man_page_has_every_command_and_option(self):
        page = self.man_page()
        commands = re.findall(r"(?m)^  (\w+)  +\w", self.output("tdfc", "--help"))
        self.assertIn("traceformat", commands)
        synopsis = re.search(r"(?s)\nSYNOPSIS\n(.*?)\n\S", page)[1]
        for command in commands:
            with self.subTest(command):
                self.assertIn(f"tdfc {command} ", synopsis)
                table = self.output("tdfc", command, "--help").split("\n\n")[1]
                self.assertRegex(table, "^  -")
                listed = re.search(rf"(?s)\n   tdfc {command}\n(.*?)\n {{0,3}}\S", page)[1]
                self.assertEqual(listed.split(), table.split())

    @support.needs("mandoc")
    def test_the_man_page_says_what_each_other_page_is_for(self):
        see_also = self.man_page().partition("\nSEE ALSO\n")[2]
        pages = list(self.prefix().glob("share/man/man[2-8]/*"))
        self.assertGreater(len(pages), 10)
        for page in pages:
            self.assertRegex(see_also, rf"\b{page.stem}\({page.suffix[1]}\)\s+\w+ \w")

    def test_uninstall_leaves_nothing(self):
        build, stage = self.prefix().parent / "build", self.dir / "stage"
        self.output("make", "install", f"DESTDIR={stage}", cwd=build)
        for name in "completions/tdfc", "vimfiles/syntax/tdf.vim", "textmate/package.json":
            self.assertEqual(len(list(stage.rglob(name))), 1, name)
        self.output("make", "uninstall", f"DESTDIR={stage}", cwd=build)
        self.assertEqual([path for path in stage.rglob("*") if not path.is_dir()], [])

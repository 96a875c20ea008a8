"""Wrong usage, and the options that no other file of tests is about."""

import re
import unittest

from support import SANITIZED, SOURCE, Case, confined_to, needs


class CommandLineTest(Case):
    def setUp(self):
        super().setUp()
        self.write("a.tdf", 'Executable=dock\nTraceEvent=Trc_a Overhead=3 Template="a"\n')

    def test_wrong_usage_says_what_is_wrong(self):
        for words, complaint in {
            "": "no command given",
            "complie a.tdf": "unknown command 'complie'; did you mean 'compile'?",
            "compile": "no input given",
            "compile --tagret=omr a.tdf": "did you mean '--target'?",
            "compile -x a.tdf": "unknown option -x",
            "compile a.tdf -o": "-o needs a value",
            "compile --output= a.tdf": "an option has an empty value",
            "compile --target=jvm a.tdf": "--target takes native or omr, not 'jvm'",
            "compile --threshold=-1 a.tdf": "--threshold takes a whole number",
            "list --module=a/b a.tdf": "--module takes a C identifier",
            "compile --t=omr a.tdf": "unknown option --t=omr",
            "compile --print-modules=yes a.tdf": "did you mean '--print-modules'?",
            "tracegen -root": "-root needs a value",
            "tracemerge a.tdf": "unknown option a.tdf\nTry 'tdfc tracemerge --help'",
            "tracegen -THRESHOLD x": "-threshold takes a whole number",
            "merge a.tdf": "no output given",
            "decode --summary --format=jfr t": "come as text or json",
        }.items():
            done = self.tdfc(*words.split(), status=2)
            self.assertEqual((complaint in done.stderr, done.stdout), (True, ""), done.stderr)
        self.assertEqual([path.name for path in self.dir.iterdir()], ["a.tdf"])

    def test_released_abbreviations_are_not_ambiguous(self):
        for command, shortest in {
            "compile": "--ta=omr --o=out --th=1 --m=m --d=a.d --p",
            "check": "--t=omr --a=a.tdf --s=. --b=b --w=b --f=json --m=m",
            "merge": "--f=text --o=a.dat --m=m",
            "list": "--f=json --m=m",
            "decode": "--c=. --m=m --f=json --o=out --se=all --th=1 --si=+1s --u=+2s --l=1 "
            "--tim=UTC --i --d --tic --su --st",
        }.items():
            self.assertIn("no input given", self.tdfc(command, *shortest.split(), status=2).stderr)

    def test_each_tool_of_omr_accepts_the_options_of_the_other(self):
        self.tdfc("tracegen", "-majorversion", "5", "-FILES", "a.tdf")
        self.tdfc("tracemerge", "-force", "-threshold", "1", "-minorversion", "0")
        self.assertRegex((self.dir / "c_TraceFormat.dat").read_text(), r"^5\.0\n")

    @unittest.skipIf(SANITIZED, "a sanitizer reserves terabytes of addresses")
    def test_running_out_of_memory(self):
        said = self.tdfc("list", "/dev/zero", status=2, preexec_fn=confined_to(48)).stderr
        self.assertEqual(said, "tdfc: out of memory\n")

    def test_version(self):
        self.assertRegex(self.tdfc("--version").stdout, r"^tdfc \d+\.\d+\.\d+\n$")

    def test_print_modules_writes_nothing(self):
        self.assertEqual(self.tdfc("compile", "--print-modules", "a.tdf").stdout, "dock\n")
        self.assertEqual([path.name for path in self.dir.iterdir()], ["a.tdf"])

    def test_a_changed_threshold_takes_effect(self):
        for threshold in (1, 3):
            self.tdfc("compile", f"--threshold={threshold}", "a.tdf")
            header = (self.dir / "ut_dock.h").read_text()
            self.assertIn(f"#define UT_TRACE_OVERHEAD {threshold}\n", header)

    def test_a_declared_xml_scalar_has_its_width_and_unit(self):
        self.write(
            "vm.xml",
            """
            <Metadata>
              <XmlType name="Size" javaType="short" unsigned="true" contentType="bytes"/>
              <Event name="E"><Field name="size" type="Size"/></Event>
            </Metadata>
            """,
        )
        (event,) = self.tdfc_json("list", "--module=heap", "vm.xml")
        self.assertEqual(event["module"], "heap")
        self.assertEqual(event["fields"], [{"name": "size", "type": "uint16", "unit": "bytes"}])

    def test_an_event_may_not_take_the_name_of_anothers_function(self):
        self.write("vm.xml", '<Metadata>\n<Event name="gc"/>\n<Event name="gc_begin"/></Metadata>')
        said = self.tdfc("compile", "vm.xml", status=1).stderr
        self.assertRegex(said, r"^vm.xml:3:14: error: 'gc_begin' .* \[duplicate-name\]")


class OptionReferenceTest(Case):
    def test_the_page_is_up_to_date(self):
        page = (SOURCE / "docs/options.md").read_text()
        self.assertEqual(page, self.tdfc("help", "--markdown").stdout, "run make update-options")

    @needs("awk", "lowdown", "mandoc")
    def test_the_man_page_has_all_that_the_help_says(self):
        values = "page=tdfc.1", "pages=tdfc.1", "sources=docs/command.md", f"srcdir={SOURCE}"
        settings = [word for value in values for word in ("-v", value)]
        page = self.run_program("awk", "-f", SOURCE / "data/manual.awk", *settings).stdout
        page = self.run_program("lowdown", "-s", "-Tman", "--out-no-smarty", input=page).stdout
        page = self.run_program("mandoc", "-Tascii", "-Owidth=500", input=page).stdout
        page = re.sub(".\b", "", page).partition("\nOPTIONS\n")[2]
        parts = re.split(r"(?m)^   tdfc (\w+)$", page)
        sections = dict(zip(parts[1::2], parts[2::2]))
        self.assertEqual(list(sections), re.findall(r"(?m)^  (\w+)  ", self.tdfc("--help").stdout))
        for command, section in sections.items():
            options = re.split(r"(?m)^  (?=-)", self.tdfc(command, "--help").stdout.split("\n\n")[1])
            self.assertGreater(len(options), 1)
            for option in options[1:]:
                label, text = re.split(r"\s\s+", option, maxsplit=1)
                self.assertIn(" ".join(f"{label} {text}".split()), " ".join(section.split()))


if __name__ == "__main__":
    unittest.main()

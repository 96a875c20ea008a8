"""Wrong usage, and the options that no other file of tests is about."""

import unittest

from support import Case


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
            "merge a.tdf": "no output given",
            "decode --summary --format=jfr t": "come as text or json",
        }.items():
            done = self.tdfc(*words.split(), status=2)
            self.assertEqual((complaint in done.stderr, done.stdout), (True, ""), done.stderr)
        self.assertEqual([path.name for path in self.dir.iterdir()], ["a.tdf"])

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


if __name__ == "__main__":
    unittest.main()

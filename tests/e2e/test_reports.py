"""Findings as text, JSON and SARIF, and baselines."""

import json
import os
import pty
import unittest

from catalog_file import KIND, TYPE, UNIT, Catalog
from findings import CheckCase, event, tdf


class Reports(CheckCase):
    def test_text(self) -> None:
        self.write("m.tdf", tdf(event("a"), "\t" + event("a", "é%q")))
        done = self.tdfc("check", "m.tdf", status=1)
        self.assertEqual(done.stdout, "")
        self.assertEqual(
            done.stderr.splitlines(),
            [
                "m.tdf:3:13: error: 'a' is already defined; rename one, or mark the first Obsolete"
                " [duplicate-name]",
                '    3 |  TraceEvent=a NoEnv Template="é%q"',
                "      |             ^",
                "m.tdf:2:12: note: first defined here",
                '    2 | TraceEvent=a NoEnv Template=""',
                "      |            ^",
                "m.tdf:3:32: error: '%q' is not a specifier; write %% for a percent sign"
                " [bad-specifier]",
                '    3 |  TraceEvent=a NoEnv Template="é%q"',
                "      |                                ^~",
            ],
        )

    def test_a_long_line_is_cut_around_the_caret(self) -> None:
        self.write("m.tdf", tdf(event("a", "é" * 999 + "%q" + "é" * 999)))
        _, line, caret = self.tdfc("check", "m.tdf", status=1).stderr.splitlines()
        self.assertLess(len(line), 200)
        self.assertEqual(line.index("%q"), caret.index("^"))

    def test_colour_only_on_a_terminal_that_wants_it(self) -> None:
        self.write("m.tdf", tdf("?"))
        for declined in ("", "1"):
            ours, theirs = pty.openpty()
            env = {"NO_COLOR": declined, "TERM": "xterm"}
            self.tdfc("check", "m.tdf", status=1, stderr=theirs, env=env)
            self.assertEqual(b"\x1b[" in os.read(ours, 4096), not declined)
            os.close(ours)
            os.close(theirs)

    def test_hostile_text_stays_text(self) -> None:
        self.write('\x1b[2J".tdf', b"Executable=m\n\x1b]0;\xff\xc2\x9b\x07\n")
        for form in ("text", "json", "sarif"):
            done = self.tdfc("check", f"--format={form}", ".", status=1)
            self.assertNotRegex(done.stdout + done.stderr, "[\x1b\x07\x9b]")
        self.assertEqual(self.check(".")[0]["file"], '\x1b[2J".tdf')

    def test_sarif(self) -> None:
        self.write("a b.tdf", tdf(event("a", "é", "Level={1}"), event("a")))
        log = json.loads(self.tdfc("check", "--format=sarif", ".", status=1).stdout)
        self.assertEqual(log["version"], "2.1.0")
        (run,) = log["runs"]
        number, twin = run["results"]
        self.assertEqual(run["tool"]["driver"]["rules"][number["ruleIndex"]]["id"], "bad-number")
        self.assertEqual([number["ruleId"], number["level"]], ["bad-number", "error"])
        self.assertIn("'{{1}}'", number["message"]["text"])
        region = {"startLine": 2, "startColumn": 20, "endLine": 2, "endColumn": 23}
        place = {"artifactLocation": {"uri": "a%20b.tdf"}, "region": region}
        self.assertEqual(number["locations"], [{"physicalLocation": place}])
        self.assertEqual(twin["relatedLocations"][0]["message"]["text"], "first defined here")

    def test_clean_reports(self) -> None:
        self.write("m.tdf", tdf())
        log = json.loads(self.tdfc("check", "--format=sarif", ".").stdout)
        self.assertEqual(log["runs"][0]["results"], [])
        self.assertEqual(self.tdfc("check", ".").stderr, "")


class Baselines(CheckCase):
    OPTIONS = ("--sources=p/my src", "--against=old.tdf", "p/m.tdf")

    def setUp(self) -> None:
        super().setUp()
        self.write("old.tdf", tdf(event("Trc_a", "%d")))
        self.write("p/m.tdf", tdf(event("Trc_a", "%zd")))
        self.write("p/my src/use.c", "Trc_a();")
        self.assertEqual(self.places(*self.OPTIONS), ["arguments-changed 2", "argument-count 1"])
        self.tdfc("check", "--write-baseline=p/accepted", *self.OPTIONS)

    def test_survives_moved_lines_another_directory_and_an_editor(self) -> None:
        self.write("p/m.tdf", tdf("", "// note", event("Trc_a", "reworded %zd")))
        self.write("p/my src/use.c", "int i;\n\n  Trc_a( );")
        lines = (self.dir / "p/accepted").read_bytes()
        self.write(
            "p/accepted", b"\xef\xbb\xbf" + lines.replace(b"\n", b" \r\n").replace(b" ", b"\t ")
        )
        (self.dir / "p").rename(self.dir / "q")
        options = ["--baseline=../accepted", "--sources=.", "--against=../../old.tdf", "../m.tdf"]
        self.assertEqual(self.check(*options, cwd=self.dir / "q/my src"), [])

    def test_new_findings_fail(self) -> None:
        self.write("p/m.tdf", tdf(event("Trc_a", "%s")))
        self.write("p/my src/use.c", "Trc_a();\nTrc_a();")
        found = self.places("--baseline=p/accepted", *self.OPTIONS)
        self.assertEqual(found, ["stale-baseline 3", "arguments-changed 2", "argument-count 2"])

    def test_missing_baseline(self) -> None:
        self.assertIn("absent", self.tdfc("check", "--baseline=absent", "p", status=2).stderr)


class Listing(CheckCase):
    def test_codes_of_a_later_release_are_shown_as_numbers(self) -> None:
        event_xml = '<Event name="E"><Field name="f" type="int"/></Event>'
        self.write("vm.xml", f"<Metadata>{event_xml}</Metadata>")
        self.tdfc("compile", "vm.xml")
        catalog = Catalog((self.dir / "ut_vm.dat").read_bytes())
        catalog.named("E").words[KIND] = 97
        catalog.named("f").words[TYPE] = 98
        catalog.named("f").words[UNIT] = 99
        self.write("later.dat", catalog.encode())
        self.assertRegex(self.tdfc("list", "later.dat").stdout, r"^vm.0 +97 +level 1  E \(98 f\)\n")
        (listed,) = self.tdfc_json("list", "later.dat")
        self.assertEqual(listed["kind"], 97)
        self.assertEqual(listed["fields"], [{"name": "f", "type": 98, "unit": 99}])


if __name__ == "__main__":
    unittest.main()

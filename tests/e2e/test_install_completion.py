"""Bash completion, and the --help that it reads."""

import re
import unittest
from pathlib import Path

import support

LIBRARY = Path("/usr/share/bash-completion/bash_completion")
SCRIPT = """
    source "$1"; source "$2"; shift 2
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"
    COMP_LINE=${COMP_LINE// = /=} COMP_POINT=${#COMP_LINE}
    _tdfc "$1" && printf '%s\\n' "${COMPREPLY[@]}"
"""


class Help(support.Case):
    def test_every_command_has_an_example(self):
        commands = re.findall(r"(?m)^  (\w+)  ", self.tdfc("--help").stdout)
        self.assertIn("compile", commands)
        for command in commands:
            self.assertRegex(self.tdfc(command, "--help").stdout, rf"(?s)Examples?:\n.*{command}")


@unittest.skipUnless(LIBRARY.exists(), "needs bash-completion")
class Completion(support.Case):
    def complete(self, *words):
        """The words are as readline splits them, so = is one."""
        files = [LIBRARY, support.SOURCE / "data/completion/tdfc"]
        done = self.run_program("bash", "-c", SCRIPT, "bash", *files, support.TDFC, *words)
        return sorted(set(done.stdout.split()))

    def test_commands(self):
        self.assertEqual(self.complete("c"), ["check", "compile", "control"])
        self.assertEqual(self.complete("help", "d"), ["decode"])

    def test_options(self):
        self.assertEqual(self.complete("compile", "--t"), ["--target=", "--threshold="])
        self.assertEqual(self.complete("merge", "--o"), ["--output="])
        self.assertEqual(self.complete("decode", "--su"), ["--summary"])
        self.assertEqual(self.complete("tracegen", "-f"), ["-file", "-force"])
        self.assertEqual(self.complete("traceformat", "-f"), ["-format_time="])

    def test_choices(self):
        self.assertEqual(self.complete("check", "--format", "=", "s"), ["sarif"])
        self.assertEqual(self.complete("compile", "--target", ""), ["native", "omr"])
        self.assertEqual(self.complete("decode", "--format", "=", "j"), ["jfr", "json"])

    def test_checks(self):
        self.assertEqual(self.complete("check", "-Wno-unused-t"), ["-Wno-unused-tracepoint"])
        self.assertEqual(self.complete("compile", "-Werror", "=", "side"), ["side-effect"])

    def test_files(self):
        self.write("shop.tdf", "")
        self.write("src/main.c", "")
        self.assertEqual(self.complete("compile", "s"), ["shop.tdf", "src"])
        self.assertEqual(self.complete("compile", "--output", "=", "s"), ["src"])
        self.assertEqual(self.complete("compile", "--threshold", "=", "s"), [])


if __name__ == "__main__":
    unittest.main()

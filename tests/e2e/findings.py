"""What the tests of the compiler share: short definitions, and findings as comparable text."""

import json
from typing import Any

from support import Case, confined_to


def tdf(*lines: str, module: str = "m") -> str:
    """A module whose first tracepoint is on line 2."""
    return "".join(f"{line}\n" for line in (f"Executable={module}", *lines))


def event(name: str, template: str = "", fields: str = "NoEnv") -> str:
    return f'TraceEvent={name} {fields} Template="{template}"'


def xml(*lines: str) -> str:
    """Modern definitions whose first element is on line 2."""
    return "\n".join(("<Metadata>", *lines, "</Metadata>\n"))


cap_memory = confined_to(1024)


class CheckCase(Case):
    def check(self, *arguments: object, **options: Any) -> list[Any]:
        """Run `tdfc check`, whose exit status must agree with its findings."""
        done = self.tdfc("check", "--format=json", *arguments, status=None, **options)
        found = [json.loads(line) for line in done.stdout.split("\n") if line]
        self.assertEqual(done.returncode, any(f["severity"] == "error" for f in found), done.stderr)
        return found

    def places(self, *arguments: object, **options: Any) -> list[str]:
        return [f"{f['check']} {f['line']}" for f in self.check(*arguments, **options)]

    def assert_finds(self, found: list[Any], wanted: str, words: str = "") -> None:
        """`wanted` lists the findings as 'CHECK LINE, ...'. The first one's message has `words`."""
        self.assertEqual(", ".join(f"{f['check']} {f['line']}" for f in found), wanted, found)
        if words:
            self.assertIn(words, found[0]["message"])

    def files(self, directory: str = ".") -> dict[str, bytes]:
        paths = sorted((self.dir / directory).iterdir())
        return {path.name: path.read_bytes() for path in paths if path.is_file()}

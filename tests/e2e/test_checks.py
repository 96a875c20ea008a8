"""Every named check: where it fires, its switches, and its line in the manual."""

import json
import re
import unittest

from findings import CheckCase, event, tdf, xml
from support import CC, DATA, SOURCE

A, B, C = event("Trc_M_a", "%d"), event("Trc_M_b", "%s"), event("Trc_M_c")
PAIR = tdf('TraceEntry=a NoEnv Template=""', 'TraceExit=a_Exit NoEnv Template=""')


def field(attributes: str) -> str:
    return f'<Event name="E"><Field name="f" {attributes}/></Event>'


def enum(*names: str) -> str:
    constants = "".join(f'<Constant name="{name}"/>' for name in names)
    return xml(f'<Type name="State">{constants}</Type>', field('type="State"'))


# For each check, the files of a project that has just that fault, with @ where it is reported.


def surveyed(call: str) -> dict[str, str]:
    command = {"directory": ".", "file": "f.c", "arguments": [*CC, f"-I{DATA}/omr", "f.c"]}
    source = f'#include "ut_m.h"\nvoid f(void) {{ {call} }}\n'
    return {"m.tdf": tdf(A), "f.c": source, "commands.json": json.dumps([command])}


CASES = {
    "syntax": {"m.tdf": tdf('TraceEvent=a Template=@"open')},
    "encoding": {"m.tdf": tdf("TraceEvent=a Template=@“x”")},
    "limit": {"m.tdf": tdf(event("@" + "a" * 201))},
    "unknown-keyword": {"m.tdf": tdf(event("a", "", "@NoEvn"))},
    "missing-module": {"m.tdf": event("@a") + "\nExecutable=m"},
    "bad-name": {"m.tdf": tdf(module="@../m")},
    "bad-number": {"m.tdf": tdf(event("a", "", "Level=@high"))},
    "bad-specifier": {"m.tdf": tdf(event("a", "é @%q"))},
    "duplicate-name": {"m.tdf": tdf(event("a"), event("@a"))},
    "duplicate-field": {"m.tdf": tdf(event("a", "", "Level=1 @Level=2"))},
    "duplicate-module": {"m.tdf": tdf(), "n.tdf": tdf(module="@m")},
    "missing-template": {"m.tdf": tdf("TraceEvent=@a")},
    "placeholder-lines": {"m.tdf": tdf("TraceEvent=@a", "TraceEvent=b")},
    "args-count": {"m.tdf": tdf(event("a", "%d", "Args=@x,y"))},
    "assert-condition": {"m.tdf": tdf("TraceAssert=@a")},
    "assert-parameters": {"m.tdf": tdf('TraceAssert=a NoEnv Assert="@P1 < P3"')},
    "omr-unsupported": {"m.tdf": tdf(event("a", "%d @%*d"))},
    "omr-assert-env": {"m.tdf": tdf('TraceAssert=@a Assert="P1"')},
    "omr-long": {"m.tdf": tdf(event("a", "@%lu"))},
    "double-equals": {"m.tdf": tdf(event("a", "", "Overhead@==1"))},
    "ignored-field": {"m.tdf": tdf(event("a", "", "@Explicit"))},
    "not-utf8": {"m.tdf": tdf(event("a", "caf@\udce9"))},
    "stray-percent": {"m.tdf": tdf(event("a", "50@% done"))},
    "wide-string": {"m.tdf": tdf(event("a", "@%.*ls"))},
    "group-typo": {"m.tdf": tdf(*map(event, "abc", "xyz", ["Group=oven"] * 2 + ["Group=@ovne"]))},
    "kind-mismatch": {"m.tdf": tdf('TraceExit=@a_Entry Template=""')},
    "shared-name": {"m.tdf": tdf(event("a")), "n.tdf": tdf(event("@a"), module="n")},
    "unknown-type": {"m.xml": xml(field('type="@nit"'))},
    "type-mismatch": {"m.tdf": tdf(event("a", "%s", "Args=x:@errno"))},
    "conflicting-types": {"m.tdf": tdf(event("a", "%d", "Args=x:errno:@bytes"))},
    "duplicate-constant": {"m.tdf": tdf("Enum=E Values=a,b,@c:1")},
    "constant-overflow": {"m.tdf": tdf("Enum=E Values=a:65536", event("a", "%hd", "Args=x:@E"))},
    "key-mismatch": {
        "m.tdf": tdf('TraceEntry=a Args=x:key Template="%d"', 'TraceExit=@a_Exit Template=""')
    },
    "split-pair": {
        "m.tdf": tdf('TraceEntry=a Group=g Template=""', 'TraceExit=@a_Exit Template=""')
    },
    "cycle": {"m.xml": xml('<include href="@m.xml"/>')},
    "bad-include": {"m.xml": xml('<include href="@none.xml"/>')},
    "bad-catalog": {"m.pdat": "executable=m\n@m.0 cut"},
    "argument-count": {"m.tdf": tdf(A), "use.c": "\t@Trc_M_a();"},
    "undefined-tracepoint": {"m.tdf": tdf(A), "use.c": "Trc_M_a(1); @Trc_M_x();"},
    "obsolete-tracepoint": {"m.tdf": tdf(A + " Obsolete"), "use.c": "@Trc_M_a(1);"},
    "side-effect": {"m.tdf": tdf(A), "use.c": "Trc_M_a(i@++);"},
    "call-in-argument": {"m.tdf": tdf(A), "use.c": "Trc_M_a(@pop());"},
    "unused-tracepoint": {"m.tdf": tdf(event("@a")), "use.c": ""},
    "missing-exit": {"m.tdf": PAIR, "use.c": "void f() { a(); if (x) @return; a_Exit(); }"},
    "repeated-entry": {"m.tdf": PAIR, "use.c": "void f() { a(); @a(); a_Exit(); }"},
    "argument-type": surveyed("Trc_M_a(@1.5);"),
    "argument-cut": surveyed("Trc_M_a(@1ll);"),
    "not-compiled": surveyed("Trc_M_a(absent);"),
    "tracepoint-inserted": {"m.tdf": tdf(A, event("@n"), B), ".old/m.tdf": tdf(A, B)},
    "tracepoint-moved": {"m.tdf": tdf(B, C, A.replace("=T", "=@T")), ".old/m.tdf": tdf(A, B, C)},
    "tracepoint-removed": {"m.tdf": tdf("@// " + A, B), ".old/m.tdf": tdf(A, B)},
    "arguments-changed": {"m.tdf": tdf(event("@Trc_M_a")), ".old/m.tdf": tdf(A)},
    "argument-moved": {
        "m.tdf": tdf(event("a", "%d %d", "Args=y,@x")),
        ".old/m.tdf": tdf(event("a", "%d %d", "Args=x,y")),
    },
    "constant-renumbered": {"m.xml": enum("New", "@Done"), ".old/m.xml": enum("Done")},
    "unit-changed": {
        "m.xml": xml(field('type="long" contentType="nanos"').replace('"f"', '"@f"')),
        ".old/m.xml": xml(field('type="long" contentType="millis"')),
    },
    "meaning-changed": {
        "m.tdf": tdf(event("a", "%d", "Args=@x:signal")),
        ".old/m.tdf": tdf(event("a", "%d", "Args=x:errno")),
    },
    "number-reused": {"m.tdf": tdf(event("@b", "y")), ".old/m.tdf": tdf(event("a", "x"))},
    "module-removed": {"m.tdf": tdf(), ".old/m.tdf": tdf(), ".old/n.tdf": tdf(module="@n")},
    "unrelated-release": {"m.tdf": tdf(module="@m"), ".old/m.tdf": tdf(module="n")},
    "backport-misnumbered": {
        "m.tdf": tdf(event("@b", "y")),
        ".new/m.tdf": tdf(event("a", "x"), event("b", "y")),
    },
    "backport-unknown": {"m.tdf": tdf(event("@a")), ".new/m.tdf": tdf()},
    "backport-arguments": {"m.tdf": tdf(event("@a", "%d")), ".new/m.tdf": tdf(event("a"))},
    "bad-baseline": {"m.tdf": tdf(), "accepted": "# fine\n@nonsense"},
    "stale-baseline": {"m.tdf": tdf(), "accepted": "# once\n@bad-name x m.tdf"},
}
OPTIONS = {
    "commands.json": "--compile-commands=commands.json",
    "use.c": "--sources=use.c",
    ".old/m.tdf": "--against=.old",
    ".old/m.xml": "--against=.old",
    ".new/m.tdf": "--prefix-of=.new",
    "accepted": "--baseline=accepted",
}


class Checks(CheckCase):
    def severities(self) -> dict[str, str]:
        table = self.tdfc("check", "--help").stdout.split("Checks:\n")[1]
        return dict(line.split()[:2] for line in table.splitlines())

    def test_each_check(self) -> None:
        severities = self.severities()
        self.assertEqual(list(CASES), list(severities))
        for check, files in CASES.items():
            with self.subTest(check):
                self.try_check(check, severities[check], files)

    def try_check(self, check: str, severity: str, files: dict[str, str]) -> None:
        place: list[object] = [check, "f.c", None, None]
        for name, text in files.items():
            self.write(f"{check}/{name}", text.replace("@", "").encode(errors="surrogateescape"))
            if "@" in text:
                before = text[: text.index("@")].split("\n")
                place = [check, name, len(before), len(before[-1]) + 1]
        options = [OPTIONS[name] for name in files if name in OPTIONS]
        options += [] if "m.xml" in files or check == "missing-template" else ["--target=omr"]

        def found(*switches: str) -> list[list[object]]:
            findings = self.check(*options, *switches, ".", cwd=self.dir / check)
            keys = ("check", "file", "line", "column", "severity")
            return [[f[key] for key in keys] for f in findings]

        if severity == "off":
            self.assertEqual(found("-Werror"), [])
            options.append(f"-W{check}")
            severity = "warning"
        self.assertEqual(found(), [[*place, severity]])
        self.assertNotIn(check, [row[0] for row in found(f"-Wno-{check}")])
        self.assertEqual(found(f"-Wno-{check}", f"-W{check}"), [[*place, severity]])
        self.assertEqual(found("-Werror"), [[*place, "error"]])
        self.assertEqual(found(f"-Werror={check}"), [[*place, "error"]])
        self.assertIn([*place, "warning"], found("-Werror", f"-Wno-error={check}"))

    def test_manual_lists_each_check(self) -> None:
        manual = (SOURCE / "docs/checks.md").read_text(encoding="utf-8")
        rows = re.findall(r"(?m)^\| `([a-z0-9-]+)` \| (error|warning|off)(, always)? \|", manual)
        self.assertEqual([row[:2] for row in rows], list(self.severities().items()))
        self.write("m.tdf", tdf(A))
        for check, _, always in rows:
            self.tdfc("compile", f"-Wno-{check}", "m.tdf", status=2 if always else 0)

    def test_no_error_leaves_a_check_off(self) -> None:
        self.write("m.tdf", tdf("TraceEvent=a"))
        self.assertEqual(
            self.check("-Wno-missing-template", "-Wno-error=missing-template", "."), []
        )

    def test_unknown_switch(self) -> None:
        said = self.tdfc("check", "-Wno-gruop-typo", ".", status=2).stderr
        self.assertIn("did you mean 'group-typo'", said)


if __name__ == "__main__":
    unittest.main()

"""Runs the examples of the README and the manual, and the programs in examples/.

A fenced block whose info string has title=NAME is a file. A `console` block is a session, whose
output must match; times, durations, and the ids of threads and processes, are left out.
"""

import json
import os
import re
import shlex
import unittest

from support import BUILD, BUILD_FLAGS, CC, CXX, SANITIZED, SOURCE, Case

BLOCK = re.compile(r"^```(\w*)(?: title=(\S+))?\n(.*?)^```$", re.M | re.S)
VARYING = re.compile(
    r"(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d\.\d{3,9}|0x[0-9a-f]{8,}|(?<=Thread )\d+|(?<=process )\d+"
    r"|^ +(?=open for )|((?<=for )|(?<=over )|^ +)[\d.]+ [num]?s\b"
    r"|(?<=\[)[\d.]+ [num]?s(?=\])",
    re.M,
)


class ManualTest(Case):
    def setUp(self):
        """Put tdfc, the compilers and the two .pc files of the build tree where a shell finds them."""
        super().setUp()
        for name, compiler in [("cc", CC), ("c++", CXX)]:
            words = shlex.join([*compiler, *BUILD_FLAGS, "-O0"])
            script = f'#!/bin/sh\nPATH=${{PATH#*:}} exec {words} "$@"\n'
            self.write(f"bin/{name}", script).chmod(0o755)
        (self.dir / "bin" / "tdfc").symlink_to(BUILD / "tdfc")
        for name, directory in [("tdf", "catalog"), ("tdfrt", "runtime")]:
            libraries = f"-L{BUILD}/.libs -Wl,-rpath,{BUILD}/.libs -l{name}"
            fields = f"Name: {name}\nDescription: -\nVersion: 1\nCflags: -I{SOURCE}/src/{directory}\nLibs: {libraries}\n"
            self.write(f"bin/{name}.pc", fields)
        path = f"{self.dir}/bin:{self.environment()['PATH']}"
        self.settings = {
            "PATH": path,
            "PKG_CONFIG_PATH": f"{self.dir}/bin",
        }

    def shell(self, command, directory):
        (self.dir / directory).mkdir(exist_ok=True)
        script = f"{{ {command}\n}} 2>&1"
        return self.run_program(
            "bash", "-c", script, cwd=self.dir / directory, env=self.settings, status=None
        ).stdout

    def can_probe(self):
        attempt = "gdb --version >/dev/null && cc -fsyntax-only -include sys/sdt.h -xc /dev/null"
        return os.environ.get("TDFC_REQUIRE_ALL") or self.shell(attempt, ".") == ""

    def test_sessions(self):
        commands = 0
        for page in [SOURCE / "README", *sorted((SOURCE / "docs").glob("*.md"))]:
            for language, title, body in BLOCK.findall(page.read_text()):
                if "-DTDF_USDT" in body and not self.can_probe():
                    continue
                if title:
                    self.write(f"{page.stem}/{title}", body.encode())
                for step in re.split(r"(?m)^\$ ", body)[1:] if language == "console" else []:
                    command, _, expected = step.partition("\n")
                    if SANITIZED and re.search("Segmentation fault|SIGSEGV", expected):
                        continue  # a sanitizer would stop the bug before it crashes
                    output = self.shell(command, page.stem)
                    output = re.sub(
                        r"(?m)^bash: line \d+: +\d+ (\w[\w ]*?)( \(core dumped\))?(  .*| TDF.*)?$",
                        r"\1",
                        output,
                    )
                    self.assertEqual(
                        VARYING.sub("#", output),
                        VARYING.sub("#", expected),
                        f"{page.name}: {command}",
                    )
                    commands += 1
        self.assertGreater(commands, 15)

    def test_links_lead_somewhere(self):
        for page in [SOURCE / "README", *(SOURCE / "docs").glob("*.md")]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                    self.assertIn(
                        anchor,
                        [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings],
                        page.name,
                    )

    @unittest.skipIf(SANITIZED, "a sanitizer would stop the bug before it crashes")
    def test_the_demo_explains_its_crash(self):
        output = self.shell(shlex.quote(str(SOURCE / "examples/shop/demo.sh")), "demo")
        self.assertRegex(
            output,
            r'"clerk-\d" crashed at .*\n  SIGSEGV.*\n  #0 +serve at main.c:\d+\n(.+\n)*'
            r" +open for .* order \d+ asks for jam\n.*jam is on shelf 0x0\n",
        )
        self.assertIn("jam is now withdrawn", output)
        timeline = json.loads(self.shell("tdfc decode --format=perfetto shop.trace", "demo"))
        ends = [event.get("args") for event in timeline["traceEvents"] if event["ph"] == "E"]
        self.assertEqual(ends[-1], {"unfinished": True})
        visits = self.shell("tdfc decode --select='shop{span}' shop.trace", "demo")
        self.assertIn("order 1 has left the shop", visits)

    def test_the_example_of_libtdf(self):
        examples = shlex.quote(str(SOURCE / "examples"))
        script = f"""tdfc compile {examples}/shop/shop.tdf
            cc {examples}/render/render.c $(pkg-config --cflags --libs tdf) -o render
            printf '\\007\\0\\0\\0tea\\0' | ./render ut_shop.dat shop 0"""
        self.assertEqual(
            self.shell(script, "render"), "order 7 asks for tea\n  order = 7\n  item = tea\n"
        )


if __name__ == "__main__":
    unittest.main()

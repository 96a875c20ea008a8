"""check --compile-commands: the project's own compiler finds the types of arguments."""

import itertools
import json
import os
import signal
import subprocess
import unittest
from typing import Any

from findings import CheckCase, event, tdf
from support import DATA, RUNTIME_INCLUDE, TDFC, needs

MODULE = tdf(
    event("Trc_a", "%d %.*s"),
    event("Trc_z", "%zu %llu"),
    event("Trc_last", "%p %d", "Overhead=9"),
)
USE = """
    #include "ut_m.h"
    void use(const char *name, int length, int64_t big, size_t size)
    {
        Trc_a(1, length, name); Trc_a(big,
                                      name,
                                      length);
        Trc_z(length, size);
        Trc_last(0, name, big);
        Trc_z(name, big);
    }
"""
SWAPPED = ["type 5:35", "type 6:35"]
BAD = '#include "ut_m.h"\nvoid f(void) { Trc_a(1.5, 1, ""); }\n'


@needs("gcc", "g++", "clang")
class CompileCommands(CheckCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("m.tdf", MODULE)

    def commands(self, *commands: str, directory: str = ".") -> None:
        """Each ends with its file."""
        place = str(self.dir / directory)
        entries = [{"directory": place, "file": c.split()[-1], "command": c} for c in commands]
        self.write("compile_commands.json", json.dumps(entries))

    def survey(self, *options: str) -> list[Any]:
        includes = [f"--compiler-flag={flag}" for flag in (f"-I{DATA}/omr", RUNTIME_INCLUDE)]
        quiet = "-Wno-unused-tracepoint"
        return self.check("--compile-commands=.", quiet, *includes, *options, "m.tdf")

    def spots(self, *options: str) -> list[str]:
        found = self.survey(*options)
        return [f"{f['check'].split('-')[1]} {f['line']}:{f['column']}" for f in found]

    def tree(self) -> list[str]:
        return sorted(str(path) for path in self.dir.rglob("*"))

    @needs("i686-linux-gnu-g++", "x86_64-linux-gnu-g++")
    def test_verdicts(self) -> None:
        self.write("use.c", USE)
        wanted = {
            ("omr", 64): ["cut 4:35", *SWAPPED, "type 7:11", "cut 8:23"],
            ("omr", 32): ["type 4:35", *SWAPPED, "type 7:19", "cut 8:23"],
            ("native", 64): ["cut 4:35", *SWAPPED, "cut 8:23", "type 9:11"],
            ("native", 32): ["cut 4:35", *SWAPPED, "cut 8:23", "type 9:11"],
        }
        for (target, bits), clang, cxx in itertools.product(wanted, (0, 1), (0, 1)):
            machine = "i686-linux-gnu" if bits == 32 else "x86_64-linux-gnu"
            compiler = f"clang --target={machine}" if clang else f"{machine}-gcc"
            language = "-xc++ -std=c++98" if cxx else "-std=c89" if target == "omr" else "-std=c99"
            self.commands(f"{compiler} {language} -ffreestanding -pedantic-errors -c use.c")
            with self.subTest(target=target, compiler=compiler, language=language):
                self.assertEqual(self.spots(f"--target={target}"), wanted[target, bits])

    def test_extra_flag_note_and_baseline(self) -> None:
        self.write("use.c", USE)
        self.commands("clang --target=x86_64-linux-gnu -ffreestanding use.c")
        found = self.survey("--target=omr", "--compiler-flag=-m32")[0]
        self.assertIn("on a 32-bit machine", found["message"])
        self.assertEqual([(n["file"], n["line"]) for n in found["notes"]], [("m.tdf", 2)])
        self.tdfc("check", "--compile-commands=.", "--write-baseline=accepted", "m.tdf")
        self.assertIn("argument-type Trc_a/2 use.c", (self.dir / "accepted").read_text())
        self.write("use.c", "\n\n" + USE)
        self.assertEqual(self.spots("--baseline=accepted"), [])
        self.assertEqual(self.check("--baseline=accepted", "m.tdf"), [])

    def test_a_mended_argument_leaves_a_stale_line(self) -> None:
        self.write("use.c", BAD + "#if 0\nTrc_a();\n#endif\n")
        self.commands("gcc use.c")
        options = ["--compile-commands=.", "-Wno-unused-tracepoint", "m.tdf"]
        self.tdfc("check", "--sources=use.c", "--write-baseline=accepted", *options)
        self.write("use.c", '#include "ut_m.h"\n')
        self.assert_finds(self.check("--baseline=accepted", *options), "stale-baseline 3")

    def test_headers_of_the_project_lose(self) -> None:
        stale = "#ifndef UTE_M_MODULE_HEADER\n#define Trc_a(a, b, c)\n#endif\n"
        opening = "#if 1\n#define _GNU_SOURCE\n#include <string.h>\n#endif\n"
        self.write("src/a.c", opening + BAD + 'void g(void) { Trc_a(1, 1, strchrnul("", 0)); }\n')
        for place, compiler in itertools.product(("src", "gen"), ("gcc", "clang")):
            header = self.write(f"{place}/ut_m.h", stale)
            self.commands(f"{compiler} -iquote gen -Igen src/a.c")
            self.assertEqual(self.spots(), ["type 6:22"])
            header.unlink()

    def test_absent_header_in_a_directory(self) -> None:
        for name, compiler in itertools.product(("gen/ut_m.h", "../../x/ut_m.h"), ("gcc", "clang")):
            self.write("a.c", BAD.replace("ut_m.h", name))
            self.commands(f"{compiler} a.c")
            self.assertEqual(self.spots(), ["type 2:22"])

    def test_each_once_and_all_of_them(self) -> None:
        wrapped = '#define SAY(x) Trc_a(x, 1, "")\nvoid g(void) {\n' + "  SAY(1.5);\n" * 30 + "}\n"
        self.write("café.h", BAD + wrapped)
        self.write("a.c", '#include "café.h"\n')
        self.write("b.cpp", '#include "./café.h"\n')
        for commands in (["gcc a.c"], ["clang a.c"], ["gcc a.c", "g++ b.cpp", "clang b.cpp"]):
            self.commands(*commands)
            found = [(f["file"], f["line"]) for f in self.survey()]
            self.assertEqual(found, [("café.h", line) for line in (2, *range(5, 35))])

    def test_spans_and_templates(self) -> None:
        self.write("m.tdf", tdf('TraceSpan=Trc_s NoEnv Template="%s"'))
        self.write("a.cpp", """
            #include "ut_m.h"
            template <class T> void f(T value) { Trc_s_scope(value); }
            void g() { f(1); f(""); f(2u); Trc_s(Trc_s_begin(), 1.5); }
        """)  # fmt: skip
        for compiler in ("g++", "clang"):
            self.commands(f"{compiler} a.cpp")
            self.assertEqual(self.spots(), ["type 2:50", "type 3:53"])

    def test_commands_are_tamed(self) -> None:
        self.write("a.c", BAD.replace("1.5", "TEXT") + BAD.replace(" f(", " g("))
        self.write("build/more.rsp", "-MD -MF a.d @most.rsp")
        self.write("build/most.rsp", "'-DTEXT=\"a b\"' -Wfatal-errors -fdiagnostics-color=always")
        writers = "-Wp,-MMD,b.d -save-temps --coverage -fstack-usage -fmax-errors=1 -o a.o -c"
        self.commands(
            f"/absent/ccache gcc @more.rsp {writers} ../a.c",
            "absent-assembler a.s",
            "gcc ut_m.c",
            directory="build",
        )
        before = self.tree()
        self.assertEqual(self.spots(), ["type 2:22", "type 4:22"])
        self.assertEqual(self.tree(), before)

    def test_other_errors_and_choice_of_files(self) -> None:
        self.write("a/a.c", BAD + "int x = first;\nint y = second;\n")
        self.write("ab/b.c", '#include "absent.h"\n')
        self.write("c.c", "has no tracepoint")
        self.commands("gcc a/a.c", "gcc ab/b.c", "gcc c.c")
        found = self.survey()
        failed = [f["message"] for f in found if f["check"] == "not-compiled"]
        self.assertEqual(len(found), 3)
        self.assertRegex("|".join(failed), "a.c:3:9: error: 'first'.*absent.h")
        for option in ("--sources=a", "--exclude=ab"):
            self.assertEqual({f["file"] for f in self.survey(option)}, {"a/a.c"})

    def test_failures(self) -> None:
        for text, words in (
            ("[{", "not JSON"),
            ("{}", "not a list"),
            ('[{"file": "a.c"}]', "entry 1 needs"),
            ('[{"directory": ".", "file": "a.c", "command": "cc \'a"}]', "unclosed quote"),
            ('[{"directory": ".", "file": "a.c", "arguments": ["./no-cc"]}]', "run ./no-cc"),
            ('[{"directory": "gone", "file": "a.c", "command": "cc"}]', "enter gone"),
        ):
            self.write("db.json", text)
            done = self.tdfc("check", "--compile-commands=db.json", "m.tdf", status=2)
            self.assertIn(words, done.stderr)

    def test_signal_leaves_nothing(self) -> None:
        os.mkfifo(self.dir / "alive")
        self.write("slow", "#!/bin/sh\nexec sleep 600 >alive\n").chmod(0o755)
        (self.dir / "tmp").mkdir()
        self.commands("./slow a.c")
        environment = self.environment({"TMPDIR": "tmp"})
        command = [str(TDFC), "check", "--compile-commands=.", "m.tdf"]
        with subprocess.Popen(command, cwd=self.dir, env=environment) as tdfc:
            with open(self.dir / "alive", "rb") as alive:
                self.assertEqual(len(os.listdir(self.dir / "tmp")), 1)
                tdfc.terminate()
                self.assertEqual(alive.read(), b"")
        self.assertEqual(tdfc.returncode, -signal.SIGTERM)
        self.assertEqual(os.listdir(self.dir / "tmp"), [])


if __name__ == "__main__":
    unittest.main()

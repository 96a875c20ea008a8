"""The rule of fit: check --against and decode agree, and decode says when it has to guess."""

import json
import random
import shutil
import unittest
from typing import NamedTuple

from findings import CheckCase, event, tdf
from omr_trace import START_TICKS, Machine, Thread
from support import BUILD, SOURCE
from test_compatibility import BREAKING, LEGAL, SUSPECT, A, B, C, D

RECORDING = {"TDF_TRACE": "all", "TDF_TRACE_FILE": "run/t.trace"}
MISFITS = {"tracepoint-inserted", "tracepoint-moved", "tracepoint-removed", "arguments-changed"}
REFUSED = "[no catalog fits"


class FitCase(CheckCase):
    def record(self, definitions: list[str], body: str) -> None:
        """Compile into `built`, and leave the trace where no catalog is."""
        self.tdfc("compile", "--no-embed", "-o", "built", *definitions)
        sources = sorted(self.dir.glob("built/*.c"))
        includes = "".join(f'#include "{path.with_suffix(".h")}"\n' for path in sources)
        self.write("main.c", f"{includes}int main(void) {{ {body} }}\n")
        (self.dir / "run").mkdir()
        self.run_program(self.build_native("-O0", "main.c", *sources), env=RECORDING)

    def decode(self, *arguments: str, **options) -> tuple[list[dict], str]:
        done = self.tdfc("decode", "--format=json", *arguments, "run/t.trace", **options)
        rows = [json.loads(line) for line in done.stdout.splitlines()]
        return [row for row in rows if row["type"] == "tracepoint"], done.stderr


class Table(FitCase):
    def test_decode_gives_the_verdicts_of_check(self) -> None:
        self.write("old.tdf", tdf(A, B, C, D))
        self.record(["old.tdf"], 'a(1); b((void *)2); c("x"); d();')
        for lines in LEGAL + [row[0] for row in SUSPECT]:
            with self.subTest(lines):
                self.write("new.tdf", tdf(*lines))
                records, _ = self.decode("--catalog=new.tdf")
                values = [[str(value) for value in r["args"].values()] for r in records]
                self.assertEqual([values[0], values[2], values[3]], [["1"], ["x"], []])
                self.assertEqual(int(values[1][0], 0), 2)
        for lines, _, _ in BREAKING:
            with self.subTest(lines):
                self.write("new.tdf", tdf(*lines))
                records, _ = self.decode("--catalog=new.tdf", status=1)
                self.assertEqual([r["message"].startswith(REFUSED) for r in records], [True] * 4)


class Line(NamedTuple):
    name: str
    words: str  # empty for a line without a template
    specifier: str
    obsolete: bool

    def text(self, module: str) -> str:
        template = f' Template="{self.words} {self.specifier}"' if self.words else ""
        return f"TraceEvent={module}_{self.name} NoEnv{' Obsolete' * self.obsolete}{template}"


class RandomEdits(FitCase):
    """Few names and specifiers, so that edits collide. Each module is a case of its own."""

    MODULES, ROUNDS = 30, 40
    NAMES = ["ant", "bee", "cod", "doe", "elk", "fox", "gnu", "hen"]

    def new_line(self, name: str) -> Line:
        if self.random.random() < 0.1:
            return Line(name, "", "", True)
        words = f"w{self.random.randrange(1000)}"
        specifier = self.random.choice(["%d", "%d", "%u", "%lld"])
        return Line(name, words, specifier, self.random.random() < 0.1)

    def edit(self, lines: list[Line]) -> None:
        at, other = (self.random.randrange(len(lines)) for _ in "12")
        line, fresh = lines[at], self.new_line(self.random.choice(self.NAMES))
        replacements = [
            [line._replace(name=fresh.name)],
            [line._replace(obsolete=not line.obsolete or not line.words)],
            [fresh._replace(name=line.name)],
            [fresh],
            [fresh, line],
            [],
        ]
        choice = self.random.randrange(len(replacements) + 4)
        if choice < len(replacements):
            lines[at : at + 1] = replacements[choice]
        elif choice == len(replacements):
            lines[at], lines[other] = lines[other], line
        elif choice == len(replacements) + 1:
            lines.append(fresh)
        else:
            lines[at] = line._replace(name=fresh.name, obsolete=line.obsolete or other == 0)
            lines.append(self.new_line(line.name))

    def edited(self, old: list[Line]) -> list[Line]:
        while True:
            lines = list(old)
            for _ in range(self.random.randint(1, 3)):
                self.edit(lines)
            live = [line.name for line in lines if not line.obsolete]
            if len(live) == len(set(live)):
                return lines

    def save(self, directory: str, modules: dict[str, list[Line]]) -> None:
        for name, lines in modules.items():
            self.write(f"{directory}/{name}.tdf", tdf(*(x.text(name) for x in lines), module=name))

    def test_check_and_decode_agree(self) -> None:
        self.random = random.Random(1)
        old = {}
        while len(old) < self.MODULES:
            lines = [self.new_line(name) for name in self.random.sample(self.NAMES, 4)]
            if not all(line.obsolete for line in lines):
                old[f"m{len(old)}"] = lines
        self.save("old", old)
        calls = [f"{m}_{x.name}(7);" for m, lines in old.items() for x in lines if not x.obsolete]
        self.record([f"old/{name}.tdf" for name in old], " ".join(calls))

        outcomes = []
        for _ in range(self.ROUNDS):
            new = {name: self.edited(lines) for name, lines in old.items()}
            self.save("new", new)
            findings = self.check("--against=old", "new")
            records, _ = self.decode("--catalog=new", status=None)
            for name in old:
                found = {f["check"] for f in findings if f["file"] == f"new/{name}.tdf"}
                messages = [r["message"] for r in records if r["module"] == name]
                with self.subTest(old=old[name], new=new[name]):
                    outcomes.append(self.judge(old[name], new[name], found, messages))
        for outcome in "refused", "suspect", "passed":
            self.assertGreater(outcomes.count(outcome), 50, outcome)

    def judge(self, old: list[Line], new: list[Line], found: set[str], messages: list[str]) -> str:
        recorded = [number for number, line in enumerate(old) if not line.obsolete]
        if found & MISFITS:
            self.assertEqual([m.startswith(REFUSED) for m in messages], [True] * len(recorded))
            return "refused"
        self.assertEqual(messages, [f"{new[number].words} 7" for number in recorded])
        strangers = [
            before.name != after.name
            and (before.words != after.words or (before.obsolete and not after.obsolete))
            for before, after in zip(old, new)
        ]
        self.assertEqual(found, {"number-reused"} if any(strangers) else set())
        return "suspect" if found else "passed"


class Rivals(FitCase):
    SECONDS, MILLIS = event("wait", "%d s"), event("wait", "%d ms")

    def setUp(self) -> None:
        super().setUp()
        self.write("m.tdf", tdf(self.MILLIS))
        self.record(["m.tdf"], "wait(1500);")

    def release(self, path: str, *lines: str) -> None:
        (self.dir / path).parent.mkdir(exist_ok=True)
        self.write("source.tdf", tdf(*lines))
        form = "--format=text" if "text" in path else "--format=binary"
        self.tdfc("merge", form, "-o", path, "source.tdf")

    def shown(self, *arguments: str, **options) -> tuple[str, str]:
        records, said = self.decode(*arguments, **options)
        return records[0]["message"], said

    def test_catalogs_that_disagree_are_named_once(self) -> None:
        self.release("all/1.dat", self.SECONDS)
        self.release("all/2.dat", self.MILLIS)
        self.release("all/3.dat", self.SECONDS + " Level=9")
        self.release("all/4-text.dat", event("wait", "%d us"))
        shutil.copy(self.dir / "run/t.trace", self.dir / "run/u.trace")
        _, said = self.shown("--catalog=all", "run/u.trace")
        self.assertEqual(said.count("\n"), 1, said)
        self.assertIn("m.0; using all/1.dat and not all/2.dat, all/4-text.dat;", said)

    def test_names_of_arguments_are_text_too(self) -> None:
        self.release("all/1.dat", self.MILLIS + " Args=least")
        self.release("all/2.dat", self.MILLIS + " Args=most")
        self.assertIn("not all/2.dat", self.shown("--catalog=all")[1])

    def test_only_the_writers_own_release_rules_out_later_ones(self) -> None:
        self.release("all/2.dat", self.SECONDS, A)
        self.release("all/3.dat", self.MILLIS, A, B)
        self.assertIn("using all/2.dat and not all/3.dat", self.shown("--catalog=all")[1])
        self.release("all/1.dat", self.MILLIS)
        self.assertEqual(self.shown("--catalog=all"), ("1500 ms", ""))

    def test_what_the_trace_cannot_hold_may_differ(self) -> None:
        self.release("all/2.dat", self.MILLIS, A)
        self.release("all/3.dat", self.MILLIS, B)
        self.assertEqual(self.shown("--catalog=all"), ("1500 ms", ""))

    def test_forms_of_one_release_agree_and_the_fullest_is_used(self) -> None:
        line = self.MILLIS + " Args=time"
        self.release("all/1-text.dat", line)
        self.release("all/2.dat", line)
        self.write("all/m.tdf", tdf(line))
        records, said = self.decode("--catalog=all")
        self.assertEqual((records[0]["args"], said), ({"time": 1500}, ""))

    def test_the_order_of_places_decides(self) -> None:
        self.release("first/m.dat", event("pause", "%d ms"))
        self.release("second/m.dat", event("pause", "%d s"))
        message, said = self.shown(env={"TDF_CATALOG_PATH": "first:second"})
        self.assertEqual((message, "disagree" in said), ("1500 ms", False))

    def test_a_text_catalog_ends_the_usual_search(self) -> None:
        self.release("text.dat", self.MILLIS)
        self.release("run/m.dat", self.MILLIS + " Args=time")
        self.assertEqual(self.decode("--catalog=text.dat")[0][0]["args"], {"arg1": 1500})


class OmrRivals(FitCase):
    def test_only_the_catalogs_of_one_place_are_rivals(self) -> None:
        machine, buffers = Machine(), []
        thread = Thread(machine, 0x10, "main", buffers)
        thread.trace("m", 0, START_TICKS, machine.pack("i", 1500))
        thread.flush()
        self.write("run/t.trace", machine.header() + b"".join(buffers))
        self.write("run/1.tdf", tdf(event("wait", "%d s")))
        self.write("run/2.tdf", tdf(event("wait", "%d s"), A))
        self.assertEqual(self.decode()[1], "")
        self.write("run/3.tdf", tdf(event("wait", "%d ms")))
        self.assertIn("using run/1.tdf and not run/3.tdf;", self.decode()[1])
        self.assertEqual(self.decode("--catalog=run/3.tdf")[1], "")


class Library(FitCase):
    PROGRAM = """
        #include "format/name_hash.h"
        #include <stdio.h>
        #include <tdf.h>
        int main(void)
        {
            TdfCatalog *old, *new;
            if (tdf_catalog_open("old.dat", &old) || tdf_catalog_open("new.dat", &new))
                return 1;
            uint32_t hashes[] = {name_hash("open"), name_hash("close")}, renamed = 9;
            uint64_t fingerprint = tdf_module_fingerprint(tdf_catalog_module(old, 0), 2);
            const TdfModule *reader = tdf_catalog_module(new, 0);
            TdfFit fit = tdf_module_fit(reader, 2, fingerprint, hashes, &renamed);
            printf("%d %u", (int)fit, (unsigned)renamed);
            tdf_catalog_close(old);
            tdf_catalog_close(new);
        }
    """

    def test_each_answer(self) -> None:
        def save(path: str, *lines: str) -> None:
            self.write("m.tdf", tdf(*lines))
            self.tdfc("merge", "-o", path, "m.tdf")

        opened, closed = event("open", "%d"), event("close", "%d")
        save("old.dat", opened, closed)
        self.write("main.c", self.PROGRAM)
        includes = (f"-I{SOURCE}/src", f"-I{SOURCE}/src/catalog")
        program = self.build_native(*includes, "main.c", f"-L{BUILD}/.libs", "-ltdf")
        for lines, answer in (
            ([event("open", "%x"), event("shut", "%d"), event("sync")], "0 1"),
            ([opened], "1 0"),
            ([event("open", "%s"), closed], "2 0"),
            ([closed, opened], "3 0"),
        ):
            save("new.dat", *lines)
            self.assertEqual(self.run_program(program).stdout, answer)


if __name__ == "__main__":
    unittest.main()

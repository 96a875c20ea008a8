"""tdfc merge and tdfc list, and catalogs as input."""

import random
import unittest

from findings import CheckCase, event, tdf, xml

KINDS = ["Event", "Exception", "Entry", "Exit-Exception", "Mem", "Debug", "Perf-Exception"]
PIECES = ["%d", "%-8llx", "%zu", "%p", "%.*s", "%s", "%*.*f", "%hhu", "%%", '\\"', "\\\\", "\\n",
          " ", "\t", "é", "*/", "??/", "../", "//", "\x1b[0m", "word", "5.1"]  # fmt: skip
IN_TEXT = ("module", "number", "name", "kind", "level", "overhead", "template", "fields")


def random_line(chance: random.Random, number: int) -> str:
    text = "".join(chance.choices(PIECES, k=chance.randrange(8)))
    start = f"=Trc_{number} Level={chance.randrange(256)} Overhead={chance.randrange(11)} "
    start += " ".join(
        chance.sample(["NoEnv", "Test", "Group=a,b", "Obsolete"], chance.randrange(4))
    )
    if chance.randrange(8) == 0:
        return f'TraceAssert{start} Assert="P1"'
    return f'Trace{chance.choice(KINDS)}{start} Template="{text}"'


class Catalogs(CheckCase):
    def test_round_trips(self) -> None:
        for seed in range(25):
            with self.subTest(seed=seed):
                chance = random.Random(seed)
                for module in "abc":
                    lines = [random_line(chance, i) for i in range(chance.randrange(1, 30))]
                    self.write(f"in/{module}.tdf", tdf(*lines, module=module))
                self.tdfc("merge", "-o", "binary", "in")
                self.tdfc("merge", "-o", "copy", "binary")
                self.tdfc("merge", "--format=text", "-o", "text", "binary")
                self.tdfc("merge", "-o", "again", "text")
                self.tdfc("merge", "--format=text", "-o", "text again", "again")
                files = self.files()
                self.assertEqual(
                    [files["copy"], files["text again"]], [files["binary"], files["text"]]
                )
                wanted = self.tdfc_json("list", "in")
                self.assertEqual(self.tdfc_json("list", "binary"), wanted)
                self.assertEqual(
                    [[point[key] for key in IN_TEXT] for point in self.tdfc_json("list", "again")],
                    [[point[key] for key in IN_TEXT] for point in wanted],
                )

    def test_a_binary_catalog_holds_the_whole_module(self) -> None:
        lines = ["Submodules=s", "Auxiliary", "DATFileName=M.dat", event("a", "%d", "Args=x Test")]
        self.write("m.tdf", tdf(*lines, 'TraceAssert=b NoEnv Group=g Assert="P1"'))
        for target in ("--target=omr", "--target=native"):
            self.tdfc("compile", target, "-o", "first", "m.tdf")
            self.tdfc("compile", target, "-o", "second", "first/ut_m.dat")
            self.assertEqual(self.files("second"), self.files("first"))

    def test_modules_of_one_name_must_agree(self) -> None:
        self.write("a/m.tdf", tdf(event("a")))
        self.write("b/m.tdf", tdf(event("a", "other")))
        self.tdfc("compile", "-o", "a", "a")
        self.tdfc("tracegen", "-root", "a")
        self.tdfc("merge", "-o", "all.dat", "a")
        self.assertIn(
            "[duplicate-module]", self.tdfc("merge", "-o", "all.dat", "a", "b", status=1).stderr
        )
        self.assertEqual(self.files()["all.dat"], self.files("a")["ut_m.dat"])

    def test_a_directory_contributes_neither_the_output_nor_foreign_files(self) -> None:
        self.write("pom.xml", "<project/>")
        self.write("numbers.dat", "1.5\n2.5\n")
        for module in "mn":
            self.write("m.tdf", tdf(event("a"), module=module))
            self.tdfc("merge", "-o", "all.dat", ".")
        self.assertEqual([point["module"] for point in self.tdfc_json("list", "all.dat")], ["n"])

    def test_damaged_catalogs(self) -> None:
        self.write("m.tdf", tdf(event("a")))
        self.tdfc("compile", "m.tdf")
        whole = self.files()["ut_m.dat"]
        gap = b'5.1\nm.0 0 0 1 N a "  "\nm.2 0 0 1 N c "  "\n'
        for damaged in (b"", whole[:20], whole[:-1], whole[:-2] + b"x\0", gap):
            self.write("bad.dat", damaged)
            self.assertIn("[bad-catalog]", self.tdfc("list", "bad.dat", status=1).stderr)

    def test_untidy_text_catalog(self) -> None:
        self.write("m.dat", '\ufeff5.1\r\r m.0  2\t1 3 N a " >%d" \r'.encode())
        self.assertEqual(
            self.tdfc("list", "m.dat").stdout, 'm.0    entry           level 3  a "%d"\n'
        )
        self.assertIn("[bad-catalog]", self.tdfc("compile", "m.dat", status=1).stderr)

    def test_list(self) -> None:
        self.write("m.tdf", tdf(event("a", "\x1b[2J", "Group=\x07 Obsolete"), module="dock"))
        self.write("n.tdf", tdf(event("b")))
        listed = self.tdfc("list", "--module=dock", ".").stdout
        self.assertEqual(
            listed, 'dock.0    event           level 1  a {\\x07} obsolete "\\x1b[2J"\n'
        )
        self.assertIn(
            "did you mean 'dock'", self.tdfc("list", "--module=dok", ".", status=1).stderr
        )

    def test_events_in_a_text_catalog(self) -> None:
        self.write("m.xml", xml('<Event name="E"><Field name="f" type="int"/></Event>'))
        text = self.tdfc("merge", "--format=text", "-o", "-", "m.xml").stdout
        self.assertEqual(text, '5.1\nm.0 0 0 1 N E "  E duration=%llu f=%d"\n')


if __name__ == "__main__":
    unittest.main()

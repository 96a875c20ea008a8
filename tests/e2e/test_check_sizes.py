"""tdfc check on inputs that multiply one size by another.

With work that grows as the product, each would run out of memory or far past the time limit, or
lose a finding.
"""

import subprocess
import unittest

from findings import CheckCase, cap_memory, event, tdf

LONG = 60000  # nearly a whole line
ENTRY = 'TraceEntry=Trc_M_f_Entry NoEnv Template=""'
EXIT = 'TraceExit=Trc_M_f_Exit NoEnv Template=""'


class Sizes(CheckCase):
    def run_check(self, *arguments: object, status: int) -> None:
        """For more findings than are worth reading."""
        self.tdfc(
            "check", *arguments, status=status, stderr=subprocess.DEVNULL, preexec_fn=cap_memory
        )

    def test_many_calls_of_a_name_that_is_defined_many_times(self) -> None:
        self.write("m.tdf", tdf(*[event("Trc_M_one", "%d")] * 200000))
        self.write("a.c", "Trc_M_one(1, 2); TrcEnabled_Trc_M_one;\n" * 200000)
        self.run_check("--sources=a.c", "m.tdf", status=1)

    def test_a_repeated_unknown_name_does_not_hide_a_later_slip(self) -> None:
        self.write("m.tdf", tdf(*(event(f"Trc_M_e{i}") for i in range(5000))))
        self.write("a.c", "Trc_Other_call();\n" * 5000 + "Trc_N_e1();\n")
        found = self.check("-Wno-unused-tracepoint", "--sources=a.c", "m.tdf")
        self.assert_finds(found, "undefined-tracepoint 5001", "did you mean 'Trc_M_e1'")

    def test_unclosed_calls_use_up_the_budget_of_their_own_file_only(self) -> None:
        self.write("m.tdf", tdf(event("Trc_M_one", "%d")))
        for unclosed, wanted in ((60, ["a.c", "b.c"]), (3000, ["b.c"])):
            self.write("a.c", "Trc_M_one(" * unclosed + "Trc_M_one(1, 2);")
            self.write("b.c", "Trc_M_one(1, 2);")
            self.assertEqual([f["file"] for f in self.check("--sources=.", "m.tdf")], wanted)

    def test_many_calls_of_an_assertion_with_a_long_condition(self) -> None:
        condition = "(" * (LONG // 2) + "P1" + ")" * (LONG // 2)
        self.write("m.tdf", tdf(ENTRY, EXIT, f'TraceAssert=Assert_M_t NoEnv Assert="{condition}"'))
        choices = "".join(f"#if A{i}\n#endif\n" for i in range(5))
        calls = "Assert_M_t(a);\n" * 60000
        self.write("a.c", f"void f() {{ Trc_M_f_Entry();\n{choices}{calls}Trc_M_f_Exit(); }}")
        self.assertEqual(self.places("--sources=a.c", "m.tdf"), [])

    def test_many_findings_with_notes_in_one_long_line(self) -> None:
        self.write("m.tdf", tdf(ENTRY, EXIT))
        count = 20000
        start = f"/* {'é' * (8 << 20)} */ void f() {{ Trc_M_f_Entry(); "
        returns = [f"if (a{i}) return; " for i in range(count)]
        line = start + "".join(returns) + "Trc_M_f_Exit(); }"
        self.write("a.c", f"// é\n{line}")
        found = self.check("--sources=a.c", "m.tdf")
        self.assertEqual(len(found), count)
        self.assertEqual(found[-1]["column"], line.rindex("return") + 1)
        self.assertEqual(found[-1]["notes"][0]["column"], line.index("Trc_M_f_Entry") + 1)

    def test_many_entries_after_one_that_repeats_a_group(self) -> None:
        first = f"{ENTRY} Group={','.join('a' * (LONG // 2))}"
        more = (f'TraceEntry=Trc_M_f_Entry{i} Group=a Template=""' for i in range(5000))
        self.write("m.tdf", tdf(first, *more))
        self.assertEqual(self.places("m.tdf", preexec_fn=cap_memory), ["limit 2"])

    def test_many_exits_outside_a_group_with_a_long_name(self) -> None:
        exits = (f'TraceExit=Trc_M_f_Exit{i} Template=""' for i in range(20000))
        self.write("m.tdf", tdf(f"{ENTRY} Group={'a' * LONG}", *exits))
        self.run_check("m.tdf", status=0)

    def test_many_changes_in_a_module_with_a_long_name(self) -> None:
        for name, template in (("old.tdf", "%d"), ("m.tdf", "%s")):
            lines = (event(f"Trc_M_e{i}", template) for i in range(20000))
            self.write(name, tdf(*lines, module="m" * LONG))
        self.run_check("--against=old.tdf", "--prefix-of=old.tdf", "m.tdf", status=1)

    def test_no_edits_that_would_flood_the_file_with_defaults(self) -> None:
        last = event("Trc_M_last", "%d")
        self.write("old.tdf", tdf(last))
        for count, has_edits in ((10, True), (20000, False)):
            inserted = (event(f"Trc_M_e{i}") for i in range(count))
            self.write("m.tdf", tdf(*inserted, "Defaults Test" + " " * LONG, last))
            found = self.check("--against=old.tdf", "m.tdf", preexec_fn=cap_memory)
            self.assert_finds(found, "tracepoint-inserted 2")
            self.assertEqual("edits" in found[0], has_edits)

    def test_many_named_sources_beside_many_modules(self) -> None:
        count = 4000
        for i in range(count):
            self.write(f"s/{i}.tdf", tdf(module=f"m{i}"))
            self.write(f"s/{i}.c", "")
        self.write("s/last.tdf", tdf(event("Trc_M_one")))
        named = [f"--sources=s/{i}.c" for i in range(count)]
        found = self.places(*named, "--exclude=other", "s", preexec_fn=cap_memory)
        self.assertEqual(found, ["unused-tracepoint 2"])

    def test_mending_beside_many_accepted_findings(self) -> None:
        for i in range(4000):
            self.write(f"old/{i}.tdf", tdf(event(f"Trc_e{i}", "%d"), module=f"m{i}"))
            self.write(f"new/{i}.tdf", tdf(event(f"Trc_e{i}", "%s"), module=f"m{i}"))
        self.tdfc("check", "--against=old", "--write-baseline=accepted", "new")
        before = self.files("new")
        self.run_check("--fix", "--against=old", "--baseline=accepted", "new", status=0)
        self.assertEqual(self.files("new"), before)


if __name__ == "__main__":
    unittest.main()

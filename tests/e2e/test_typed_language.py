"""Types in Args, Enum, Flags, Defaults and TraceSpan: how they are read, checked and compared."""

import unittest
from typing import Any

from catalog_file import FLAGS, KIND, Catalog
from findings import CheckCase, cap_memory, event, tdf

STATE = "Enum=State Values=idle,busy,gone:9"
SPAN = 'TraceSpan=Trc_M_s NoEnv Template="%d"'
TOP = 1 << 63


def typed(args: str, template: str = "%d", name: str = "a") -> str:
    return event(name, template, f"NoEnv Args={args}")


class TypedCase(CheckCase):
    def catalog(self, text: str) -> bytes:
        self.write("m.tdf", text.encode())
        self.tdfc("merge", "-o", "m.dat", "m.tdf")
        return (self.dir / "m.dat").read_bytes()

    def assert_same(self, lines: list[str], plain: list[str]) -> None:
        self.assertEqual(self.catalog(tdf(*lines)), self.catalog(tdf(*plain)))

    def found(self, lines: list[str], *options: str) -> list[Any]:
        self.write("m.tdf", tdf(*lines))
        return self.check(*options, "m.tdf", preexec_fn=cap_memory)

    def assert_cases(self, *cases: tuple[list[str], str, str]) -> None:
        for lines, wanted, words in cases:
            with self.subTest(lines):
                self.assert_finds(self.found(lines), wanted, words)


class SyntaxTest(TypedCase):
    def test_every_type_reaches_the_catalog(self) -> None:
        words = "State Mode errno signal bool bytes micros bytes-per-second key secret key:errno"
        types = ["x", *(f"x:{word}" for word in words.split())]
        declared = [STATE, STATE.replace("Enum=State", "Flags=Mode")]
        catalogs = {self.catalog(tdf(*declared, typed(args))) for args in types}
        catalogs |= {self.catalog(tdf(typed(args, "%.*s"))) for args in ("x", "x:ip", "x:blob")}
        self.assertEqual(len(catalogs), len(types) + 3)

    def test_blanks_case_and_order_change_nothing(self) -> None:
        plain = [STATE, typed("x:State:key,y:bytes:secret", "%d %zu")]
        untidy = typed("x : KEY :State , y: Secret:Bytes", "%d %zu").replace("Args", "args")
        self.assert_same([untidy, " enum = State VALUES = gone : 0X9 , idle:0,busy; // x"], plain)

    def test_a_list_goes_on_in_indented_lines(self) -> None:
        values = "Values=idle, // x\n\n// y\n\tbusy,\n  gone:9"
        lines = tdf(f"Enum=State {values}", typed("x:State"))
        for end in ("\n", "\r\n", "\r"):
            self.assertEqual(
                self.catalog(lines.replace("\n", end)), self.catalog(tdf(STATE, typed("x:State")))
            )

    def test_implied_values(self) -> None:
        for kind, implied, spelt in (
            ("Enum", "a:-2,b,c,d,e:0x10,f", "a:-2,b:-1,c:0,d:1,e:16,f:17"),
            ("Flags", "none:0,a,b,both:3,c", "none:0,a:1,b:2,both:3,c:4"),
            ("Flags", f"a:2,b:1,c,d:{TOP >> 1},e", f"a:2,b:1,c:4,d:{TOP >> 1},e:{TOP:#x}"),
        ):
            use = typed("x:T", "%llx")
            self.assert_same([f"{kind}=T Values={implied}", use], [f"{kind}=T Values={spelt}", use])

    def test_a_colon_is_a_letter_elsewhere(self) -> None:
        line = event("Args", "%d", "Args=x:key Group=a:b,Args,c:d")
        lines = ["DATFileName=a:b.dat", r"CFilesOutputDirectory=C:\x", line]
        catalog = self.catalog(tdf(*lines))
        for text in (b"a:b.dat\0", b"\0a:b\0", b"\0c:d\0"):
            self.assertIn(text, catalog)

    def test_a_declared_name_comes_first(self) -> None:
        declared = "Enum=Signal Values=red,green"
        self.assertIn(b"green", self.catalog(tdf(declared, typed("x:Signal"))))
        self.assert_same([declared, typed("x:signal")], [typed("x:Signal")])

    def test_faulty_declarations(self) -> None:
        self.assert_cases(
            (["Enum=secret Values=a"], "bad-name 2", "built-in"),
            (["Enum=E", typed("x:E")], "syntax 2", "no constants"),
            (["Enum=E Value=a", typed("x:E")], "unknown-keyword 2", "did you mean 'Values'"),
            (["Enum=E Values=a b c"], "unknown-keyword 2", "commas"),
            (["Enum=E Values=a=1"], "syntax 2", "colon"),
            (["Enum=E Values=GET=1,POST=2"], "syntax 2", "colon"),
            (["Enum=E Values=GET = 1, POST = 2"], "syntax 2", "colon"),
            (["Enum=E Values=a,", "  GET=1"], "syntax 3", "colon"),
            (["Enum=E GET,POST"], "syntax 2", "follow Values="),
            (["Enum=E GET=1,POST=2"], "syntax 2", "follow Values="),
            (["Enum=E Values=a:1:2"], "syntax 2", "has a value already"),
            (["Enum=E Values=a,", typed("x:E")], "syntax 2", "ends with a comma"),
            (["Enum=E Values=a,", "  " + typed("x:E")], "syntax 2", "ends with a comma"),
            (["Enum=E Values=a,"], "syntax 2", "ends with a comma"),
            (["Enum=E Values=a", "  b,c"], "unknown-keyword 3", "with a comma"),
            (["Enum=E Values=a-b", typed("x:E,y:E", "%d %d")], "bad-name 2", "a constant"),
            (["Enum=E Values=a", "Flags=E Values=b"], "duplicate-name 3", "indent"),
            (["Enum=E Values=a,a"], "duplicate-constant 2", "the name"),
            (["Flags=E Values=a,b:1"], "duplicate-constant 2", "the value"),
            (["Enum=E Values=a:010"], "bad-number 2", "octal"),
            (["Enum=E Values=a:0x"], "bad-number 2", "whole number"),
            (["Enum=E Values=a:1<<2"], "bad-number 2", "whole number"),
            (["Flags=E Values=a:-1"], "bad-number 2", "no sign"),
            ([f"Enum=E Values=a:{2 * TOP}"], "constant-overflow 2", "64 bits"),
            ([f"Enum=E Values=a:{-TOP - 1}"], "constant-overflow 2", "64 bits"),
            ([f"Enum=E Values=a:{2 * TOP - 1},b"], "constant-overflow 2", "'b'"),
            ([f"Enum=E Values=a:-1,b:{TOP}"], "constant-overflow 2", "neither"),
            ([f"Flags=E Values=a:{TOP},b"], "constant-overflow 2", "'b'"),
        )

    def test_faulty_arguments(self) -> None:
        self.assert_cases(
            ([STATE, typed("x:state")], "unknown-type 3", "did you mean 'State'"),
            ([typed("x:erno")], "unknown-type 2", "did you mean 'errno'"),
            ([typed("x:Colour:other")], "unknown-type 2", "declare it"),
            ([typed("x:ms")], "unknown-type 2", "'millis'"),
            ([typed("x:us")], "unknown-type 2", "'micros'"),
            ([typed("x:NS")], "unknown-type 2", "'nanos'"),
            ([typed("x:percent")], "unknown-type 2", "'percentage'"),
            ([typed("x:boolean")], "unknown-type 2", "'bool'"),
            ([typed("x:ipv4")], "unknown-type 2", "'ip'"),
            ([typed("x:IPv6")], "unknown-type 2", "'ip'"),
            ([typed("x:hex")], "unknown-type 2", "%x"),
            (["Enum=Hex Values=a", typed("x:hex")], "unknown-type 3", "'Hex'"),
            ([typed("x:bytes", "%.*s")], "type-mismatch 2", "'blob'"),
            ([typed("n,x:blob", "%.*s")], "args-count 2", "%.*s takes one name"),
            (['TraceEvent=Trc_M_a Args=x: Template="%d"'], "syntax 2", "a type is missing"),
            (['TraceEvent=Trc_M_a Template="%d" Args=x:'], "syntax 2", "a type is missing"),
            (['TraceEvent=Trc_M_a Args=x, Template="%d"'], "syntax 2", "remove the comma"),
            ([typed("x:blob", "%s")], "type-mismatch 2", "%.*s"),
            ([typed("x:ip", "%u")], "type-mismatch 2", "%.*s"),
            ([STATE, typed("x:State", "%p")], "type-mismatch 3", "integer"),
            ([typed("x:bool", "%f")], "type-mismatch 2", "integer"),
            ([typed("x:bytes", "%s")], "type-mismatch 2", "number"),
            ([typed("x:address,y:millis", "%p %f")], "", ""),
            ([typed("x:millis:key:nanos")], "conflicting-types 2", "'millis'"),
        )

    def test_constants_fit_a_width_with_either_sign(self) -> None:
        for values, specifier, fits in (
            ("a:0x80000000", "%d", True),
            ("a:0x100000000", "%x", False),
            ("a:-128,b:127", "%hhu", True),
            ("a:-129", "%hhd", False),
            ("a:-1,b:255", "%hhd", False),
            (f"a:{2 * TOP - 1}", "%d", False),
            (f"a:{-TOP}", "%lld", True),
        ):
            found = self.found([f"Enum=E Values={values}", typed("x:E", specifier)])
            self.assert_finds(found, "" if fits else "constant-overflow 3")

    def test_names_in_the_header_differ(self) -> None:
        self.assert_cases(
            (["Enum=A_b Values=c", "Enum=A Values=b_c"], "duplicate-name 3", "'m_A_b_c'"),
            ([STATE, event("m_State_idle")], "duplicate-name 3", "'m_State_idle'"),
            ([SPAN, event("Trc_M_s_begin")], "duplicate-name 3", "'Trc_M_s_begin'"),
            ([event("Trc_M_s_scope"), SPAN], "duplicate-name 2", "'Trc_M_s_scope'"),
            ([SPAN, SPAN], "duplicate-name 3", "already defined"),
            ([SPAN + " Obsolete", event("Trc_M_s_begin")], "", ""),
        )

    def test_keys_of_entry_and_exit(self) -> None:
        entry = 'TraceEntry=a_Entry Args=n,id:key Template="%d %d"'
        self.assert_cases(
            ([entry, 'TraceExit=a_Exit Args=id:key Template="%llu"'], "", ""),
            ([entry, 'TraceExit=b_Exit Template=""'], "", ""),
            ([entry, 'TraceExit=a_Exit Obsolete Template=""'], "", ""),
            (['TraceExit=a_Exit2 Template=""', entry], "key-mismatch 2", "no key"),
            ([entry, 'TraceExit=a_Exit Args=n:key Template="%d"'], "key-mismatch 3", "'n'"),
            ([entry, 'TraceExit=a_Exit Args=id:key Template="%s"'], "key-mismatch 3", "string"),
        )

    def test_limits(self) -> None:
        def enum(count: int) -> str:
            return "Enum=E Values=" + ",\n ".join(f"c{i}" for i in range(count))

        uses = [typed("x:E", name=f"a{i}") for i in range(1000)]
        self.assert_finds(self.found([enum(10001)]), "limit 10002", "10000")
        self.assert_finds(self.found([enum(10000), *uses[:100]]), "")
        self.assert_finds(self.found([enum(10000), *uses]), "limit 10102", "1000000")
        lines = ["Defaults Group=" + "g" * 60000, *(event(f"a{i}") for i in range(5000))]
        self.assert_finds(self.found(lines), "limit 4476", "256 MiB")

    def test_omr(self) -> None:
        self.assert_finds(self.found([STATE, typed("x:State:key")], "--target=omr"), "")
        for line in (SPAN, event("a", "%b"), event("a", "%#llB")):
            self.assert_finds(self.found([line], "--target=omr"), "omr-unsupported 2")


class DefaultsTest(TypedCase):
    def test_fields_reach_the_lines_after(self) -> None:
        fields = "NoEnv Level=3 Overhead=2 Group=g,h Test Stack"
        own = "Env Level=1 Overhead=0 Group=k"
        a, b, c, d, e = (event(name, "", "") for name in "abcde")
        self.assert_same(
            [a, f"Defaults {fields}", b, f"{c} {own}", "defaults Level=5", d, "Defaults", e],
            [a, f"{b} {fields}", f"{c} {own} Test Stack", f"{d} Level=5", e],
        )

    def test_faults(self) -> None:
        self.assert_cases(
            (['Defaults Template=""', event("a")], "syntax 2", "cannot have a default"),
            (["Defaults Args=x"], "syntax 2", "cannot have a default"),
            (['Defaults Assert="P1"'], "syntax 2", "cannot have a default"),
            (["Defaults Env NoEnv"], "syntax 2", "contradicts"),
            (["Defaults Level=x", event("a"), event("b")], "bad-number 2", "Level"),
            (["Defaults=NoEnv"], "syntax 2", "takes no '='"),
            (["Defaults NoEnv,Level=3"], "syntax 2", "remove the comma"),
            (["Defaults Level=3, Overhead=1"], "syntax 2", "remove the comma"),
            (["Default NoEnv"], "unknown-keyword 2", "did you mean 'Defaults'"),
        )

    def test_a_field_without_effect_is_not_blamed_on_each_line(self) -> None:
        assertion = 'TraceAssert=c NoEnv Assert="P1"'
        lines = ["Defaults Stack", event("a"), event("b"), assertion]
        self.assert_finds(self.found(lines), "")
        self.assert_finds(self.found(lines, "--target=omr"), "ignored-field 2")
        self.assert_same(["Defaults Stack", assertion], [assertion])

    def test_tracegen_warns_that_the_original_differs(self) -> None:
        self.write("m.tdf", tdf("Defaults NoEnv", "Defaults", event("a")))
        self.assertEqual(self.tdfc("tracegen").stderr.count("ignores Defaults"), 1)


class SpanCallsTest(TypedCase):
    def test_calls(self) -> None:
        with_thread = SPAN.replace(" NoEnv", "")
        for line, code, wanted, words in (
            (SPAN, "s = Trc_M_s_begin(); Trc_M_s(s, 1);", "", ""),
            (SPAN, "Trc_M_s_scope(1);", "", ""),
            (with_thread, "Trc_M_s_begin(); Trc_M_s(t, s, 1); Trc_M_s_scope(t, 1);", "", ""),
            (SPAN, "#define TIME(x) Trc_M_##x##_scope(1)", "", ""),
            (SPAN, "", "unused-tracepoint 2", "'Trc_M_s'"),
            (SPAN, "Trc_M_s(1);", "argument-count 1", "the span first"),
            (SPAN, "Trc_M_s_begin(1);", "argument-count 1", "takes 0"),
            (SPAN, "Trc_M_s_scope();", "argument-count 1", "takes 1"),
            (SPAN, "Trc_M_s(s, 1); Trc_M_s_begn();", "undefined-tracepoint 1", "'Trc_M_s_begin'"),
            (SPAN + " Obsolete", "Trc_M_s_begin();", "obsolete-tracepoint 1", ""),
            (event("Trc_M_e"), "Trc_M_e(); Trc_M_e_begin();", "undefined-tracepoint 1", ""),
        ):
            with self.subTest(code):
                self.write("use.c", code + "\n")
                self.assert_finds(self.found([line], "--sources=use.c"), wanted, words)


class ReleaseTest(TypedCase):
    def assert_change(self, old: list[str], new: list[str], wanted: str, words: str = "") -> None:
        self.write("old.dat", self.catalog(tdf(*old)))
        self.write("old.tdf", tdf(*old))
        for release in ("old.tdf", "old.dat"):
            with self.subTest(old=old, new=new, release=release):
                self.assert_finds(self.found(new, f"--against={release}"), wanted, words)

    def test_built_in_types(self) -> None:
        for args in ("x:State", "x:errno", "x:bytes", "x:key:secret"):
            self.assert_change([typed("x")], [STATE, typed(args)], "")
            self.assert_change([STATE, typed(args)], [typed("x")], "")
        for old, new in (("errno", "signal"), ("bytes", "bool"), ("State", "nanos")):
            changed = [STATE, typed(f"x:{old}")], [STATE, typed(f"x:{new}")]
            self.assert_change(*changed, "meaning-changed 3", f"is {new}, but")
        self.assert_change([typed("x:millis")], [typed("x:micros")], "unit-changed 2")
        self.assert_change([SPAN.replace("Span", "Event")], [SPAN], "arguments-changed 2")

    def test_declared_types(self) -> None:
        def module(line: str) -> list[str]:
            name = line.split()[0].split("=")[1]
            return [line, typed(f"x:{name}"), typed(f"x:{name}", name="b")]

        both = "meaning-changed 3, meaning-changed 4"
        for old, new, wanted, words in (
            ("Enum=T Values=a,b", "Enum=T Values=a,b,c", "", ""),
            ("Enum=T Values=a,b", "Enum=T Values=x,y", "", ""),
            ("Enum=T Values=a,b", "Enum=U Values=b:1,a:0", "", ""),
            ("Enum=T Values=a,b", "Enum=T Values=a,c,b", "constant-renumbered 2", "'b'"),
            ("Enum=T Values=a,b", "Enum=T Values=b", "constant-renumbered 2", "'b'"),
            ("Flags=T Values=a,b", "Flags=T Values=a,c,b", "constant-renumbered 2", "0x4"),
            ("Enum=T Values=a:1", "Flags=T Values=a", both, "the flags T"),
            ("Enum=T Values=a,b", "Enum=U Values=x,y", both, "the enum U"),
        ):
            self.assert_change(module(old), module(new), wanted, words)


class StoredTest(TypedCase):
    def test_a_span_is_timed(self) -> None:
        stored = self.catalog(tdf(SPAN))
        self.tdfc("merge", "--format=text", "-o", "text.dat", "m.tdf")
        self.assertEqual(self.check("--against=text.dat", "m.tdf"), [])
        for word in (FLAGS, KIND):
            catalog = Catalog(stored)
            catalog.named("Trc_M_s").words[word] = 0
            self.write("bad.dat", catalog.encode())
            self.assertEqual(self.places("bad.dat"), ["bad-catalog None"])

    def test_a_meaning_that_does_not_suit_is_plain(self) -> None:
        stored = self.catalog(tdf(typed("text,real", "%s %f")))
        self.tdfc("compile", "-o", "plain", "m.dat")
        for meaning in (*range(1, 9), 255):
            catalog = Catalog(stored)
            for name in ("text", "real"):
                catalog.named(name).words[FLAGS] |= meaning << 8
            self.write("odd.dat", catalog.encode())
            self.assertEqual(self.check("--against=odd.dat", "m.tdf"), [])
            self.assertEqual(self.check("--against=m.tdf", "odd.dat"), [])
            self.tdfc("compile", "-o", "odd", "odd.dat")
            self.assertEqual(self.files("odd")["ut_m.h"], self.files("plain")["ut_m.h"])


if __name__ == "__main__":
    unittest.main()

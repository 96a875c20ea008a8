"""JFR definitions in both XML dialects."""

import unittest

from findings import CheckCase, cap_memory, xml

MODERN = """<Metadata>
<Event name="Fire" label="A &amp; B" description="*/ ??/" category="Kiln, Heat" thread="true"
       stackTrace="true" throttle="true">
  <Field name="class" type="Class" label="Class"/>
  <Field name="fuel" type="ulong" contentType="bytes" relation="Batch"/>
  <Field name="phase" type="Phase"/>
  <Field name="range" type="Range" struct="true"/>
</Event>
<Event name="Tick" startTime="false"/>
<Type name="Range"><Field name="low" type="short"/></Type>
<Type name="Phase">
  <Constant name="dry"/><Constant name="hot" value="5"/><Constant name="cold"/>
</Type>
<Relation name="Batch"/>
</Metadata>
"""
INCLUDE = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href='
LEGACY = f"""<!DOCTYPE trace SYSTEM "absent.dtd" [<!ENTITY % more SYSTEM "absent.mod"> %more;]>
<trace>
{INCLUDE}"my parts/types.xml"/>
{INCLUDE}"absent.xml"><xi:fallback/></xi:include>
<relation_decls><relation_decl id="Batch" uri="kiln/batch"/></relation_decls>
<events>
<event id="Fire" label="A &amp; B" description="*/ ??/" path="Kiln/Heat/fire" has_thread="true"
       has_stacktrace="true">
  <value field="class" type="CLASS" label="Class"/>
  <value field="fuel" type="BYTES" relation="Batch"/>
  <value field="phase" type="PHASE"/>
  <structvalue field="range" type="Range"/>
</event>
<event id="Tick" is_instant="true"/>
<struct id="Range"><value field="low" type="SHORT"/></struct>
</events>
</trace>
"""
TYPES = """<types><content_types><content_type id="Phase" jvm_type="PHASES">
  <Constant name="dry"/><Constant name="hot" value="5"/><Constant name="cold"/>
</content_type></content_types><primary_types>
<primary_type symbol="CLASS" datatype="U8" contenttype="CLASS"/>
<primary_type symbol="BYTES" datatype="U8" contenttype="BYTES"/>
<primary_type symbol="PHASE" datatype="U8" contenttype="PHASES"/>
<primary_type symbol="SHORT" datatype="SHORT" contenttype="NONE"/>
</primary_types></types>
"""
FIRE = {
    "module": "m", "number": 0, "name": "Fire", "kind": "event", "level": 1, "overhead": 0,
    "groups": ["Kiln", "Heat"], "obsolete": False, "template": None, "label": "A & B",
    "description": "*/ ??/", "instant": False, "thread": True, "stack_trace": True,
    "fields": [
        {"name": "class", "type": "string", "label": "Class"},
        {"name": "fuel", "type": "uint64", "unit": "bytes", "relation": "Batch"},
        {"name": "phase", "type": "uint64", "type_name": "Phase",
         "constants": {"dry": 0, "hot": 5, "cold": 6}},
        {"name": "range", "type": "struct", "type_name": "Range",
         "fields": [{"name": "low", "type": "int16"}]},
    ],
}  # fmt: skip


def with_field(attributes: str) -> str:
    return f'<Event name="E"><Field name="f" {attributes}/></Event>'


LOOP = '<Type name="T"><Field name="t" type="T" struct="true"/></Type>'
FAULTS = [
    (with_field('type="ulnog"'), "unknown-type", "did you mean 'ulong'"),
    (with_field('type="int" contentType="byte"'), "unknown-type", "did you mean 'bytes'"),
    (with_field('type="int" relation="R"'), "unknown-type", "relation"),
    ('<Type name="Unused"><Field name="f" type="nit"/></Type>', "unknown-type", "'int'"),
    (with_field(""), "syntax", "needs a type"),
    ("<Event/>", "syntax", "attribute name"),
    ('<Event name="E" thread="yes"/>', "syntax", "true or false"),
    ("<Event name=E/>", "syntax", "malformed XML"),
    ("<Event name=“E”/>", "encoding", "curly"),
    ('<Evnet name="E"/>', "unknown-keyword", "did you mean 'Event'"),
    ('<Event name="E" lable="x"/>', "ignored-field", "did you mean 'label'"),
    ('  Event name="E" label="a &amp; b"/>', "ignored-field", "text"),
    (with_field('type="int" array="true"'), "ignored-field", "arrays"),
    ('<Event name="a b"/>', "bad-name", ""),
    ('<Event name="E"/><Event name="E"/>', "duplicate-name", ""),
    ('<Event name="E"/><Type name="E"/>', "duplicate-name", "type"),
    ('<Type name="T"/><Type name="T"/>', "duplicate-name", ""),
    (with_field('type="int"/><Field name="f" type="int"'), "duplicate-name", ""),
    (
        '<Type name="T"><Constant name="a"/><Constant name="b" value="0"/></Type>',
        "duplicate-name",
        "value",
    ),
    ('<Type name="T"><Constant name="a" value="x"/></Type>', "bad-number", ""),
    (LOOP, "cycle", "contain itself"),
    (LOOP + with_field('type="T" struct="true"'), "cycle", "contain itself"),
    (f'{INCLUDE}"./m.xml"/>', "cycle", "includes itself"),
    (f'{INCLUDE}"file:///m.xml"/>', "bad-include", "URL"),
    (f'{INCLUDE}"/dev/null"/>', "bad-include", "cannot read"),
]


class Xml(CheckCase):
    def test_both_dialects_and_their_catalogs_agree(self) -> None:
        self.write("my parts/types.xml", TYPES)
        untidy = "\ufeff" + MODERN.replace("\n", "\r\n").replace('="', ' = " ').replace(
            "true", "TRUE"
        )
        for text in (MODERN.encode(), LEGACY.encode(), untidy.encode(), MODERN.encode("utf-16")):
            self.write("in.xml", text)
            self.assertEqual(self.tdfc("compile", "--module=m", "in.xml").stderr, "")
            for listed in (["--module=m", "in.xml"], ["ut_m.dat"]):
                fire, tick = self.tdfc_json("list", *listed)
                self.assertEqual(fire, FIRE)
                self.assertEqual(
                    [tick[key] for key in ("instant", "thread", "fields")], [True, False, []]
                )

    def test_faults(self) -> None:
        for line, check, words in FAULTS:
            with self.subTest(line):
                self.write("m.xml", xml(line))
                self.assert_finds(self.check("m.xml"), f"{check} 2", words)

    def test_includes_reach_the_depfile_and_the_diagnostics(self) -> None:
        self.write("m.xml", LEGACY)
        self.write("my parts/types.xml", TYPES)
        self.tdfc("compile", "--depfile=m.d", ".")
        rules = b"ut_m.dat: m.xml \\\n my\\ parts/types.xml\nmy\\ parts/types.xml:\n"
        self.assertEqual(self.files()["m.d"], rules)
        self.write("my parts/types.xml", TYPES.replace('datatype="SHORT"', 'datatype="U3"'))
        (found,) = self.check("m.xml")
        self.assertEqual([found["file"], found["line"]], ["my parts/types.xml", 7])

    def test_external_entities_are_not_loaded(self) -> None:
        self.write("more.txt", '<Event name="E"/>')
        self.write("m.xml", '<!DOCTYPE Metadata [<!ENTITY e SYSTEM "more.txt">]>' + xml("&e;"))
        self.assert_finds(self.check("m.xml"), "bad-include 2", "never loaded")

    def test_small_files_cannot_expand_without_bound(self) -> None:
        entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))
        laughs = f'<!DOCTYPE Metadata [<!ENTITY e0 "ha">{entities}]>' + xml('<Event name="&e10;"/>')
        pair = (
            '<Field name="a" type="T{0}" struct="true"/><Field name="b" type="T{0}" struct="true"/>'
        )
        types = [f'<Type name="T{i}">{pair.format(i + 1)}</Type>' for i in range(50)]
        types += ['<Type name="T50"><Field name="f" type="int"/></Type>']
        for text in (laughs, xml(*types), xml(*types, with_field('type="T0" struct="true"'))):
            self.write("m.xml", text)
            self.assertIn("limit", self.check("m.xml", preexec_fn=cap_memory)[0]["message"])

    def test_omr_cannot_record_events(self) -> None:
        self.write("m.xml", MODERN)
        self.assertEqual(self.places("--target=omr", "m.xml"), ["omr-unsupported None"])


if __name__ == "__main__":
    unittest.main()

"""Random typed modules show, in every output, the values that their program passed.

TDFC_SEED picks other modules than the usual ones.
"""

import json
import os
import re
import unittest
from decimal import Decimal
from random import Random

from recording import RECORDING, nanoseconds, tracepoints
from support import Case, needs
from test_exports import jfr_tools
from typed_modules import UNITS, Module, as_long

SEED = int(os.environ.get("TDFC_SEED", 1))
MODULES, TRACEPOINTS, CALLS = 3, 30, 5
DURATION = r"\[[\d.]+ [num]?s\] "


def java_duration(text):
    """PT1H2M3.5S in nanoseconds."""
    seconds = {"H": 3600, "M": 60, "S": 1}
    parts = re.findall(r"([\d.]+)([HMS])", text)
    return int(sum(Decimal(number) * seconds[unit] for number, unit in parts) * 10**9)


def from_jfr(value, unit):
    """Only later JDKs print an unsigned long without its sign."""
    if UNITS.get(unit):
        return java_duration(value)
    return as_long(value) if type(value) is int else value


def strictly(values):
    """As text, since to Python True equals 1."""
    return json.dumps(values)


class TypedPropertyTest(Case):
    built = None

    def setUp(self):
        super().setUp()
        random = Random(SEED)
        self.modules = [Module(f"m{n}", random, TRACEPOINTS, CALLS) for n in range(MODULES)]
        self.records = [record for module in self.modules for record in module.records]
        if self.built is None:
            self.record()
            type(self).built = {path.name: path.read_bytes() for path in self.dir.iterdir()}
        for name, contents in self.built.items():
            self.write(name, contents)

    def record(self):
        names = [module.name for module in self.modules]
        lines = ["#include <stddef.h>", "#include <stdint.h>"]
        lines += [f'#include "ut_{name}.h"' for name in names]
        lines += ["int main(void)", "{"]
        for module in self.modules:
            self.tdfc("compile", self.write(f"{module.name}.tdf", module.definitions()))
            lines += module.statements()
        self.write("main.c", "\n".join([*lines, "}\n"]))
        self.build_native("-O0", "main.c", *(f"ut_{name}.c" for name in names))
        self.run_program("./program", env=RECORDING)

    def beside_records(self, found):
        self.assertEqual(len(found), len(self.records))
        return zip(self.records, found)

    def decoded(self, *options):
        return tracepoints(self.tdfc_json("decode", *options, "t.trace"))

    def test_text(self):
        text = self.tdfc("decode", "t.trace").stdout
        found = list(re.finditer(r" m\d+\.\d+ +(\w+)[ *]+(.*)", text))
        for record, match in self.beside_records(found):
            kind = record.tracepoint.kind
            self.assertEqual(match[1].lower(), kind)
            duration = DURATION if kind == "span" else ""
            self.assertRegex(match[2], f"^{duration}got")
            self.assertEqual(re.sub(f"^{duration}", "", match[2]), record.message(), record)

    def test_json(self):
        for record, entry in self.beside_records(self.decoded()):
            tracepoint = record.tracepoint
            self.assertEqual((entry["name"], entry["kind"]), (tracepoint.name, tracepoint.kind))
            self.assertEqual(strictly(entry["args"]), strictly(record.by_name("json")), record)
            self.assertEqual(entry["message"], record.message())
            self.assertEqual(entry.get("units"), record.units())
            self.assertEqual("duration_ns" in entry, tracepoint.kind == "span")
            self.assertFalse({"raw_args", "problem"} & set(entry))

    def test_levels_from_defaults_and_the_group_of_spans(self):
        for selection, is_selected in {
            "all{level4}": lambda tracepoint: tracepoint.level <= 4,
            "all{Span}": lambda tracepoint: tracepoint.kind == "span",
            "all@1h": lambda tracepoint: tracepoint.kind != "span",
        }.items():
            self.assertEqual(
                [entry["name"] for entry in self.decoded(f"--select={selection}")],
                [r.tracepoint.name for r in self.records if is_selected(r.tracepoint)],
            )

    def test_list_of_the_definitions_and_of_the_catalog(self):
        for module in self.modules:
            listed = self.tdfc_json("list", f"ut_{module.name}.dat")
            self.assertEqual(listed, self.tdfc_json("list", f"{module.name}.tdf"))
            self.assertEqual(len(listed), TRACEPOINTS)
            for tracepoint, entry in zip(module.tracepoints, listed):
                self.assertEqual(entry.get("instant", True), tracepoint.kind != "span")
                keys = ("name", "meaning", "type_name", "constants", "unit", "key", "secret")
                self.assertEqual(
                    [{k: field[k] for k in keys if k in field} for field in entry["fields"]],
                    [argument.listed() for argument in tracepoint.arguments],
                )

    def test_perfetto(self):
        timeline = json.loads(self.tdfc("decode", "--format=perfetto", "t.trace").stdout)
        origin = nanoseconds({"time": timeline["otherData"]["start"]})
        events = [event for event in timeline["traceEvents"] if "values" in event["args"]]
        for (record, event), entry in zip(self.beside_records(events), self.decoded()):
            phase = "X" if record.tracepoint.kind == "span" else "i"
            self.assertEqual((event["name"], event["ph"]), (record.tracepoint.name, phase))
            expected = {"message": record.message(), "values": record.by_name("json")}
            expected.update({"units": record.units()} if record.units() else {})
            self.assertEqual(strictly(event["args"]), strictly(expected))
            start, duration = round(event["ts"] * 1000), round(event.get("dur", 0) * 1000)
            self.assertEqual(duration, entry.get("duration_ns", 0))
            self.assertEqual(origin + start + duration, nanoseconds(entry))

    @needs("jfr")
    def test_jfr(self):
        self.tdfc("decode", "--format=jfr", "-o", "t.jfr", "t.trace")
        decoded = self.decoded()
        for tool in jfr_tools():
            printed = self.run_program(tool, "print", "--json", "t.jfr", env={"TZ": "UTC"}).stdout
            events = json.loads(printed)["recording"]["events"]
            events = [event for event in events if not event["type"].startswith("jdk.")]
            for (record, event), entry in zip(self.beside_records(events), decoded):
                values, arguments = event["values"], record.tracepoint.arguments
                self.assertEqual(event["type"], f"{entry['module']}.{record.tracepoint.name}")
                self.assertEqual(values["message"], record.message())
                found = {a.name: from_jfr(values[a.name], a.unit) for a in arguments}
                self.assertEqual(strictly(found), strictly(record.by_name("jfr")), record)
                self.assertEqual("duration" in values, record.tracepoint.kind == "span")
                duration = java_duration(values.get("duration", "PT0S"))
                self.assertEqual(duration, entry.get("duration_ns", 0))


if __name__ == "__main__":
    unittest.main()

"""Catalogs and traces with what a later version may add, made from the samples of version 1."""

import struct
import unittest

from catalog_file import FINGERPRINT, FLAGS, KIND, LABEL, TEMPLATE, TYPE, UNIT, Catalog
from findings import CheckCase, event, tdf
from support import DATA
from test_formats import MESSAGES

RELEASE = DATA / "v1"
SAMPLES = [DATA / "samples" / "sample.tdf", DATA / "samples" / "vm.xml"]
TRACE = "traces/t.trace"  # apart from any catalog that decode could find
# Past any table that a later release will have, and far enough out to fault.
UNKNOWN_VALUES = (200, 0x7FFFFFFF, 0xFFFFFFFF)
ENTRY, INFLATE, HEAP = 0, 4, 5  # among the MESSAGES
COUNTED_STRING = 17


def sample():
    catalog = Catalog((RELEASE / "sample.dat").read_bytes())
    catalog.version = 2
    return catalog


def lengthened(catalog, padding=b""):
    for number, entry in enumerate(catalog.entries()):
        entry.trailing = padding + f"{entry.tag}{number}".encode()
    return catalog


class LaterCase(CheckCase):
    def setUp(self):
        super().setUp()
        self.write(TRACE, (RELEASE / "x86_64.trace").read_bytes())

    def save(self, catalog, name="later.dat"):
        return self.write(name, catalog.encode())

    def load(self, name):
        return Catalog((self.dir / name).read_bytes())

    def other(self, module="other"):
        """The catalog of another module, which sorts between those of the sample."""
        self.write("other.tdf", tdf(event("Trc_other", "%d", "Group=g"), module=f"t{module}"))
        self.tdfc("merge", "-o", "other.dat", "other.tdf")
        return self.load("other.dat")

    def decode(self, catalog="later.dat", trace=TRACE, **options):
        entries = self.tdfc_json("decode", f"--catalog={catalog}", trace, **options)
        return [entry for entry in entries if entry["type"] == "tracepoint"]

    def messages(self, *arguments, **options):
        return [entry["message"] for entry in self.decode(*arguments, **options)]

    def assert_carried(self, catalog):
        """By merge, alone and joined with another catalog."""
        self.tdfc("merge", "-o", "alone.dat", "later.dat")
        self.assertEqual(self.files()["alone.dat"], catalog.encode())
        [other] = self.other().modules
        self.tdfc("merge", "-o", "joined.dat", "later.dat", "other.dat")
        joined = self.load("joined.dat")
        self.assertEqual(joined.modules, [catalog.modules[0], other, catalog.modules[1]])
        self.assertEqual([joined.version, joined.added], [catalog.version, catalog.added])

    def assert_refused(self, words, *arguments):
        self.assertIn(words, self.tdfc(*arguments, "-o", "refused", status=1).stderr)
        self.assertFalse((self.dir / "refused").exists())


class AdditionsTest(LaterCase):
    def assert_costs_nothing(self, catalog):
        self.save(catalog)
        self.assertEqual(self.messages(), MESSAGES)
        self.assertEqual(self.tdfc_json("list", "later.dat"), self.tdfc_json("list", *SAMPLES))
        self.assertEqual(self.check("--against=later.dat", "later.dat"), [])
        self.assert_carried(catalog)
        self.assertEqual(self.messages("joined.dat"), MESSAGES)
        self.tdfc("compile", "-o", "out", "later.dat")
        compiled = self.load("out/ut_vm.dat")
        self.assertEqual([compiled.modules, compiled.added], [catalog.modules[1:], catalog.added])

    def test_longer_entries_in_every_section(self):
        self.assert_costs_nothing(lengthened(sample()))

    def test_new_sections(self):
        catalog = sample()
        catalog.added = [("NOTE", 1, b"odd"), ("PAIR", 8, bytes(range(24))), ("NONE", 4, b"")]
        self.assert_costs_nothing(catalog)

    def test_unknown_flags(self):
        catalog = sample()
        for entry in catalog.entries():
            if entry.tag in ("MODS", "TPTS", "FLDS"):
                entry.words[FLAGS] |= 0xC0000000
        self.assert_costs_nothing(catalog)

    def test_catalogs_of_different_versions_join(self):
        first, second = lengthened(sample()), lengthened(self.other(), b"longer still")
        second.version = 3
        first.added = [("NOTE", 1, b"first"), ("BOTH", 2, b"same")]
        second.added = [("NOTE", 3, b"second"), ("BOTH", 2, b"same")]
        self.tdfc("merge", "-o", "joined.dat", self.save(first), self.save(second, "second.dat"))
        joined = self.load("joined.dat")
        self.assertEqual(joined.modules, [first.modules[0], *second.modules, first.modules[1]])
        self.assertCountEqual(joined.added, {*first.added, *second.added})
        self.assertEqual([joined.version, joined.oldest_reader], [3, 1])

    def test_a_duplicate_of_version_1_takes_nothing_away(self):
        with_section = sample()
        with_section.added = [("NOTE", 1, b"kept")]
        for catalog in (with_section, lengthened(sample())):
            for earlier in ([RELEASE / "sample.dat"], SAMPLES):
                for inputs in ([self.save(catalog), *earlier], [*earlier, "later.dat"]):
                    self.tdfc("merge", "-o", "merged.dat", *inputs)
                    merged = self.load("merged.dat")
                    self.assertEqual([merged.modules, merged.added], [catalog.modules, catalog.added])

    def test_duplicates_that_differ_in_trailing_members_are_refused(self):
        second = self.save(lengthened(sample(), b"other"), "second.dat")
        self.assert_refused("[duplicate-module]", "merge", self.save(lengthened(sample())), second)

    def test_a_pinned_catalog_is_read_and_copied_but_not_joined(self):
        catalog = sample()
        catalog.added = [("offs", 4, struct.pack("<I", 160))]
        self.save(catalog)
        self.assertEqual(self.messages(), MESSAGES)
        self.tdfc("merge", "-o", "copy.dat", "later.dat", "later.dat")
        self.tdfc("compile", "later.dat")
        self.assertEqual([self.files()["copy.dat"], self.files()["ut_vm.dat"]], [catalog.encode()] * 2)
        self.other()
        self.assert_refused("cannot be joined", "merge", "later.dat", "other.dat")
        self.assert_refused("cannot be joined", "merge", *SAMPLES, "later.dat")


class UnknownValuesTest(LaterCase):
    def variants(self, name, word):
        for value in UNKNOWN_VALUES:
            catalog = sample()
            catalog.named(name).words[word] = value
            self.save(catalog)
            yield catalog, value

    def assert_only_one_is_touched(self, catalog, tracepoint, words):
        def others(*paths):
            return [p for p in self.tdfc_json("list", *paths) if p["name"] != tracepoint]

        self.assertEqual(others("later.dat"), others(*SAMPLES))
        self.assertIn(tracepoint, self.tdfc("list", "later.dat").stdout)
        [finding] = self.check("later.dat")
        self.assertIn(f"'{tracepoint}' has {words},", finding["message"])
        self.assert_refused(finding["message"], "compile", "later.dat")
        self.assert_carried(catalog)

    def assert_exports(self, status):
        for form in ("text", "perfetto", "jfr"):
            options = [f"--format={form}", "--catalog=later.dat", "-o", "exported"]
            self.tdfc("decode", *options, TRACE, status=status)

    def assert_too_new(self, index):
        entries = self.decode(status=1)
        self.assertEqual(entries.pop(index)["problem"], "too-new")
        self.assertEqual([e["message"] for e in entries], MESSAGES[:index] + MESSAGES[index + 1 :])
        self.assert_exports(status=1)

    def test_an_unknown_kind(self):
        for name, index in (("Trc_Sample_work_Entry", ENTRY), ("Heap", HEAP)):
            for catalog, value in self.variants(name, KIND):
                self.assert_only_one_is_touched(catalog, name, f"kind {value}")
                self.assert_too_new(index)

    def test_an_unknown_kind_goes_through_a_text_catalog(self):
        for _, value in self.variants("Trc_Sample_old", KIND):
            self.tdfc("merge", "--format=text", "-o", "text.dat", "later.dat")
            self.tdfc("merge", "-o", "again.dat", "text.dat")
            self.assertEqual(self.load("again.dat").named("Trc_Sample_old").strings[TEMPLATE], b"%hd")
            self.assertEqual(self.load("again.dat").named("Trc_Sample_old").words[KIND], value)

    def test_an_unknown_type(self):
        """A trace fits by the stored fingerprints, which this release could not work out."""
        cases = (("job", "Trc_Sample_work_Entry", ENTRY), ("space", "Heap", HEAP))
        for field, name, index in cases:
            for catalog, value in self.variants(field, TYPE):
                self.assert_only_one_is_touched(catalog, name, f"type {value}")
                self.assert_too_new(index)

    def test_an_unknown_type_gives_no_template_to_a_text_catalog(self):
        for _ in self.variants("job", TYPE):
            done = self.tdfc("merge", "--format=text", "-o", "-", "later.dat", status=1)
            self.assertEqual(("Trc_Sample_work_Entry" in done.stderr, done.stdout), (True, ""))

    def test_an_unknown_unit(self):
        for catalog, value in self.variants("address", UNIT):
            self.assert_only_one_is_touched(catalog, "Inflate", f"unit {value}")
            self.assertEqual(self.messages(), [m.replace("0x7f00", "32512") for m in MESSAGES])
            self.assert_exports(status=0)


class AuthorityTest(LaterCase):
    """What is stored counts, and not what the template would give."""

    def test_units_and_annotations_of_a_template_s_fields(self):
        catalog = sample()
        catalog.named("job").words[UNIT] = 1
        catalog.named("job").strings[LABEL] = b"Job"
        self.assertEqual(
            self.tdfc_json("list", self.save(catalog))[0]["fields"][0],
            {"name": "job", "type": "int32", "unit": "bytes", "label": "Job"},
        )
        self.assert_carried(catalog)

    def test_a_template_that_disagrees_changes_no_field(self):
        fields = self.tdfc_json("list", *SAMPLES)[0]["fields"]
        for template in (b"%s %d", b"%d", b"%d %s %d", b"%*d %s", b"%d %n"):
            catalog = sample()
            catalog.named("Trc_Sample_work_Entry").strings[TEMPLATE] = template
            self.assertEqual(self.tdfc_json("list", self.save(catalog))[0]["fields"], fields)
            self.assert_refused("does not match its kind or fields", "compile", "later.dat")
            self.assert_carried(catalog)

    def test_an_event_with_a_counted_string_gets_no_code(self):
        catalog = sample()
        catalog.named("load").words[TYPE] = COUNTED_STRING
        self.save(catalog)
        self.assert_refused("does not match its kind or fields", "compile", "later.dat")
        self.assert_carried(catalog)

    def test_decode_takes_the_stored_fingerprint(self):
        catalog = sample()
        catalog.named("Heap").words[FINGERPRINT] ^= 1
        self.save(catalog)
        names = [entry["name"] for entry in self.decode(status=1)]
        self.assertEqual(names[INFLATE : HEAP + 1], [None, None])


class NativeTraceTest(LaterCase):
    TABLE_OFFSET, RINGS_OFFSET, TABLE_USED, FIRST_RECORD = 36, 40, 56, 64

    def assert_skipped(self, extend):
        for machine, order in (("x86_64", "<I"), ("i686", "<I"), ("s390x", ">I")):
            trace = bytearray((RELEASE / f"{machine}.trace").read_bytes())
            struct.pack_into(order, trace, 12, 2)
            size = len(trace)
            extend(trace, struct.Struct(order))
            self.assertEqual(len(trace), size)
            self.write("later.trace", bytes(trace))
            self.assertEqual(self.messages(RELEASE / "sample.dat", "later.trace"), MESSAGES)

    def test_reserved_record_ids(self):
        def extend(trace, word):
            [block] = word.unpack_from(trace, self.RINGS_OFFSET)
            [fill] = word.unpack_from(trace, block)
            first, end = block + self.FIRST_RECORD, block + (fill & 0xFFFF)
            added = b"".join(word.pack(id << 12 | id) + b"\xff" * (4 + id) for id in range(1, 16))
            trace[first : end + len(added)] = added + trace[first:end]
            word.pack_into(trace, block, fill + len(added))

        self.assert_skipped(extend)

    def test_a_new_kind_of_table_entry(self):
        def extend(trace, word):
            [table] = word.unpack_from(trace, self.TABLE_OFFSET)
            [used] = word.unpack_from(trace, self.TABLE_USED)
            added = word.pack(200) + word.pack(40) + b"\xff" * 32
            trace[table : table + used + 2 * len(added)] = added + trace[table : table + used] + added
            word.pack_into(trace, self.TABLE_USED, used + 2 * len(added))

        self.assert_skipped(extend)


if __name__ == "__main__":
    unittest.main()

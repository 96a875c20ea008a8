"""Types and spans in the outputs: what test_typed_property.py's random modules do not reach."""

import json
import re
import unittest

from catalog_file import Catalog
from recording import RECORDING, tracepoints
from support import Case, needs
from test_exports import jfr_tools

DEFINITIONS = """
    Executable=cache
    Defaults NoEnv Level=3
    Enum=State Values=lost:-1,idle,busy
    Flags=Mode Values=read:1,sync:0x10
    TraceEntry=Trc_Cache_serve_Entry Args=id:key,size:bytes Template="serving %d of %d"
    TraceExit=Trc_Cache_serve_Exit Args=id:key,wait:micros Template="served %d after %u"
    TraceEvent=Trc_Cache_state Args=fd,to:State,mode:Mode Template="%d is now %d for %x"
    TraceEvent=Trc_Cache_login Args=name,peer:ip,token:blob:secret Template="%s at %.*s sent %.*s"
    TraceEvent=Trc_Cache_page Args=at:address,spin:tickspan,lag:millis Template="%u %u %.1f"
    TraceSpan=Trc_Cache_fetch Args=id:key,size:bytes Template="fetched %d of %d"
    TraceEvent=Trc_Cache_plain Args=count Template="%d"
"""
PROGRAM = r"""
    #define _DEFAULT_SOURCE
    #include "ut_cache.h"
    #include <unistd.h>

    int main(void)
    {
        static const char large[40000];
        const char *volatile nothing = NULL;
        Trc_Cache_serve_Entry(7, 4096);
        Trc_Cache_state(3, 1, 0x11);
        Trc_Cache_login("\xff", 3, "\xfe\0\1", 4, nothing);
        Trc_Cache_login("ann", 4, "\xc0\0\2\1", (int)sizeof large, large);
        Trc_Cache_page(4096, 5, 1.5);
        TdfrtSpan span = Trc_Cache_fetch_begin();
        usleep(20000);
        Trc_Cache_fetch(span, 7, 2048);
        Trc_Cache_serve_Exit(7, 1500);
    }
"""


class TypedOutputTest(Case):
    def setUp(self):
        super().setUp()
        self.tdfc("compile", self.write("cache.tdf", DEFINITIONS))
        self.build_native(self.write("main.c", PROGRAM), "ut_cache.c")
        self.run_program("./program", env=RECORDING)

    def decoded(self, *options):
        return tracepoints(self.tdfc_json("decode", *options, "t.trace"))

    def test_null_cut_and_ill_sized_bytes_and_units_that_events_convert(self):
        _, _, odd, large, page, _, _ = self.decoded()
        self.assertEqual(odd["args"], {"name": "\ufffd", "peer": "fe0001", "token": None})
        self.assertEqual(odd["raw_args"], {"name": "ff"})
        self.assertRegex(large["args"]["token"], r"^(00){200,}\[\.\.\.\]$")
        self.assertEqual(page["args"], {"at": 4096, "spin": 5, "lag": 1.5})
        self.assertEqual(page["units"], {"at": "address", "spin": "tickspan", "lag": "millis"})

    def test_a_span_has_its_duration_in_each_view(self):
        [span] = self.decoded("--select=cache{Span}@19ms")
        self.assertEqual(self.decoded("--select=cache{Span}@1h"), [])
        for command in (["decode", "--indent"], ["report"]):
            text = self.tdfc(*command, "t.trace").stdout
            number, unit = re.search(r"\[([\d.]+) (m?s)\] fetched 7 of 2048\n", text).groups()
            shown_ns = float(number) * {"ms": 1e6, "s": 1e9}[unit]
            self.assertAlmostEqual(shown_ns / span["duration_ns"], 1, delta=0.0051)
        [thread] = [e for e in self.tdfc_json("report", "t.trace") if e["type"] == "thread"]
        for key in ("name", "kind", "duration_ns", "units", "args", "message"):
            self.assertEqual(thread["last"][-2][key], span[key])

    def test_a_text_catalog_keeps_a_span_timed(self):
        self.write("reworded.tdf", DEFINITIONS.replace("fetched", "got"))
        self.tdfc("merge", "--format=text", "-o", "text.dat", "reworded.tdf")
        [span] = self.decoded("--catalog=text.dat", "--select=Trc_Cache_fetch")
        self.assertEqual(span["args"], {"arg1": 7, "arg2": 2048})
        self.assertGreater(span["duration_ns"], 19_000_000)

    def test_catalogs_that_differ_only_in_a_meaning_disagree(self):
        self.write("both/1.tdf", DEFINITIONS)
        self.write("both/2.tdf", DEFINITIONS.replace("peer:ip", "peer:blob"))
        warning = self.tdfc("decode", "--catalog=both", "t.trace").stderr
        self.assertIn("disagree on its text, first at cache.3", warning)

    def test_an_exit_has_its_own_units_in_a_timeline(self):
        events = json.loads(self.tdfc("decode", "--format=perfetto", "t.trace").stdout)
        by_phase = {event["ph"]: event["args"] for event in events["traceEvents"]}
        self.assertEqual(by_phase["B"]["units"], {"size": "bytes"})
        self.assertEqual(by_phase["E"]["exit_units"], {"wait": "micros"})

    def test_the_name_of_a_constant_cannot_drive_the_terminal(self):
        catalog = Catalog((self.dir / "ut_cache.dat").read_bytes())
        catalog.named("busy").strings[1] = b"\x1b[2J"
        self.write("other.dat", catalog.encode())
        text = self.tdfc("decode", "--catalog=other.dat", "t.trace").stdout
        self.assertIn("[2J", text)
        self.assertNotIn("\x1b", text)

    def test_list(self):
        lines = re.sub(" +", " ", self.tdfc("list", "program").stdout).splitlines()
        self.assertEqual(lines[0], "cache enum State (lost:-1, idle:0, busy:1)")
        self.assertEqual(lines[1], "cache flags Mode (read:0x1, sync:0x10)")
        self.assertEqual(
            [line.split("Trc_Cache_")[1] for line in lines[4:6] + lines[7:]],
            [
                'state "%d is now %d for %x" (fd, to:State, mode:Mode)',
                'login "%s at %.*s sent %.*s" (name, peer:ip, token:blob:secret)',
                'fetch timed "fetched %d of %d" (id:key, size:bytes)',
                'plain "%d"',
            ],
        )

    @needs("jfr")
    def test_jfr_shows_units_and_relates_keys(self):
        self.tdfc("decode", "--format=jfr", "-o", "t.jfr", "t.trace")
        for tool in jfr_tools():
            text = self.run_program(tool, "print", "t.jfr").stdout
            for line in ("size = 4.0 kB", "wait = 1.50 ms", 'mode = "read|sync"', "token = N/A"):
                self.assertIn(line, text)
            metadata = self.run_program(tool, "metadata", "t.jfr").stdout
            self.assertRegex(metadata, r'(?s)@Name\("relation.id"\)[^{]*@Relational')
            self.assertEqual(len(re.findall(r"@id\s+int id;", metadata)), 3)
            self.assertRegex(metadata, r'@Description\("millis"\)\s+double lag;')


if __name__ == "__main__":
    unittest.main()

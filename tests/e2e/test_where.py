"""--where and --redact, and the other ways to pick tracepoints."""

import unittest

from omr_trace import START_TICKS, Machine, Thread
from recording import RecordingCase, messages, tracepoints
from support import Case

DEFINITIONS = """
    Executable=shop
    Defaults NoEnv Level=1
    Enum=State Values=idle,busy,gone:-1
    Flags=Mode Values=read:1,write:2,sync:0x10
    TraceEvent=Trc_state Args=fd,to:State Template="%d is %x"
    TraceEvent=Trc_open Level=3 Group=disk Args=path,mode:Mode,error:errno Template="%s %x %d"
    TraceEvent=Trc_kill Args=sig:signal,ok:bool,grade Template="%d %d %c"
    TraceEvent=Trc_login Args=peer:ip,token:blob,pin:secret,n Template="%.*s %.*s %d %d"
    TraceEvent=Trc_wait Args=name,wait:millis,size:bytes Template="%s waits %u for %zu"
    TraceSpan=Trc_nap Args=round Template="nap %d"
    TraceEntry=Trc_serve_Entry Args=order Template="serving %d"
    TraceExit=Trc_serve_Exit Template="served"
"""
EVENTS = """
    <Metadata>
      <Type name="Heap"><Field type="ulong" name="used"/><Field type="float" name="load"/></Type>
      <Event name="Sweep" startTime="false"><Field type="Heap" struct="true" name="heap"/></Event>
    </Metadata>
"""
PROGRAM = r"""
    #define _GNU_SOURCE
    #include "ut_shop.h"
    #include <errno.h>
    #include <pthread.h>
    #include <signal.h>
    #include <unistd.h>

    static void *serve(void *unused)
    {
        pthread_setname_np(pthread_self(), "till");
        Trc_serve_Entry(42);
        return unused;
    }

    int main(void)
    {
        Trc_state(3, 1);
        Trc_state(4, -1);
        Trc_open("\xC3\xA9.txt", 0x11, ENOENT);
        Trc_open("a \"b\"\n", 0x42, -EAGAIN);
        Trc_open(NULL, 1, 0);
        Trc_kill(SIGPIPE, 2, 'A');
        Trc_login(4, "\300\0\2\1", 3, "A\0B", 1234, 1);
        Trc_login(4, "\12\0\0\1", 1, "\xff", 5678, 2);
        Trc_wait("ann", 1500, 4096);
        TdfrtSpan span = Trc_nap_begin();
        usleep(2000);
        Trc_nap(span, 1);
        pthread_t thread;
        pthread_create(&thread, NULL, serve, NULL);
        pthread_join(thread, NULL);
    }
"""
EVERY = set(range(11))
MATCHES = {
    "fd == 3": {0},
    "fd != 3": {1},
    "!(fd == 3)": EVERY - {0},
    "! fd==3&&level>1": {2, 3, 4},
    "fd == 4 || fd == 3 && to == idle": {1},
    "to == busy": {0},
    "to == 'gone'": {1},
    "to ~ b*": {0},
    "error == ENOENT || error == -EAGAIN": {2, 3},
    "error < 0": {3},
    "error == -EWOULDBLOCK && error == -EAGAIN": {3},
    "mode == read|sync": {2},
    "mode == write|0x40": {3},
    "mode ~ read": {2, 4},
    "path ~ ?.txt": {2},
    "path != x": {2, 3},
    r'path == "a \"b\"\n"': {3},
    "sig == SIGPIPE && ok == true && grade == A && grade == 65": {5},
    "ok == false": set(),
    "peer == 192.0.2.1 && token == 410042": {6},
    'peer ~ "10.*" && token == 0xFF': {7},
    "wait == 1.5s && wait > 1499.5ms && wait == 1500 && size == 4K": {8},
    "wait >= 1500001us": set(),
    "args.name == ann && name == Trc_wait": {8},
    "duration >= 2ms": {9},
    "duration > 1h": set(),
    "message ~ '* is *'": {0, 1},
    "thread == till": {10},
    "module == shop && pid > 0 && thread > 0": EVERY,
}
MISTAKES = {
    " ": (" ^", "expected a comparison"),
    "fd = 3": ("   ^", "write == to compare"),
    "fd <> 3": ("   ^~", "write !="),
    "fd == 3 AND fd == 4": ("        ^~~", "write &&"),
    "fd == 3 or fd == 4": ("        ^~", "write ||"),
    "not fd == 3": ("^~~", "write !"),
    "fd": ("  ^", "expected one of =="),
    "3 < fd": ("^", "starts with a name"),
    "(fd == 3": ("        ^", "or ')'"),
    "path == 'é' && fd ==": (" " * 20 + "^", "expected a value"),
    "path == 'a": ("        ^", "not closed"),
    "path == “a”": ("        ^", "straight quote"),
    "duration > 10 ms": ("              ^~", "without a blank"),
    "duration > 10": ("           ^~", "takes a time such as 10ms"),
    "fd > 1ms": ("     ^~~", "no unit of time"),
    "fd == '3'": ("      ^~~", "is a number"),
    "fd ~ 3*": ("     ^~", "~ is for text"),
    "path > 5": ("       ^", "is text"),
    "fd == 3 || pth == a": ("           ^~~", "no tracepoint has an argument 'pth'; did you mean"),
    "Duration > 1s": ("^~~~~~~~", "did you mean 'duration'?"),
    "to == lost": ("      ^~~~", "it has gone, idle, busy"),
    "error == enoent": ("         ^~~~~~", "did you mean 'ENOENT'?"),
    "mode ~ read|snyc": ("       ^~~~~~~~~", "did you mean 'sync'?"),
    "ok < true": ("     ^~~~", "no order"),
    "peer == 1.2.3": ("        ^~~~~", "takes an address"),
    "token == 123": ("         ^~~", "bytes in hex"),
    "name == 3": ("        ^", "for the argument, write args.name"),
    "(" * 65 + "fd == 3" + ")" * 65: (" " * 64 + "^", "nested more than 64 deep"),
}


class ShopCase(RecordingCase):
    def build(self):
        self.tdfc("compile", self.write("shop.tdf", DEFINITIONS))
        self.build_native(self.write("main.c", PROGRAM), "ut_shop.c", "-pthread")
        self.probe()

    def picked(self, *options):
        return tracepoints(self.tdfc_json("decode", *options))


class WhereTest(ShopCase):
    def test_each_kind_of_value_in_a_trace_and_in_its_pack(self):
        self.tdfc("pack", "--keep-secrets", "-o", "p.tdfa", "t.trace")
        for trace in ("t.trace", "p.tdfa"):
            every = self.picked(trace)
            self.assertEqual(len(every), len(EVERY))
            for where, wanted in MATCHES.items():
                found = self.picked("--where", where, trace)
                self.assertEqual(found, [every[i] for i in sorted(wanted)], where)

    def test_a_mistake_gets_a_caret_and_no_output(self):
        for where, (caret, words) in MISTAKES.items():
            done = self.tdfc("decode", "--where", where, "t.trace", status=2)
            said = done.stderr.splitlines()
            self.assertEqual((done.stdout, said[1:]), ("", [f"    {where}", f"    {caret}"]))
            self.assertIn(words, said[0])

    def test_long_and_deep_expressions(self):
        deep = "fd == 9 || fd > 0 && !(" * 64 + "fd == 3" + ")" * 64
        for where in (deep, " || ".join(["fd == 3"] * 5000)):
            self.assertEqual(messages(self.picked("--where", where, "t.trace")), ["3 is busy"])
        done = self.tdfc("decode", "--where", "!" * 50000 + "fd == 3", "t.trace", status=2)
        self.assertIn("nested more than", done.stderr[:100])

    def test_with_the_other_options(self):
        both = self.tdfc_json("decode", "--where=fd > 0", "--where=to != gone", "t.trace")
        self.assertEqual([entry["type"] for entry in both], ["tracepoint", "end"])
        last = self.picked("--where=fd>0", "--last=1", "t.trace")
        self.assertEqual(messages(last), ["4 is gone"])
        counts = self.tdfc_json("decode", "--stats", "--where=fd == 3", "t.trace")
        self.assertEqual({line["records"] for line in counts}, {1})
        self.tdfc("pack", "--where=fd == 3", "-o", "p.tdfa", "t.trace")
        self.assertEqual(messages(self.picked("p.tdfa")), ["3 is busy"])

    def test_doubtful_names_get_a_warning(self):
        for where, words in [("name == ann", "write args.name"), ("module == shpo", "'shop'?")]:
            self.assertIn(words, self.tdfc("decode", "--where", where, "t.trace").stderr)

    def test_a_report_picks_threads(self):
        for where, wanted in [("order == 42 && duration > 0", "till"), ("round == 1", "program")]:
            lines = self.tdfc_json("report", "--where", where, "t.trace")
            self.assertEqual([x["thread_name"] for x in lines if x["type"] == "thread"], [wanted])
        self.assertIn("matches no open", self.tdfc("report", "--where=order==1", "t.trace").stderr)


class RedactTest(ShopCase):
    def test_with_and_without_secrets(self):
        for options, pins in [([], ["[removed]"] * 2), (["--keep-secrets"], [1234, 5678])]:
            options += ["--redact=n == 1", "--redact=path ~ *.txt"]
            said = self.tdfc("pack", *options, "-o", "p.tdfa", "t.trace").stderr
            self.assertIn("removed 'token' in 1 record of shop.3 Trc_login", said)
            self.assertIn("--redact matches 2 records", said)
            wanted = messages(self.picked("t.trace"))
            wanted[2] = "[removed] read|sync ENOENT"
            wanted[6:8] = [f"[removed] [removed] {pins[0]} 1", f"10.0.0.1 ff {pins[1]} 2"]
            self.assertEqual(messages(self.picked("p.tdfa")), wanted)
            self.assertEqual(len(self.picked("--where=token ~ *", "p.tdfa")), 1)

    def test_a_mistake_writes_no_pack(self):
        said = self.tdfc("pack", "--redact=pth == a", "-o", "p.tdfa", "t.trace", status=2).stderr
        self.assertIn("--redact: no tracepoint has an argument 'pth'", said)
        self.assertFalse((self.dir / "p.tdfa").exists())


class SelectionTest(ShopCase):
    def test_stars_mean_the_same_to_recorder_decoder_and_list(self):
        selection = "*_st*e,s*p{d*k},Trc_serve*,!*_exit"
        wanted = ["Trc_state", "Trc_open", "Trc_serve_Entry"]
        listed = self.tdfc_json("list", "--select", selection, "shop.tdf")
        self.assertEqual([(x["number"], x["name"]) for x in listed], list(zip((0, 1, 6), wanted)))
        decoded = self.picked("--select", selection, "t.trace")
        self.probe(TDF_TRACE=selection, TDF_TRACE_FILE="u.trace")
        for records in (decoded, self.picked("u.trace")):
            self.assertEqual({record["name"] for record in records}, set(wanted))

    def test_suggestions(self):
        for item, hint in [("shpo", "; did you mean 'shop'?"), ("Trc_serve_Exit", "")]:
            said = self.tdfc("decode", "--select", item, "t.trace").stderr
            self.assertEqual(said, f"tdfc: warning: '{item}' matches no record{hint}\n")

    def test_names_keep_the_columns(self):
        lines = self.tdfc("decode", "--names", "--where=fd == 3", "t.trace").stdout.splitlines()
        (line,) = [line for line in lines if "3 is busy" in line]
        self.assertEqual(line.index("Trc_state"), lines[0].index("Tracepoint ID"))
        self.assertEqual(line.index("Event"), lines[0].index("Type"))


class OmrTest(Case):
    def setUp(self):
        super().setUp()
        machine = Machine(">", 4)
        thread = Thread(machine, 1, "main")
        records = [("shop", 0, machine.pack("ii", fd, -1)) for fd in (3, 4)]
        records += [("My App", 0, b"hello\0"), ("stray", 1, b"\1\2")]
        records += [("vm", 0, machine.pack("Qf", 7, 0.1))]
        for ticks, (module, number, arguments) in enumerate(records, START_TICKS):
            thread.trace(module, number, ticks, arguments)
        thread.flush()
        self.write("t.trc", machine.header() + b"".join(thread.output))
        self.write("shop.tdf", DEFINITIONS)
        self.write("vm.xml", EVENTS)

    def test_names_come_from_the_catalogs_at_hand(self):
        for where, wanted in [("fd > 3 && to == gone", "4 is gone"), ("text ~ h*", "hello")]:
            found = self.tdfc_json("decode", "--where", where, "t.trc")
            self.assertEqual(messages(found), [wanted])
        done = self.tdfc("decode", "--where=fdd == 3", "t.trc", status=2)
        self.assertEqual(done.stdout, "")
        self.assertIn("did you mean 'fd'?", done.stderr)

    def test_members_go_by_their_paths(self):
        found = self.tdfc_json("decode", "--where=heap.used == 7 && heap.load == 0.1", "t.trc")
        self.assertEqual([record["name"] for record in tracepoints(found)], ["Sweep"])
        for where, words in [("used == 7", "'heap.used'?"), ("heap == 7", "is a struct")]:
            self.assertIn(words, self.tdfc("decode", "--where", where, "t.trc", status=2).stderr)

    def test_a_missing_catalog_is_named(self):
        said = self.tdfc("decode", "--where=fd == 3", "t.trc").stderr
        self.assertIn("no catalog describes stray.1, so --where finds no 'fd'", said)

    def test_redaction_empties_what_has_no_fields(self):
        options = ["--keep-secrets", "--redact=text == hello || module == stray"]
        self.tdfc("pack", *options, "-o", "p.tdfa", "t.trc", status=1)
        found = tracepoints(self.tdfc_json("decode", "p.tdfa"))
        self.assertEqual([x.get("removed") for x in found], [None, None, ["*"], ["*"], None])
        found = self.tdfc_json("decode", "--where=fd == 3", "p.tdfa")
        self.assertEqual(messages(found), ["3 is gone"])


if __name__ == "__main__":
    unittest.main()

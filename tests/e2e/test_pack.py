"""A pack reads as its traces do, anywhere, and holds no secret."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import unittest

from omr_trace import START_TICKS, Machine, Thread
from recording import RECORDING, messages, tracepoints
from support import DATA, TDFC, Case, needs
from test_exports import jfr_tools

DEFINITIONS = """
    Executable=shop
    Defaults NoEnv Level=1
    TraceEntry=Trc_serve_Entry Args=id:key:secret,item Template="serving %llx with %d"
    TraceExit=Trc_serve_Exit Args=id:key:secret Template="served %llx"
    TraceEvent=Trc_login Stack Args=user,word:secret,tries Template="%s says %s, try %d"
    TraceEvent=Trc_token Args=token:secret,pin:secret,ok:bool:secret,n Template="%.*s %*d %d %d"
    TraceSpan=Trc_fetch Args=card:secret,size Template="fetched %s of %d"
    TraceEvent=Trc_count Args=count Template="count %d"
"""
UNMARKED = DEFINITIONS.replace(":secret", "")
PROGRAM = r"""
    #define _DEFAULT_SOURCE
    #include "ut_shop.h"
    #include <signal.h>
    #include <stdio.h>
    #include <string.h>
    #include <unistd.h>

    __attribute__((noinline)) static void log_in(const char *word, int tries)
    {
        Trc_login("ann", word, tries);
        __asm__ volatile("");
    }

    int main(int argc, char **argv)
    {
        const char *word = argv[argc - 1];
        Trc_serve_Entry(0x1122334455667788ULL, 7);
        log_in(word, 2);
        Trc_token((int)strlen(word), word, 0x0BAD, 0x5EC4E701, 1, 9);
        TdfrtSpan span = Trc_fetch_begin();
        Trc_fetch(span, word, 64);
        for (int i = 0; i < 20; i++)
            Trc_count(i);
        if (strcmp(argv[1], "crash") == 0)
            raise(SIGABRT);
        if (strcmp(argv[1], "wait") == 0 && puts("ready") >= 0 && fflush(stdout) == 0)
            getchar();
        Trc_serve_Exit(0x1122334455667788ULL);
    }
"""
WORD = "hunter2-Zq"
SCRUBBED = [
    "serving [removed] with 7",
    "ann says [removed], try 2",
    "[removed] [removed] [removed] 9",
    "fetched [removed] of 64",
]
EMPTIED = "[its bytes were removed]"
PATH_OF_TRACE = re.compile(r'^Trace .*|"file":"[^"]*",(?="program")', re.M)
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class PackCase(Case):
    maxDiff = 2000

    def pack(self, *arguments, **options):
        (self.dir / "empty").mkdir(exist_ok=True)
        return self.tdfc("pack", "-o", "empty/p.tdfa", *arguments, **options).stderr

    def of_pack(self, *arguments):
        done = self.tdfc(*arguments, "p.tdfa", cwd=self.dir / "empty")
        self.assertEqual(done.stderr, "")
        return done.stdout

    def packed(self, *options):
        lines = self.of_pack("decode", "--format=json", *options).splitlines()
        return [json.loads(line) for line in lines]

    def views(self, trace, *options, **where):
        commands = [["decode", "--indent"], ["decode", "--format=json"], ["decode", "--stats"]]
        commands += [["decode", "--format=perfetto"], ["report", "--all"]]
        commands += [["report", "--format=json"]]
        outputs = [self.tdfc(*words, *options, trace, **where) for words in commands]
        return [PATH_OF_TRACE.sub("", done.stdout) for done in outputs]

    def assert_reads_the_same(self, trace, *options, then_delete=()):
        expected = self.views(trace, *options)
        self.pack("--keep-secrets", *options, trace)
        for name in then_delete:
            (self.dir / name).unlink()
        for view, wanted in zip(self.views("p.tdfa", cwd=self.dir / "empty"), expected):
            self.assertEqual(view.splitlines(), wanted.splitlines())

    def contents(self):
        """The pack's bytes, and those of every zstd frame in it."""
        whole = (self.dir / "empty/p.tdfa").read_bytes()
        parts, start = [whole], -1
        while (start := whole.find(ZSTD_MAGIC, start + 1)) >= 0:
            done = subprocess.run(["zstd", "-dcq"], input=whole[start:], capture_output=True)
            parts.append(done.stdout)
        return b"".join(parts)


class StoredTest(PackCase):
    def test_every_version_and_machine(self):
        for trace in sorted(DATA.glob("v[12]/*.trace")):
            with self.subTest(trace):
                self.assert_reads_the_same(trace, f"--catalog={DATA}/v1/sample.dat")

    def test_a_pack_beside_its_trace_does_not_repeat_it(self):
        self.write("d/t.trace", (DATA / "v2/x86_64.trace").read_bytes())
        inputs = [f"--catalog={DATA}/v1/sample.dat", "d"]
        alone = self.tdfc("decode", *inputs).stdout
        self.tdfc("pack", "-o", "p.tdfa", *inputs)
        (self.dir / "p.tdfa").rename(self.dir / "d/p.tdfa")
        done = self.tdfc("decode", *inputs)
        self.assertEqual(done.stdout, alone)
        self.assertIn("p.tdfa is left out", done.stderr)
        (self.dir / "d/t.trace").unlink()
        self.assertEqual(self.tdfc("decode", "d").stdout, alone)

    def test_several_traces_are_reported_apart(self):
        traces = [DATA / "v1/x86_64.trace", DATA / "v2/crash-x86_64.trace", DATA / "v2/i686.trace"]
        inputs = [f"--catalog={DATA}/v1/sample.dat", *traces]
        self.pack("--keep-secrets", *inputs)
        expected = self.tdfc("report", "--all", *inputs).stdout
        found = self.of_pack("report", "--all")
        self.assertEqual(PATH_OF_TRACE.sub("", found), PATH_OF_TRACE.sub("", expected))

    def test_the_output_is_private_and_replaces_no_input(self):
        trace = self.write("t.trace", (DATA / "v2/x86_64.trace").read_bytes())
        old = self.write("empty/p.tdfa", b"old")
        self.pack("t.trace", "missing", status=2)
        self.assertEqual(old.read_bytes(), b"old")
        self.pack("--keep-secrets", "t.trace", status=1)
        self.assertEqual(old.stat().st_mode & 0o777, 0o600)
        self.assertEqual(os.listdir(old.parent), ["p.tdfa"])
        shutil.copy(DATA / "v1/sample.dat", self.dir)
        for output in ("./t.trace", "sample.dat"):
            done = self.tdfc("pack", "-o", output, "--catalog=sample.dat", ".", status=2)
            self.assertIn("would replace an input", done.stderr)
        self.assertEqual(trace.read_bytes(), (DATA / "v2/x86_64.trace").read_bytes())
        self.assertIn("name the pack with -o", self.tdfc("pack", "t.trace", status=2).stderr)
        self.assertIn("space", self.tdfc("pack", "-o", "/dev/full", "t.trace", status=2).stderr)

    def test_it_goes_to_a_pipe_but_not_to_a_terminal(self):
        trace = self.write("t.trace", (DATA / "v2/x86_64.trace").read_bytes())
        shutil.copy(DATA / "v1/sample.dat", self.dir)
        script = '"$0" pack -o - "$1" | "$0" decode /dev/stdin'
        piped = self.run_program("sh", "-c", script, TDFC, trace)
        self.assertEqual(piped.stdout, self.tdfc("decode", trace).stdout)
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        done = self.tdfc("pack", "-o", "-", trace, stdout=ends[1], status=2)
        self.assertIn("cannot go to a terminal", done.stderr)


@needs("zstd")
class NativeTest(PackCase):
    def record(self, *options, definitions=DEFINITIONS, how="end", status=0):
        self.tdfc("compile", *options, self.write("shop.tdf", definitions))
        self.build_native("-g", self.write("main.c", PROGRAM), "ut_shop.c")
        if how:
            self.run_program("./program", how, WORD, env=RECORDING, status=status)

    def assert_scrubbed(self, *options):
        self.assertEqual(messages(self.packed(*options))[:4], SCRUBBED)
        self.assertIn(b"count %d", self.contents())
        self.assertNotIn(WORD.encode(), self.contents())

    def test_a_crash_keeps_its_stack_without_the_program(self):
        self.record("--no-embed", how="crash", status=-signal.SIGABRT)
        self.assert_reads_the_same("t.trace", then_delete=["program", "ut_shop.dat", "shop.tdf"])
        self.assertRegex(self.of_pack("decode"), r"(?s)log_in at \S*main.c:10.*SIGABRT.*main.c:25")
        self.assertIn(WORD.encode(), self.contents())
        (self.dir / "empty/p.tdfa").rename(self.dir / "first.tdfa")
        self.assert_reads_the_same("first.tdfa")

    def test_filters(self):
        self.record(how="crash", status=-signal.SIGABRT)
        middle = tracepoints(self.tdfc_json("decode", "t.trace"))[10]["time"]
        for option in ("--last=3", "--select=shop.2-3", f"--since={middle}", f"--until={middle}"):
            self.pack("--keep-secrets", option, "t.trace")
            self.assertEqual(self.packed(), self.tdfc_json("decode", option, "t.trace"))

    def test_secrets_are_named_as_removed_in_every_view(self):
        self.record()
        said = self.pack("t.trace")
        self.assertIn("removed 'word' in 1 record of shop.2 Trc_login", said)
        [summary] = self.packed("--summary")
        self.assertIn("removed 'pin' in 1 record of shop.3 Trc_token", summary["secrets"])
        self.assert_scrubbed()
        _, login, token, fetch, count, *_ = self.packed()
        self.assertEqual(login["args"], {"user": "ann", "word": None, "tries": 2})
        self.assertEqual(login["stack"][0]["function"], "log_in")
        self.assertEqual(token["removed"], ["token", "pin", "ok"])
        source = self.tdfc_json("decode", "t.trace")
        self.assertEqual(fetch["duration_ns"], source[3]["duration_ns"])
        self.assertNotIn("removed", count)
        timeline = json.loads(self.of_pack("decode", "--format=perfetto"))["traceEvents"]
        by_phase = {event["ph"]: event["args"] for event in timeline}
        self.assertEqual(by_phase["B"]["removed"], ["id"])
        self.assertEqual(by_phase["E"]["exit_removed"], ["id"])
        self.assertIn("served [removed]", self.of_pack("report"))
        self.assertIn('"removed":["id"]', self.of_pack("report", "--format=json"))
        self.write("unmarked.tdf", UNMARKED)
        self.tdfc("merge", "--format=text", "-o", "text.dat", "unmarked.tdf")
        for catalog in ("unmarked.tdf", "text.dat"):
            self.assert_scrubbed(f"--catalog=../{catalog}")

    @needs("jfr")
    def test_a_recording_names_them_too(self):
        self.record()
        self.pack("t.trace")
        self.of_pack("decode", "--format=jfr", "-o", "../t.jfr")
        text = self.run_program(jfr_tools()[0], "print", "t.jfr").stdout
        for name in ("id", "word", "pin", "ok"):
            self.assertIn(f'{name} = "[removed]"', text)
        self.assertIn("tries = 2", text)

    def test_a_mark_in_any_catalog_counts_also_in_a_pack_of_a_pack(self):
        for own, named in [(DEFINITIONS, UNMARKED), (UNMARKED, DEFINITIONS)]:
            self.record(definitions=own)
            self.write("other/named.tdf", named.replace("Trc_login", "Trc_log_on"))
            self.pack("--catalog=other", "t.trace")
            self.assert_scrubbed()
            said = self.pack("--catalog=other", "--keep-secrets", "t.trace")
            self.assertIn("kept the secret 'word' in 1 record", said)
            for options in ([], [], ["--keep-secrets"]):
                (self.dir / "empty/p.tdfa").rename(self.dir / "earlier.tdfa")
                self.assertIn("removed 'word' in 1 record", self.pack(*options, "earlier.tdfa"))
                self.assert_scrubbed()

    def test_a_catalog_of_another_build_lends_its_marks(self):
        self.record(definitions=UNMARKED)
        self.write("other/next.tdf", DEFINITIONS.replace("count %d", "count %s"))
        self.pack("--catalog=other", "t.trace")
        self.assert_scrubbed()

    def test_without_a_catalog_no_bytes_go_along(self):
        self.record("--no-embed")
        self.write("alone/t.trace", (self.dir / "t.trace").read_bytes())
        self.assertIn("lose their arguments", self.pack("alone/t.trace", status=1))
        self.assertEqual(set(messages(self.packed())), {EMPTIED})
        self.assertNotIn(WORD.encode(), self.contents())
        login = self.packed("--catalog=../shop.tdf")[1]
        self.assertEqual(login["message"], f"[removed] says [removed], try [removed] {EMPTIED}")
        self.assertEqual(login["removed"], ["*", "user", "word", "tries"])

    def test_a_running_process_gives_a_snapshot(self):
        self.record(how=None)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        where = {"cwd": self.dir, "env": self.environment(RECORDING)}
        with subprocess.Popen(["./program", "wait"], **where, **pipes) as host:
            host.stdout.readline()
            for operand in (host.pid, ".", "t.trace"):
                self.pack(operand)
                *records, end = self.packed()
                self.assertEqual((len(records), end["ending"]), (24, "snapshot"))
                self.assertIn("was running when this snapshot was packed", end["message"])
                self.assertIn("snapshot", self.of_pack("report"))


@needs("zstd")
class OmrTest(PackCase):
    DEFINITIONS = """
        Executable=app
        Defaults NoEnv Level=1
        TraceEvent=Trc_login Args=at,word:secret,t:secret,pin:secret,n Template="%p %s %.*s %d %d"
        TraceEvent=Trc_word Args=word:secret Template="%s"
    """

    def save(self, records, machine=None):
        thread = Thread(machine or Machine(), 1, "main")
        for i, (module, number, arguments) in enumerate(records):
            thread.trace(module, number, START_TICKS + i, arguments)
        thread.lose_buffers(2)
        thread.flush()
        self.write("t.trc", thread.machine.header() + b"".join(thread.output))
        self.write("catalogs/app.tdf", self.DEFINITIONS)
        self.write("catalogs/idle.tdf", 'Executable=idle\nTraceEvent=Trc_x NoEnv Template="unused"')

    def login(self, word, pin, machine=None):
        machine = machine or Machine()
        counted = machine.pack("H", len(word)) + word.encode()
        return machine.pack("P", 16) + word.encode() + b"\0" + counted + machine.pack("ii", pin, 5)

    def test_with_only_the_modules_that_occur(self):
        for machine in (Machine(), Machine(">", 4)):
            self.save([("app", 0, self.login(WORD, i, machine)) for i in range(50)], machine)
            for form in ("text", "binary"):
                self.tdfc("merge", f"--format={form}", "-o", f"catalogs/{form}", "catalogs")
                self.assert_reads_the_same("t.trc", f"--catalog=catalogs/{form}")
                self.assertIn(b"Trc_login", self.contents())
                self.assertNotIn(b"unused", self.contents())
            self.pack("--catalog=catalogs/binary", "t.trc")
            self.assertEqual(set(messages(self.packed())), {"0x10 [removed] [removed] [removed] 5"})

    def test_the_pack_does_not_depend_on_a_secret_or_its_length(self):
        packs = set()
        for word, pin in [(WORD, 1234), ("", 0), ("x" * 100, -1)]:
            login = self.login(word, pin)
            text = word.encode() + b"!\0"
            strays = [("app", 0, login + b"?"), ("app", 0, login[:-1]), ("app", 9, login)]
            self.save([("app", 0, login), *strays, ("nameless", 0, login), ("texts", 0, text)])
            self.pack("--catalog=catalogs", "t.trc", status=1)
            packs.add(self.contents())
        self.assertEqual(len(packs), 1)
        emptied = [message.endswith(EMPTIED) for message in messages(self.packed())]
        self.assertEqual(emptied, [False] + [True] * 5)

    def test_a_thread_whose_id_passed_on_has_ended_even_if_its_successor_is_filtered_out(self):
        self.save([])
        machine, output = Machine(), []
        for ticks, name in enumerate(["first", "second"], START_TICKS):
            thread = Thread(machine, 1, name, output)
            thread.trace("app", 1, ticks, b"word\0")
            thread.flush()
        self.write("t.trc", machine.header(external=False) + b"".join(output))
        self.pack("--catalog=catalogs", "--thread=first", "t.trc")
        report = map(json.loads, self.of_pack("report", "--format=json").splitlines())
        ended = {line["thread_name"]: line["ended"] for line in report if line["type"] == "thread"}
        self.assertTrue(ended["first"])

    def test_threads_that_take_turns_have_not_ended(self):
        self.save([])
        machine, output = Machine(), []
        threads = [Thread(machine, identity, f"t{identity}", output) for identity in (1, 2)]
        for i in range(6):
            threads[i % 2].trace("app", 1, START_TICKS + i, b"word\0")
        for thread in threads:
            thread.flush()
        self.write("t.trc", machine.header() + b"".join(output))
        self.assert_reads_the_same("t.trc", "--catalog=catalogs")

    def test_a_text_catalog_has_no_marks(self):
        self.save([("app", 1, WORD.encode() + b"\0"), ("app", 1, b"")])
        self.tdfc("merge", "--format=text", "-o", "catalogs/text", "catalogs")
        said = self.pack("--catalog=catalogs/text", "t.trc")
        self.assertIn("all arguments are kept of app", said)
        self.write("app.tdf", self.DEFINITIONS)
        self.assertNotIn("are kept", self.pack("--catalog=catalogs/text", "t.trc"))
        self.assertEqual(messages(self.packed()), ["[removed]", "???"])


if __name__ == "__main__":
    unittest.main()

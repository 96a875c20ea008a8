"""Stacks and crashes in the decoder: how frames get their names, and how each format shows them."""

import http.server
import json
import os
import re
import shutil
import signal
import threading
import unittest

from recording import PROGRAMS, RECORDING
from support import DATA, SANITIZED, TDFC, Case, needs
from test_exports import jfr_tools

DEFINITIONS = """
    Executable=m
    TraceEvent=Trc_m_start NoEnv Template="start"
    TraceEvent=Trc_m_here NoEnv Stack Template="here"
    TraceAssert=Assert_m_true NoEnv Assert="(P1)"
"""

# The program only calls the plugin, so each test can build and treat that as it likes.
HOST = """
    #include "ut_m.h"
    #include <dlfcn.h>
    #include <string.h>
    static volatile int sink;
    __attribute__((noinline)) static void check(int depth)
    {
        if (depth)
            check(depth - 1);
        Assert_m_true(sink); /* check */
        sink++;
    }
    int main(int argc, char **argv)
    {
        void (*run)(void);
        Trc_m_start();
        if (argc == 3)
            check(strcmp(argv[2], "deep") == 0 ? 200 : 0); /* main */
        for (int i = 0; argc == 4 && i < 4; i++) {
            Trc_m_here(); /* one */
            if (i % 2)
                Trc_m_here(); /* other */
        }
        if (argc == 2) {
            void *address = dlsym(dlopen(argv[1], RTLD_NOW), "run");
            memcpy(&run, &address, sizeof run);
            run();
        }
        return 0;
    }
"""

PLUGIN = """
    int *volatile target = (int *)16;
    volatile int sink;
    static inline __attribute__((always_inline)) void poke(void)
    {
        *target = 1; /* poke */
    }
    static inline __attribute__((always_inline)) void prod(void)
    {
        for (int i = sink; i < 3; i++)
            poke(); /* prod */
    }
    __attribute__((noinline)) static void work(void)
    {
        prod(); /* work */
        sink++;
    }
    void run(void)
    {
        work(); /* run */
        sink++;
    }
"""

CXX_PLUGIN = """
    volatile int *volatile target = (int *)16;
    volatile int sink;
    namespace shop {
    template <class T> struct Till {
        __attribute__((always_inline)) void ring(T value) { *target = value; }
    };
    __attribute__((noinline)) static void serve(long amount)
    {
        Till<int>().ring(int(amount));
        sink = 1;
    }
    }
    extern "C" void run()
    {
        struct Local {
            __attribute__((noinline)) static void call() { shop::serve(sink); sink = 2; } /* call */
        };
        Local::call();
        sink = 3;
    }
"""


def line_of(mark, source=PLUGIN):
    return next(n for n, line in enumerate(source.split("\n")) if f"/* {mark} */" in line)


def place(frame):
    return frame.get("function"), frame.get("file"), frame.get("line")


FULL = [(name, "plugin.c", line_of(name)) for name in ("poke", "prod", "work", "run")]
NAMES = [("work", None, None), ("run", None, None)]
NOTHING = [(None, None, None)] * 2


class SymbolCase(Case):
    program = None

    def setUp(self):
        super().setUp()
        if SymbolCase.program is None:
            self.tdfc("compile", self.write("m.tdf", DEFINITIONS))
            self.write("host.c", HOST)
            built = self.build_native("-g", "-Wl,--build-id", "host.c", "ut_m.c", "-ldl")
            SymbolCase.program = built.read_bytes()
        self.write("program", SymbolCase.program).chmod(0o755)

    def build(self, *flags, compiler="gcc", source=PLUGIN, name="plugin.c", output="lib/p.so"):
        self.write(name, source)
        (self.dir / output).parent.mkdir(parents=True, exist_ok=True)
        common = ["-O2", "-fPIC", "-shared", "-Wl,--build-id"]
        self.run_program(compiler, *common, *flags, name, "-o", output)
        return self.dir / output

    def record(self, *arguments, status, trace="t.trace"):
        (self.dir / trace).unlink(missing_ok=True)
        settings = {**RECORDING, "TDF_TRACE_FILE": trace, "ASAN_OPTIONS": "handle_segv=0"}
        self.run_program("./program", *arguments, env=settings, status=status)

    def crash(self, plugin="lib/p.so", **options):
        self.record(self.dir / plugin, status=-signal.SIGSEGV, **options)

    def decode(self, *arguments, **options):
        """The crash, and what was said on standard error."""
        done = self.tdfc("decode", "--format=json", *arguments, "t.trace", **options)
        entries = [json.loads(line) for line in done.stdout.splitlines()]
        (crash,) = [entry for entry in entries if entry["type"] == "crash"]
        return crash, done.stderr

    def expect(self, places, *arguments, note=None, **options):
        """The plugin's frames must be these, and the one note, if any, must match."""
        crash, notes = self.decode(*arguments, **options)
        frames = [frame for frame in crash["stack"] if (frame["object"] or "").endswith("/p.so")]
        self.assertEqual([place(frame) for frame in frames], places)
        self.assertRegex(notes, rf"\Atdfc: .*{note}.*\n\Z" if note else r"\A\Z")
        return frames

    def build_id(self, path):
        return re.search(r"Build ID: (\w+)", self.run_program("readelf", "-n", path).stdout)[1]

    def move(self, old, new):
        (self.dir / new).parent.mkdir(parents=True, exist_ok=True)
        (self.dir / old).rename(self.dir / new)

    def split(self, debug_file):
        (self.dir / debug_file).parent.mkdir(parents=True, exist_ok=True)
        self.run_program("objcopy", "--only-keep-debug", "lib/p.so", debug_file)
        self.run_program("strip", "lib/p.so")


@needs("gcc")
class NamesTest(SymbolCase):
    def check_forms_of_dwarf(self, compiler, *more):
        for flags in ("-gdwarf-4", "-gdwarf-5", "-g -gz", "-g -O0", "-g -gsplit-dwarf", *more):
            with self.subTest(flags):
                self.build(*flags.split(), compiler=compiler)
                self.crash()
                frames = self.expect(FULL)
                self.assertEqual([f.get("inlined") for f in frames], [True, True, None, None])
                self.assertEqual(len({frame["offset"] for frame in frames[:3]}), 1)

    def test_gcc(self):
        self.check_forms_of_dwarf("gcc", "-g -flto", "-gdwarf-4 -gsplit-dwarf")

    @needs("clang")
    def test_clang(self):
        self.check_forms_of_dwarf("clang", "-g -ffunction-sections")

    def check_cxx(self, compiler):
        names = ["shop::Till<int>::ring(int)", "shop::serve(long)", "run::Local::call()", "run"]
        for flags, expected in (("-g", names), ("-g0", names[1:])):
            with self.subTest(flags):
                self.build(flags, compiler=compiler, source=CXX_PLUGIN, name="plugin.cpp")
                self.crash()
                stack = self.decode()[0]["stack"]
                self.assertEqual([f["function"] for f in stack[: len(expected)]], expected)
                if flags == "-g":
                    self.assertEqual(stack[2]["line"], line_of("call", CXX_PLUGIN))

    @needs("g++")
    def test_cxx_from_gcc(self):
        self.check_cxx("g++")

    @needs("clang++")
    def test_cxx_from_clang(self):
        self.check_cxx("clang++")

    def test_symbol_table_alone(self):
        self.build()
        self.crash()
        self.expect(NAMES)

    def test_dynamic_symbols_name_only_what_they_cover(self):
        source = "void before(void) {}" + PLUGIN
        plugin = self.build("-s", "-fno-toplevel-reorder", source=source)
        self.crash()
        note = f"it is stripped.* debug file with build id {self.build_id(plugin)}"
        self.expect([(None, None, None), ("run", None, None)], note=note)

    def test_damaged_dwarf_leaves_the_symbol_table(self):
        self.build("-g")
        self.crash()
        junk = self.write("junk", bytes(range(255, 0, -1)))
        self.run_program("objcopy", f"--update-section=.debug_info={junk}", "lib/p.so")
        self.expect(NAMES)


@needs("gcc")
class SearchTest(SymbolCase):
    def setUp(self):
        super().setUp()
        self.id = self.build_id(self.build("-g"))
        self.in_store = f"s/.build-id/{self.id[:2]}/{self.id[2:]}.debug"
        self.crash()

    def test_another_build_is_never_used(self):
        self.move("lib/p.so", "kept/p.so")
        self.build("-g", source="\n" + PLUGIN)
        self.build("-g", source="\n" + PLUGIN, output=self.in_store)
        note = f"lib/p.so is another build.* build id {self.id} in --symbols=DIR"
        frames = self.expect(NOTHING, "--symbols=s", note=note)
        text = self.tdfc("decode", "t.trace").stdout
        self.assertIn(f"    #0  p.so+{frames[0]['offset']}\n", text)
        self.expect(FULL, "--symbols=s", "--symbols=kept")

    def test_a_missing_object_is_found_under_any_name(self):
        self.move("lib/p.so", "s/a/.libs/b/renamed")
        (self.dir / "s/a/loop").symlink_to("..")
        os.mkfifo(self.dir / "s/fifo")
        self.write("s/cut", (self.dir / "s/a/.libs/b/renamed").read_bytes()[:100])
        self.expect(NOTHING, note=f"it was not found.* {self.id}")
        self.expect(FULL, "--symbols=s")
        self.expect(FULL, "--symbols=s/a/.libs/b/renamed")

    def test_an_object_beside_the_trace(self):
        self.move("lib/p.so", "p.so")
        self.expect(FULL)

    def test_debug_file_by_build_id(self):
        self.split(self.in_store)
        self.expect(FULL, "--symbols=s")
        (self.dir / "lib/p.so").unlink()
        self.expect(FULL, "--symbols=s")

    def test_debug_link(self):
        self.split("lib/p.dbg")
        self.run_program("objcopy", "--add-gnu-debuglink=lib/p.dbg", "lib/p.so")
        self.expect(FULL)
        self.move("lib/p.dbg", "lib/.debug/p.dbg")
        self.expect(FULL)
        self.build("-g", source="\n" + PLUGIN, output="lib/.debug/p.dbg")
        self.expect([(None, None, None), ("run", None, None)], note="it is stripped")

    @needs("dwz")
    def test_what_dwz_has_moved_to_a_shared_file(self):
        shutil.copy(self.dir / "lib/p.so", self.dir / "twin.so")
        self.run_program("dwz", "-m", self.dir / "common.debug", "lib/p.so", "twin.so")
        (self.dir / "twin.so").unlink()
        self.expect(FULL)
        self.move("common.debug", "s/other")
        os.mkfifo(self.dir / "common.debug")
        self.expect(NAMES, note="gives no lines without .*common.debug")
        self.expect(FULL, "--symbols=s")

    def test_without_a_build_id_only_the_user_can_vouch(self):
        self.build("-g", "-Wl,--build-id=none")
        self.crash()
        self.expect(NOTHING, note="it has no build id; link it with -Wl,--build-id")
        self.expect(FULL, "--symbols=lib", note="nothing confirms that lib/p.so is the same")
        self.build("-g", "-Wl,--build-id=none", source="\n" + PLUGIN, output="lib/old/p.so")
        self.expect(NOTHING, "--symbols=lib", note="one file of that name")

    def test_a_path_that_leads_to_no_regular_file(self):
        path = self.dir / "lib/p.so"
        path.unlink()
        os.mkfifo(path)
        self.expect(NOTHING, note="it was not found")
        path.unlink()
        path.symlink_to("/dev/zero")
        self.expect(NOTHING, note="it was not found")

    def test_a_fifo_in_place_of_split_dwarf(self):
        self.build("-g", "-gsplit-dwarf")
        self.crash()
        (dwo,) = self.dir.rglob("*.dwo")
        dwo.unlink()
        os.mkfifo(dwo)
        self.expect([("work", "plugin.c", line_of("poke")), FULL[3]])

    def test_a_directory_that_is_not_there(self):
        done = self.tdfc("decode", "--symbols=nowhere", "t.trace", status=2)
        self.assertIn("cannot search nowhere", done.stderr)

    def test_debuginfod_is_not_asked(self):
        requests = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                self.send_error(404)

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        settings = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(self.dir / "cache"),
            "no_proxy": "127.0.0.1",
        }
        self.run_program("strip", "-g", "lib/p.so")
        self.expect(NAMES, env=settings)
        (self.dir / "lib/p.so").unlink()
        self.expect(NOTHING, note="it was not found", env=settings)
        self.assertEqual(requests, [])

    def test_libdw_is_loaded_only_for_a_stack(self):
        self.assertNotRegex(self.run_program("readelf", "-d", TDFC).stdout, r"libdw|libelf")
        self.build(source="int nothing;", name="empty.c", output="broken/libdw.so.1")
        settings = {"LD_LIBRARY_PATH": str(self.dir / "broken")}
        self.expect(NOTHING, note="frames have no names without libdw", env=settings)
        self.record(status=0)
        self.assertEqual(self.tdfc("decode", "t.trace", env=settings).stderr, "")

    @unittest.skipIf(SANITIZED, "the sanitizers need libstdc++")
    @needs("g++")
    def test_without_a_demangler(self):
        self.build(compiler="g++", source=CXX_PLUGIN, name="plugin.cpp")
        self.crash()
        for name in ("libstdc++.so.6", "libc++abi.so.1"):
            self.build(source="int nothing;", name="empty.c", output=f"broken/{name}")
        crash, notes = self.decode(env={"LD_LIBRARY_PATH": str(self.dir / "broken")})
        self.assertEqual(crash["stack"][0]["function"], "_ZN4shopL5serveEl")
        self.assertEqual(notes.count("C++ names stay mangled"), 1)


@needs("gcc")
class OutputTest(SymbolCase):
    def setUp(self):
        super().setUp()
        self.build("-g")
        self.crash()

    def fail_assertion(self, depth="shallow"):
        self.record("assert", depth, status=-signal.SIGABRT)

    def timeline(self, *traces):
        output = self.tdfc("decode", "--format=perfetto", *traces).stdout
        return json.loads(output)["traceEvents"]

    def test_text(self):
        calls = [f"{function} at {file}:{line}" for function, file, line in FULL]
        self.assertIn(
            "Crash       SIGSEGV, segmentation fault: nothing is mapped at 0x10\n"
            f"    #0  {calls[0]} (inlined)\n    #1  {calls[1]} (inlined)\n"
            f"    #2  {calls[2]}\n    #3  {calls[3]}\n    #4  main at host.c:",
            self.tdfc("decode", "t.trace").stdout,
        )
        self.run_program("strip", "-g", "lib/p.so")
        self.assertRegex(self.tdfc("decode", "t.trace").stdout, r"#0  work in p.so\+0x\w+\n")

    def test_json(self):
        start, crash, end = self.tdfc_json("decode", "t.trace")
        expected = {"type": "crash", "signal": "SIGSEGV", "code": "SEGV_MAPERR", "address": "0x10"}
        expected.update(signal_number=11, code_number=1, thread=start["thread"], pid=end["pid"])
        self.assertEqual({key: crash[key] for key in expected}, expected)
        self.assertEqual(crash["stack"][0]["object"], str(self.dir / "lib/p.so"))
        self.assertNotIn("stack", start)
        self.assertNotIn("stack_is_cut", crash)

    def test_an_assertion_starts_at_its_call_site(self):
        self.fail_assertion()
        _, assertion, crash, _ = self.tdfc_json("decode", "t.trace")
        expected = [(name, "host.c", line_of(name, HOST)) for name in ("check", "main")]
        self.assertEqual([place(frame) for frame in assertion["stack"][:2]], expected)
        self.assertEqual((crash["signal"], crash["address"]), ("SIGABRT", None))

    def test_repeated_stacks_of_a_tracepoint(self):
        self.record("stacks", "on", "request", status=0)
        one, other = line_of("one", HOST), line_of("other", HOST)
        lines = [one, one, other] * 2
        stacks = [entry["stack"] for entry in self.tdfc_json("decode", "t.trace")[1:-1]]
        self.assertEqual([stack[0]["line"] for stack in stacks], lines)
        calls = [f"main at host.c:{line}" for line in lines]
        self.assertEqual(re.findall(r"#0  (.*)", self.tdfc("decode", "t.trace").stdout), calls)
        events = [event for event in self.timeline("t.trace") if "stack" in event["args"]]
        self.assertEqual([event["args"]["stack"][0] for event in events], calls)

    def test_a_stack_that_was_cut_says_so(self):
        self.fail_assertion("deep")
        self.assertTrue(self.tdfc_json("decode", "t.trace")[1]["stack_is_cut"])
        self.assertIn("\n    ... the rest", self.tdfc("decode", "t.trace").stdout)
        stacks = [e["args"]["stack"] for e in self.timeline("t.trace") if "stack" in e["args"]]
        self.assertEqual(stacks[0][-1], "...")

    def test_no_filter_but_that_of_threads_hides_a_crash(self):
        for option in ("--select=none", "--last=0", "--until=+0s", "--since=+1h"):
            with self.subTest(option):
                self.expect(FULL, option)

    def test_summary(self):
        (summary,) = self.tdfc_json("decode", "--summary", "t.trace")
        objects = {entry["path"]: entry for entry in summary["objects"]}
        for name in ("program", "lib/p.so"):
            self.assertEqual(objects[str(self.dir / name)]["build_id"], self.build_id(name))
        plugin = objects[str(self.dir / "lib/p.so")]
        self.assertGreater(int(plugin["address"], 16), 0)
        self.assertEqual([crash["signal"] for crash in summary["crashes"]], ["SIGSEGV"])
        text = self.tdfc("decode", "--summary", "t.trace").stdout
        self.assertIn("  {address}  {build_id}  {path}\n".format(**plugin), text)
        self.assertRegex(text, r"Crashes\n  \d+  0x\w+  SIGSEGV  segmentation fault")

    def test_statistics_count_no_crash_and_need_no_symbols(self):
        (self.dir / "lib/p.so").unlink()
        done = self.tdfc("decode", "--stats", "--format=json", "t.trace")
        self.assertEqual([json.loads(row)["records"] for row in done.stdout.splitlines()], [1, 1])
        self.assertEqual(done.stderr, "")

    def test_equal_frames_of_two_traces_are_kept_apart(self):
        self.move("lib/p.so", "s/old.so")
        self.build("-g", source="\n" + PLUGIN)
        self.crash(trace="u.trace")
        entries = self.tdfc_json("decode", "--symbols=s", "t.trace", "u.trace")
        lines = [entry["stack"][0]["line"] for entry in entries if entry["type"] == "crash"]
        self.assertEqual(lines, [line_of("poke"), line_of("poke") + 1])

    def test_names_stay_text(self):
        self.build("-g", source=r'#line 1 "a\033[2J\n\377.c"' + PLUGIN, output="\033[2J/p.so")
        self.run_program("objcopy", "--redefine-sym=work=w\033[2J", "\033[2J/p.so")
        self.crash("\033[2J/p.so")
        text = self.tdfc("decode", "t.trace").stdout
        self.assertRegex(text, r"(?i)poke at a\\x1b\[2J\\n\\xff.c:")
        self.assertEqual(self.decode()[0]["stack"][0]["file"], "a\033[2J\n\ufffd.c")
        for change in (["strip", "-g"], ["rm"]):
            self.run_program(*change, "\033[2J/p.so")
            for option in ("--format=text", "--format=json", "--format=perfetto", "--summary"):
                done = self.tdfc("decode", option, "t.trace")
                self.assertNotIn("\033", done.stdout + done.stderr)

    def test_perfetto(self):
        (crash,) = [event for event in self.timeline("t.trace") if event.get("name") == "crash"]
        self.assertEqual((crash["ph"], crash["s"]), ("i", "t"))
        self.assertEqual((crash["args"]["signal"], crash["args"]["address"]), ("SIGSEGV", "0x10"))
        self.assertEqual(crash["args"]["stack"][:4], ["%s at %s:%d" % call for call in FULL])
        self.fail_assertion()
        (event,) = [e for e in self.timeline("t.trace") if e.get("name") == "Assert_m_true"]
        self.assertEqual(event["args"]["stack"][0], f"check at host.c:{line_of('check', HOST)}")

    @needs("jfr")
    def test_jfr(self):
        def calls(event):
            return [
                (f["method"]["name"], f["method"]["type"]["name"], f["lineNumber"])
                for f in event["stackTrace"]["frames"]
            ]

        self.move("t.trace", "full.trace")
        self.build("-s", output="lib/bare.so")
        self.crash("lib/bare.so", trace="bare.trace")
        self.fail_assertion("deep")
        self.record("stacks", "on", "request", status=0, trace="here.trace")
        self.tdfc("decode", "--format=jfr", "-o", "t.jfr", *sorted(self.dir.glob("*.trace")))
        lines = [line_of(mark, HOST) for mark in ("one", "one", "other")] * 2
        for tool in jfr_tools():
            done = self.run_program(tool, "print", "--json", "--stack-depth", 99, "t.jfr")
            events = json.loads(done.stdout)["recording"]["events"]
            full, bare, aborted = [e["values"] for e in events if e["type"] == "tdfc.Crash"]
            (failed,) = [e["values"] for e in events if e["type"] == "m.Assert_m_true"]
            self.assertEqual(calls(full)[:4], FULL)
            kinds = [frame["type"] for frame in full["stackTrace"]["frames"][:3]]
            self.assertEqual(kinds, ["Inlined", "Inlined", "Native"])
            self.assertEqual((full["signal"], full["address"]), ("SIGSEGV", 16))
            self.assertEqual(full["eventThread"]["osThreadId"], full["pid"])
            self.assertRegex("%s %s %d" % calls(bare)[0], r"^0x\w+ bare.so -1$")
            self.assertEqual(aborted["signal"], "SIGABRT")
            self.assertEqual(calls(failed)[0], ("check", "host.c", line_of("check", HOST)))
            self.assertEqual([e["stackTrace"]["truncated"] for e in (full, failed)], [False, True])
            here = [calls(e["values"])[0] for e in events if e["type"] == "m.Trc_m_here"]
            self.assertEqual(here, [("main", "host.c", line) for line in lines])
            text = self.run_program(tool, "print", "--events", "Crash", "t.jfr").stdout
            self.assertIn(f"plugin.c.poke() line: {line_of('poke')}\n", text)
            self.assertIn("address = N/A", text)

    @needs("jfr")
    def test_jfr_has_the_call_site_where_it_has_nothing_better(self):
        self.tdfc("compile", PROGRAMS / "stack_sites.tdf", PROGRAMS / "stack_events.xml")
        self.build_native("-s", PROGRAMS / "stack_sites.c", "ut_sites.c", "ut_stack_events.c")
        self.record(status=-signal.SIGABRT)
        self.tdfc("decode", "--format=jfr", "-o", "t.jfr", "t.trace", DATA / "v1" / "x86_64.trace")
        text = self.run_program("jfr", "print", "--events", "Site,Inflate", "t.jfr").stdout
        stripped = re.findall(r"line = (\d+)\n.*\n.*site_events\(\) line: \1\n *program.0x", text)
        self.assertEqual(len(stripped), 2, text)
        self.assertRegex(text, r"stackTrace = \[\n *sample.c.main\(\) line: 14\n *\]")


if __name__ == "__main__":
    unittest.main()

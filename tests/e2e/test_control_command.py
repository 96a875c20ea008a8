"""`tdfc control`, and the records of selections. The program is driven through pipes."""

import fcntl
import os
import random
import shutil
import signal
import struct
import subprocess
import unittest

from recording import PROGRAMS, REGIONS_OFFSET, TABLE, messages, region
from support import BUILD_FLAGS, CC, DATA, STRICT, TDFC, Case

DIRECTORY = {"TDF_TRACE_DIR": "traces"}
FILE = {"TDF_TRACE_FILE": "traces/t"}
HISTORY = 7
HISTORY_CURSOR = 472
NOBODY = 65534


class ControlCase(Case):
    built = None

    def setUp(self):
        super().setUp()
        if ControlCase.built is None:
            self.tdfc("compile", PROGRAMS / "booth.tdf")
            self.tdfc("compile", "--no-embed", PROGRAMS / "plugin.tdf")
            self.build_native("-D_GNU_SOURCE", PROGRAMS / "controlled.c", "ut_booth.c", "-ldl")
            self.build_native("-shared", "-fPIC", PROGRAMS / "plugin.c", "ut_plugin.c", output="p")
            ControlCase.built = {path.name: path.read_bytes() for path in self.dir.iterdir()}
        for name, contents in ControlCase.built.items():
            self.write(name, contents).chmod(0o755)
        (self.dir / "traces").mkdir()
        self.trace = self.dir / "traces" / "t"

    def start(self, place=FILE, selection="none", size="1M"):
        env = self.environment({"TDF_TRACE": selection, "TDF_TRACE_SIZE": size, **place})
        pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
        self.process = subprocess.Popen(["./program"], cwd=self.dir, env=env, text=True, **pipes)
        self.addCleanup(self.process.communicate)
        return self.tell("pid")

    def send(self, command):
        print(command, file=self.process.stdin, flush=True)

    def tell(self, *commands):
        for command in commands:
            self.send(command)
            answer = int(self.process.stdout.readline())
        return answer

    def select(self, selection, target=None, **options):
        target = target or self.process.pid
        return self.tdfc("control", f"--select={selection}", target, **options)

    def show(self, target=None):
        return self.tdfc_json("control", target or self.process.pid)

    def decode(self, path="traces"):
        return self.tdfc_json("decode", "--catalog=.", path)

    def story(self, path="traces"):
        return [
            f"[{entry['selection']}]" if entry["type"] == "selection" else entry["message"]
            for entry in self.decode(path)
            if entry["type"] in ("selection", "tracepoint", "notice")
        ]


class ChangeTest(ControlCase):
    def test_each_change_is_a_record_between_the_others(self):
        pid = self.start()
        self.tell("say a")
        self.assertEqual(self.select("booth{level1}", pid).stderr, "")
        self.tell("say b")
        self.select("booth{detail}", "traces")
        self.tell("say c", "select Trc_Booth_coarse", "say d")
        self.select("none", "traces/t")
        self.tell("say e", "snapshot copy")
        story = ["[booth{level1}]", "coarse b", "[booth{detail}]", "fine c", "[Trc_Booth_coarse]"]
        self.assertEqual(self.story(), [*story, "coarse d", "[none]"])
        self.assertEqual(self.story("copy"), self.story())
        self.assertIn("TDF_TRACE=none\n", self.tdfc("decode", "--summary", "copy").stdout)

    def test_it_shows_what_is_recorded(self):
        pid = self.start(selection="booth{level1},booth.2@1500us")
        module = {"name": "booth", "tracepoints": 6, "switchable": True, "on": 3}
        (shown,) = self.show()
        self.assertEqual(
            shown,
            {
                "type": "recording",
                "program": "program",
                "pids": [pid],
                "trace": str(self.trace),
                "selection": "booth{level1},booth.2@1500us",
                "changes": 0,
                "modules": [{**module, "thresholds_ns": {"Trc_Booth_span": 1500000}}],
            },
        )
        text = self.select("booth.2@1h").stdout
        self.assertRegex(text, rf"Changed by +tdfc control, as user {os.getuid()}\n")
        self.assertRegex(text, r"booth +2 of 6 on; Trc_Booth_span@3600s\n")

    def test_thresholds(self):
        self.start()
        self.select("booth.2@1h")
        self.tell("say a", "last 0.02")
        self.select("booth.2@15ms")
        self.tell("last 0.02")
        self.select("booth.2")
        self.tell("say b")
        self.assertEqual(messages(self.decode()), ["span long", "span b"])

    def test_assertions_stay_on_unless_they_are_excluded(self):
        self.start()
        self.tell("assert")
        self.select("booth.0")
        self.send("assert")
        self.assertEqual(self.process.stdout.readline(), "")
        self.assertEqual(self.process.wait(), -signal.SIGABRT)

    def test_a_module_without_a_catalog_that_is_loaded_later(self):
        self.start()
        self.assertIn("'plugin' matches no tracepoint loaded so far", self.select("plugin").stderr)
        self.tell("load ./p")
        self.select("all,!Trc_Plugin_run")
        self.tell("load ./p")
        self.assertEqual(self.story(), ["[plugin]", "plugin round 0", "[all,!Trc_Plugin_run]"])

    def test_a_module_of_interface_1_is_named(self):
        release = DATA / "v1"
        flags = [*BUILD_FLAGS, *STRICT, f"-I{release}/include", "-shared", "-fPIC"]
        self.write("old.c", "void plugin_run(int round) { (void)round; }\n")
        self.run_program(*CC, *flags, "old.c", release / "generated/ut_vm.c", "-o", "old")
        self.start()
        self.tell("load ./old")
        warning = self.select("vm,booth.0").stderr
        self.assertRegex(warning, r"^tdfc: warning: module vm was built for interface 1, .*\n$")
        switchable = {module["name"]: module["switchable"] for module in self.show()[0]["modules"]}
        self.assertEqual(switchable, {"booth": True, "vm": False})
        self.tell("say a")
        self.assertEqual(self.story(), ["[vm,booth.0]", "coarse a"])

    def test_slips_get_suggestions_and_a_malformed_selection_changes_nothing(self):
        self.start()
        before = self.trace.read_bytes()
        self.assertIn("expected '}'", self.select("booth{a", status=2).stderr)
        self.assertIn("limit of 1535", self.select("booth," * 400, status=2).stderr)
        self.show()
        self.assertEqual(self.trace.read_bytes(), before)
        for slip, meant in ("botoh", "booth"), ("booth{detial}", "detail"):
            self.assertIn(f"did you mean '{meant}'?", self.select(slip).stderr)

    def test_the_smallest_file_keeps_the_latest_changes(self):
        self.start(size="28K")
        longest = "booth.0," * 191 + "booth.1"
        self.select(longest)
        self.assertEqual(self.show()[0]["selection"], longest)
        self.tell(*(f"select booth.{number}" for number in range(100)))
        notice, *kept = self.story()
        self.assertEqual(kept, [f"[booth.{number}]" for number in range(100 - len(kept), 100)])
        lost = 101 - len(kept)
        self.assertEqual(notice, f"{lost} earlier changes of the selection are forgotten")

    def test_the_paths_of_libraries_leave_room_for_modules(self):
        self.build_native("-shared", self.write("empty.c", "typedef int unused;"), output="empty")
        libraries = [self.dir / f"lib{number}.so" for number in range(20)]
        for library in libraries:
            shutil.copy(self.dir / "empty", library)
        sources = (PROGRAMS / "controlled.c", "ut_booth.c")
        self.build_native("-D_GNU_SOURCE", *sources, "-Wl,--no-as-needed", *libraries, "-ldl")
        self.start(selection="all", size="28K")
        self.tell("load ./p", "say hello")
        entries = self.decode()
        self.assertEqual([entry for entry in entries if entry["type"] == "notice"], [])
        self.assertLessEqual({"booth", "plugin"}, {entry.get("module") for entry in entries})

    def test_changes_at_once_are_all_kept_and_the_last_one_holds(self):
        pid = self.start()
        selections = [f"booth.{number % 5}@{number + 1}ns" for number in range(12)]
        changers = [
            subprocess.Popen([TDFC, "control", f"--select={s}", str(pid)], stdout=subprocess.PIPE)
            for s in selections
        ]
        self.tell("select plugin", "load ./p")
        for changer in changers:
            changer.communicate()
        kept = [entry["selection"] for entry in self.decode() if entry["type"] == "selection"]
        self.assertCountEqual(kept, [*selections, "plugin"])
        self.assertEqual(self.show()[0]["selection"], kept[-1])
        self.assertEqual(self.tdfc("control", pid).stderr, "")

    def test_what_a_killed_changer_leaves(self):
        self.start()
        self.select("booth.0")
        table = region(self.trace.read_bytes(), TABLE)
        unswitched = self.trace.read_bytes()[table.offset :][: table.count]
        self.select("booth.1")
        history = region(self.trace.read_bytes(), HISTORY)
        with self.trace.open("r+b", buffering=0) as file:
            os.pwrite(file.fileno(), unswitched, table.offset)
            (cursor,) = struct.unpack("=Q", os.pread(file.fileno(), 8, HISTORY_CURSOR))
            os.pwrite(file.fileno(), b"half", history.offset + cursor)
            os.pwrite(file.fileno(), struct.pack("=Q", cursor + 50), HISTORY_CURSOR)
        self.assertIn("select again", self.tdfc("control", "traces").stderr)
        self.select("booth.1")
        self.tell("say a")
        self.assertEqual(self.story(), ["[booth.0]", "[booth.1]", "[booth.1]", "fine a"])

    def test_a_report_forgets_an_entry_whose_exit_was_off(self):
        self.start(selection="all")
        self.tell("enter unseen")
        self.select("none")
        self.tell("leave")
        self.select("all")
        self.tell("enter still")
        self.select("none")
        (thread,) = [e for e in self.tdfc_json("report", "traces") if e["type"] == "thread"]
        self.assertEqual([entry["message"] for entry in thread["open"]], ["serve still"])
        self.assertIn("selection changed", self.tdfc("report", "traces").stdout)


class WorkerTest(ControlCase):
    def test_workers_that_share_the_file(self):
        for place in DIRECTORY, {**DIRECTORY, "TDF_TRACE_SANDBOX": "1"}:
            shutil.rmtree(self.dir / "traces")
            pids = [self.start(place), self.tell("fork")]
            self.select("booth.0,plugin", pids[1])
            self.tell("say a", "in say b", "in load ./p")
            self.assertEqual(self.story()[1:], ["coarse a", "coarse b", "plugin round 0"])
            self.assertEqual(self.show()[0]["pids"], sorted(pids))

    def test_workers_with_files_of_their_own(self):
        self.start()
        child = self.tell("fork")
        self.select("booth.0")
        self.tell("in say a")
        grandchild = self.tell("in fork")
        self.tell("in in say b")
        self.select("booth.1")
        self.tell("in say c", "in in say d")
        self.select("none", child)
        self.tell("say e", "in say f", "in in say g")
        self.assertEqual(self.story("traces/t"), ["[booth.0]", "[booth.1]", "fine e"])
        for pid, first, second in (child, "a", "c"), (grandchild, "b", "d"):
            story = [f"coarse {first}", "[booth.1]", f"fine {second}", "[none]"]
            self.assertEqual(self.story(f"traces/t.pid{pid}"), story)
        self.assertEqual(len(self.show()), 3)

    def test_another_run_of_the_program_is_left_alone(self):
        first = self.start()
        self.start({"TDF_TRACE_FILE": "traces/u"}, "booth.0")
        child = self.tell("fork", "in say a")
        self.select("booth.1", first)
        self.assertEqual(self.show(child)[0]["selection"], "booth.0")
        complaint = self.tdfc("control", "traces", status=2).stderr
        self.assertRegex(complaint, r"3 running traces.*\n.*traces/t\n.*traces/u\n")

    def test_the_parents_own_selection_is_not_its_childs(self):
        self.start(selection="booth.0")
        child = self.tell("fork")
        self.tell("select booth.1", "in say a", "say b")
        self.assertEqual(self.story(f"traces/t.pid{child}"), ["coarse a"])
        self.assertEqual(self.story("traces/t"), ["[booth.1]", "fine b"])

    def test_a_child_that_its_parent_has_left_behind_is_still_reached(self):
        self.start()
        child = self.tell("fork")
        self.tell("select booth.1")
        self.select("booth.0")
        self.tell("select booth.2", "in say a")
        self.assertEqual(self.story(f"traces/t.pid{child}"), ["coarse a"])

    def test_a_child_that_cannot_be_reached_is_named(self):
        self.start()
        child = self.tell("fork")
        self.tell("in select none")
        self.assertIn(f"process {child} has a selection of its own", self.select("all").stderr)
        for _ in range(8):
            self.tell("select none")
            child = self.tell("fork")
        self.tell("select all", "in say a")
        self.assertIn(f"process {child} has a selection of its own", self.select("all").stderr)
        self.assertEqual(messages(self.decode()), [])


class OperandTest(ControlCase):
    def test_only_who_may_write_the_file_may_change_it(self):
        self.start()
        self.dir.chmod(0o755)
        shutil.copy(TDFC, self.dir)
        stranger = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if not os.getuid() else {}

        def control(mode, *options, status):
            self.trace.chmod(mode)
            words = "./tdfc", "control", *options, "traces"
            return self.run_program(*words, status=status, **stranger)

        self.assertIn("Permission denied", control(0o000, status=2).stderr)
        self.assertRegex(control(0o444, status=0).stdout, "Selection +none")
        self.assertIn("cannot write traces/t", control(0o444, "--select=all", status=2).stderr)
        self.tell("say a")
        control(0o666, "--select=booth.0", status=0)
        self.tell("say b")
        self.assertEqual(self.story(), ["[booth.0]", "coarse b"])

    def test_a_process_whose_file_has_moved(self):
        pid = self.start()
        self.trace.rename(self.dir / "traces/with a blank")
        self.tell("chroot traces")
        self.assertEqual(self.show()[0]["trace"], str(self.dir / "traces/with a blank"))
        (self.dir / str(pid)).touch()
        self.assertIn("is not a trace", self.tdfc("control", pid, status=1).stderr)

    def test_what_does_not_run(self):
        pid = self.start()
        shutil.copy(self.trace, self.dir / "copy")
        self.assertIn("no running process", self.select("all", "copy", status=1).stderr)
        self.tell("stop")
        self.assertIn("has no trace", self.select("all", pid, status=1).stderr)
        self.assertIn("the latest is traces/t", self.select("all", "traces", status=1).stderr)
        self.assertIn("nor a process", self.select("all", 2**31 - 1, status=2).stderr)

    def held(self, contents):
        """A file that seems to be running."""
        file = self.write("held", contents).open("rb")
        fcntl.flock(file, fcntl.LOCK_EX)
        return file

    def test_earlier_recorders(self):
        for version, reason in ("v1", "version 1"), ("v2", "libtdfrt is too old"):
            contents = (DATA / version / "x86_64.trace").read_bytes()
            with self.held(contents) as file:
                self.assertIn(reason, self.select("all", "held", status=1).stderr)
                self.assertEqual(file.read(), contents)

    def test_a_damaged_file(self):
        self.start(size="64K")
        self.select("booth.2@1ms")
        sound = self.trace.read_bytes()
        places = [(REGIONS_OFFSET, 320), (region(sound, TABLE).offset, 400)]
        places.append((region(sound, HISTORY).offset, 60))
        generator = random.Random(15)
        statuses = set()
        for _ in range(40):
            damaged = bytearray(sound)
            for start, size in generator.choices(places, k=6):
                damaged[start + generator.randrange(size)] = generator.choice([0, 1, 8, 255])
            with self.held(bytes(damaged)):
                statuses.add(self.select("all@1ms", "held", status=None).returncode)
        self.assertEqual(statuses, {0, 1})
        with self.held(sound[:6000]):
            self.assertIn("damaged", self.select("all", "held", status=1).stderr)


if __name__ == "__main__":
    unittest.main()

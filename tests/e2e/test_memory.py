"""TDF_TRACE_FILE=:memory:, and pools in cores."""

import signal
import struct
import unittest

from core_file import PAGE, elf_core, note, process_notes
from omr_trace import Machine
from recording import BLOCK, BLOCKS, PROGRAMS, RecordingCase, messages, region
from support import DATA, SANITIZED, Case, needs, needs_hardware
from test_crashes import CORES_ARE_HERE, LARGEST_CORE, LEAVE_SIGNALS, crashes, functions, limits

IN_MEMORY = {"TDF_TRACE_FILE": ":memory:", "ASAN_OPTIONS": LEAVE_SIGNALS}
MACHINES = {"x86_64": Machine(), "s390x": Machine(">"), "i686": Machine("<", 4)}
PID_OFFSET = 44
with_real_cores = unittest.skipIf(SANITIZED, "ASan's cores are huge")


class SampleTest(Case):
    def core_of(self, name, signal=0, before=b"", notes=b""):
        machine = MACHINES[name.removeprefix("crash-")]
        self.trace = DATA / "v2" / f"{name}.trace"
        self.pool = self.trace.read_bytes()
        [pid] = struct.unpack_from(machine.order + "I", self.pool, PID_OFFSET)
        segments = [(PAGE, b"\x7fELF"), (0x40000000, before + self.pool), (0x50000000, b"stack")]
        return elf_core(machine, segments, process_notes(machine, pid, signal) + notes)

    def decode(self, path, **options):
        return self.tdfc("decode", f"--catalog={DATA}/v1/sample.dat", path, **options).stdout

    def test_a_pool_of_any_machine_reads_as_its_file_does(self):
        for name in ("x86_64", "s390x", "i686", "crash-x86_64", "crash-s390x"):
            for before in (b"", bytes(3 * PAGE)):
                core = self.write("core", self.core_of(name, signal.SIGSEGV, before))
                self.assertEqual(self.decode(core), self.decode(self.trace))

    def test_a_process_lives_on_after_gdb_has_written_its_core(self):
        signed = note(Machine(), 0xFF000000, b"<target/>", b"GDB\0")
        self.write("core", self.core_of("crash-x86_64", signal.SIGSEGV, notes=signed))
        self.assertIn(
            "running when this core was written, after SIG", self.tdfc("report", "core").stdout
        )

    def test_a_stopped_process_has_not_died(self):
        for number, words in (signal.SIGSTOP, "was running"), (signal.SIGABRT, "did not end"):
            trace = self.write("core", self.core_of("x86_64", number))
            self.assertIn(words, self.decode(trace).splitlines()[-1])

    def test_a_cut_core_reads_as_a_cut_file_does(self):
        core = self.core_of("x86_64", signal.SIGABRT)
        start = core.index(self.pool)
        kept = region(self.pool, BLOCKS, "<").offset + BLOCK + 100
        of_file = self.decode(self.write("t", self.pool[:kept]), status=1)
        of_core = self.decode(self.write("t", core[: start + kept]), status=1)
        records = [
            [line for line in text.splitlines() if "offset" not in line]
            for text in (of_file, of_core)
        ]
        self.assertEqual(*records)
        done = self.tdfc("decode", self.write("t", core[: start + 100]), status=1)
        self.assertIn("a core that is cut short; of the trace in it, it ends inside", done.stderr)


class MemoryTest(RecordingCase):
    def test_no_file_is_made_however_the_name_is_typed(self):
        before = sorted(self.dir.iterdir())
        for name in (":memory:", ":MEMORY:", " :memory:\r"):
            self.assertEqual(self.probe("forks", TDF_TRACE_FILE=name).stderr, "")
            self.assertEqual(sorted(self.dir.iterdir()), before)
        self.probe("one-of-each", TDF_TRACE_FILE="./:memory:")
        self.assertTrue(messages(self.decode(":memory:")))

    @needs("gdb")
    @needs_hardware("gdb would dump the emulator")
    @with_real_cores
    def test_gdb_takes_the_trace_from_a_process_that_runs_and_from_its_child(self):
        script = [
            "-ex",
            "set breakpoint pending on",
            "-ex",
            "break exit",
            "-ex",
            "run",
            "-ex",
            "gcore core",
        ]
        environment = {"TDF_TRACE": "all", "TDF_TRACE_SIZE": "2M", **IN_MEMORY}
        self.run_program(
            "gdb", "-nx", "-batch", *script, "--args", "./program", "forks", env=environment
        )
        entries = self.decode("core")
        notes = ["note parent before", "note child", "note parent after"]
        self.assertEqual(messages(entries), notes)
        endings = sorted(entry["ending"] for entry in entries if entry["type"] == "end")
        self.assertEqual(endings, ["abnormal", "snapshot"])
        self.assertIn("running when this core was written", self.tdfc("report", "core").stdout)


@unittest.skipUnless(CORES_ARE_HERE, "needs cores in the working directory")
@with_real_cores
@needs_hardware("an emulator writes cores of its own kind")
class DeathTest(RecordingCase):
    def build(self):
        self.build_native("-g", "-w", "-D_GNU_SOURCE", PROGRAMS / "deaths.c", "ut_probe.c")

    def die(self, scene, status=-signal.SIGSEGV, **settings):
        self.probe(scene, status=status, preexec_fn=limits(LARGEST_CORE), **IN_MEMORY, **settings)
        [core] = self.dir.glob("core*")
        return core

    def test_the_core_has_the_records_and_the_crash(self):
        core = self.die("segv")
        entries = self.decode(core)
        self.probe("segv", status=-signal.SIGSEGV, preexec_fn=limits())
        in_file = self.decode()
        self.assertEqual(messages(entries), messages(in_file))
        self.assertEqual(functions(crashes(entries)[0]), functions(crashes(in_file)[0]))
        self.assertIn("died of SIGSEGV", self.tdfc("report", core, status=None).stdout)

    def test_the_core_names_a_signal_that_no_handler_saw(self):
        core = self.die("segv", TDF_TRACE_CRASH="off")
        self.assertIn("was killed by SIGSEGV", self.tdfc("report", core, status=None).stdout)

    def test_a_workers_core_has_its_parents_records_too(self):
        ends = [e for e in self.decode(self.die("worker", status=0)) if e["type"] == "end"]
        self.assertEqual(sorted(end["ending"] for end in ends), ["abnormal", "snapshot"])


if __name__ == "__main__":
    unittest.main()

"""How threads share a pool. tests/programs/threads.c sets the scenes."""

import os
import signal
import unittest

from recording import PROGRAMS, RECORDING, THREADS, RecordingCase, messages, region, tracepoints
from support import (
    BUILD,
    EMULATOR,
    RUNTIME_INCLUDE,
    RUNTIME_LIBRARY,
    SANITIZED,
    SOURCE,
    needs,
    needs_own_host,
)

STEPS = [0, 1, 2]
THREAD_SANITIZER = ["-fsanitize=thread", "-O1", "-g", "-I.", RUNTIME_INCLUDE]
SMALL = {"TDF_TRACE_SIZE": "128K"}
MEAN_STEP_SIZE = 8 + 4 + 4 + 2 + 32


class ThreadTest(RecordingCase):
    source = "threads.c"

    def ordinary_slots(self):
        """In a small file, one slot is kept for a failure."""
        return region((self.dir / "t.trace").read_bytes(), THREADS).count - 1

    def summary(self):
        return self.tdfc_json("decode", "--summary", "t.trace")[0]

    def test_thousands_of_quiet_threads_lose_nothing_to_a_busy_one(self):
        crowd = 300 if EMULATOR else 3000  # qemu is slow to start a thread
        self.probe("crowd-and-busy-thread", crowd, TDF_TRACE_SIZE=None)
        entries = self.tdfc_json("decode", "--select=Trc_Probe_step", "t.trace")
        self.assertEqual(self.gapless_steps(entries), {writer: STEPS for writer in range(crowd)})
        summary = self.summary()
        self.assertEqual(summary["dropped"], 0)
        self.assertGreater(2_000_000 - summary["overwritten"], 1_000_000)

    def test_a_thread_with_a_small_stack_records_and_fails(self):
        self.probe("small-stack", status=-signal.SIGABRT)
        entries = self.decode()
        self.assertEqual(self.gapless_steps(entries), {0: STEPS})
        self.assertGreater(len(tracepoints(entries)[-1]["stack"]), 1)
        self.assertEqual([e["signal"] for e in entries if e["type"] == "crash"], ["SIGABRT"])

    def test_threads_without_room_are_counted(self):
        said = self.probe("crowd", 60, **SMALL).stderr
        entries, seated = self.decode(), self.ordinary_slots()
        self.assertEqual((said, list(self.gapless_steps(entries).values())), ("", [STEPS] * seated))
        self.assertEqual((entries[-2]["type"], entries[-2]["count"]), ("dropped", 3 * (60 - seated)))

    def test_a_failed_assertion_finds_room_in_an_exhausted_file(self):
        self.probe("crowd-and-failure", 60, status=-signal.SIGABRT, **SMALL)
        entries = self.decode()
        self.assertIn("ASSERTION FAILED", messages(entries)[-1])
        self.assertEqual(len(tracepoints(entries)) + entries[-1]["dropped"], 3 * 60 + 1)
        self.assertGreater(entries[-1]["dropped"], 0)

    def test_the_slots_of_ended_threads_come_back(self):
        self.probe("crowd", 1, **SMALL)
        slots = self.ordinary_slots()
        # A sandbox cannot ask the kernel which threads have ended.
        for sandbox in (None, "1"):
            self.probe("two-crowds", slots, TDF_TRACE_SANDBOX=sandbox, **SMALL)
            entries = self.decode()
            self.assertLessEqual(set(range(slots, 2 * slots)), set(self.gapless_steps(entries)))
            self.assertEqual(len(tracepoints(entries)) + entries[-1]["overwritten"], 6 * slots)

    def check_churn(self, *command):
        for ring in ("", "8K"):
            settings = {**RECORDING, **SMALL, "TDF_TRACE_RING": ring}
            self.run_program(*command, "churn", 10, env=settings)
            entries = self.decode()
            self.assertEqual(len(tracepoints(entries)) + entries[-1]["overwritten"], 40_000)

    def test_accounts_are_exact_while_blocks_pass_between_threads(self):
        self.check_churn("./program")

    def test_busy_threads_use_the_blocks_that_they_book(self):
        for threads in 1, 3:
            self.probe("busy-threads", threads, TDF_TRACE_SIZE="4M")
            entries = self.decode()
            kept = len(tracepoints(entries))
            self.assertEqual(kept + entries[-1]["overwritten"], 150_000 * threads)
            self.assertGreater(kept * MEAN_STEP_SIZE, 0.85 * (4 << 20))
            if threads == 1:
                self.gapless_steps(entries)

    def test_scribbles_on_the_file_do_not_harm_the_host_or_the_decoder(self):
        for seed in range(24):
            with self.subTest(seed):
                self.probe("scribbled", seed, TDF_TRACE_SIZE="64K", TDF_TRACE_RING=seed % 2 * "8K")
                for trace in self.traces():
                    decoded = self.tdfc("decode", "--summary", trace, status=None)
                    self.assertIn(decoded.returncode, (0, 1))
                    (self.dir / trace).unlink()

    def build_with_threadsanitizer(self, compiler, *arguments):
        """Returns the command that runs the program."""
        built = self.run_program(compiler, *THREAD_SANITIZER, *arguments, "-oprogram", status=None)
        lacks_runtime = "libclang_rt" in built.stderr or "ltsan" in built.stderr
        if lacks_runtime and not os.environ.get("TDFC_REQUIRE_ALL"):
            self.skipTest(f"needs the sanitizer runtime of {compiler}")
        self.assertEqual(built.returncode, 0, built.stderr)
        # The runtime of older compilers cannot cope with all of today's address randomisation.
        plain = self.run_program("setarch", "-R", "true", status=None).returncode == 0
        return ["setarch", "-R", "./program"] if plain else ["./program"]

    @needs("gcc", "clang")
    @unittest.skipIf(SANITIZED, "it builds with a sanitizer of its own")
    @needs_own_host("ThreadSanitizer is installed only for this host")
    def test_threadsanitizer_in_the_host_is_clean(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                sources = [PROGRAMS / "threads.c", "ut_probe.c", *RUNTIME_LIBRARY]
                self.check_churn(*self.build_with_threadsanitizer(compiler, *sources))

    @needs("clang")
    @unittest.skipIf(SANITIZED, "it builds with a sanitizer of its own")
    @needs_own_host("ThreadSanitizer is installed only for this host")
    def test_threadsanitizer_in_the_library_is_clean(self):
        sources = [*(SOURCE / "src" / "runtime").rglob("*.c"), "ut_probe.c"]
        shared = "changes.c", "liveness.c", "selection.c"
        sources += [SOURCE / "src" / "format" / name for name in shared]
        flags = ["-include", BUILD / "config.h", f"-I{SOURCE}/src"]
        self.run_program("clang", *THREAD_SANITIZER, *flags, "-c", *sources)
        objects = [os.path.basename(source)[:-1] + "o" for source in sources]

        program = self.build_with_threadsanitizer("clang", PROGRAMS / "threads.c", *objects)
        self.check_churn(*program)
        self.run_program(*program, "crowd", 40, env={**RECORDING, **SMALL})

        program = self.build_with_threadsanitizer("clang", *flags, PROGRAMS / "probe.c", *objects)
        for scene, settings in [
            (["control-under-load", 10], {}),
            (["short-lived", 300], {**RECORDING, "TDF_TRACE_RING": "8K", "TDF_TRACE_SIZE": "60K"}),
            (["interrupted", 50], RECORDING),
            (["exit-under-load"], RECORDING),
        ]:
            self.run_program(*program, *scene, env=settings)


if __name__ == "__main__":
    unittest.main()

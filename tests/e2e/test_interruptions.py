"""A signal after every instruction of a record. tests/programs/interruptions.c sets the scenes."""

import os
import unittest
from collections import defaultdict

from recording import PROGRAMS, RecordingCase, tracepoints
from support import BUILD_FLAGS, CC, DATA, SANITIZED, SOURCE, host_defines

RELEASE = DATA / "v1"
OLD_PROGRAMS = SOURCE / "tests" / "release_1"
INTERRUPTED = "interrupted"


def stride(path, interfaces):
    """The time grows with the square of a path's instructions, so the longer ones are sampled."""
    if os.environ.get("TDFC_EVERY_INSTRUCTION"):
        return 1
    usual = {"fast": 1, "full": 1 if interfaces == "22" else 5, "first": 7, "epoch": 23}[path]
    if path != "fast" and not host_defines("__GLIBC__"):
        usual = 4 * usual + 1  # each access to the thread's state is a call
    return usual if "-O2" in BUILD_FLAGS and not SANITIZED else 30 * usual + 1


@unittest.skipUnless(host_defines("__x86_64__"), "needs the trap flag")
class InterruptionTest(RecordingCase):
    def build(self):
        old = [OLD_PROGRAMS / "old_record.c", RELEASE / "generated" / "ut_sample.c"]
        headers = [f"-I{RELEASE}/include", f"-I{RELEASE}/generated"]
        self.run_program(*CC, *BUILD_FLAGS, *headers, "-c", *old)
        self.write("sample.dat", (RELEASE / "sample.dat").read_bytes())
        objects = ["old_record.o", "ut_sample.o"]
        self.build_native("-D_GNU_SOURCE", PROGRAMS / "interruptions.c", "ut_probe.c", *objects)

    def trials(self, path, action, interfaces, **settings):
        """How many records each trial began, the texts that are left of each, and the end."""
        settings = {"TDF_TRACE_SIZE": "32M", "TDF_TRACE_CLOCK": "monotonic", **settings}
        apart = stride(path, interfaces)
        done = self.probe(path, action, *interfaces, apart, LD_BIND_NOW="1", **settings)
        begun = [int(line) for line in done.stdout.split()]
        self.assertGreater(len(begun) * apart, 50)
        entries = self.decode()
        texts = defaultdict(list)
        for entry in tracepoints(entries):
            *_, trial, text = entry["args"].values()
            texts[trial].append(text)
        self.assertLessEqual(
            {text for trial in texts.values() for text in trial},
            {INTERRUPTED, "x" * 987, "handler", "last"},
        )
        self.assertEqual(entries[-1]["dropped"], 0)
        return begun, texts, entries[-1]["overwritten"]

    def test_a_handler_records(self):
        for scene in ["fast 22", "full 22", "first 22", "epoch 22", "fast 11", "fast 12", "fast 21"]:
            with self.subTest(scene):
                path, interfaces = scene.split()
                begun, texts, overwritten = self.trials(path, "record", interfaces)
                self.assertEqual([len(texts[n]) for n in range(len(begun))], begun)
                self.assertEqual({trial.count(INTERRUPTED) for trial in texts.values()}, {1})
                self.assertEqual({trial[-1] for trial in texts.values()}, {"last"})
                self.assertEqual(overwritten, 0)

    def test_a_handler_goes_round_the_ring(self):
        for scene in ["fast 22", "full 22", "fast 12"]:
            with self.subTest(scene):
                path, interfaces = scene.split()
                begun, texts, overwritten = self.trials(
                    path, "flood", interfaces, TDF_TRACE_RING="8K"
                )
                self.assertEqual([n for n in range(len(begun)) if "last" not in texts[n]], [])
                self.assertEqual(sum(map(len, texts.values())) + overwritten, sum(begun))

    def test_a_handler_jumps_out(self):
        for scene in ["fast 22", "full 22", "first 22", "epoch 22", "full 11"]:
            with self.subTest(scene):
                path, interfaces = scene.split()
                begun, texts, overwritten = self.trials(path, "jump", interfaces)
                finished = [texts[n].count(INTERRUPTED) for n in range(len(begun))]
                self.assertEqual((finished[0], finished[-1]), (0, 1))
                others = [len(texts[n]) - finished[n] for n in range(len(begun))]
                self.assertEqual(others, [records - 1 for records in begun])
                self.assertEqual(overwritten, 0)


if __name__ == "__main__":
    unittest.main()

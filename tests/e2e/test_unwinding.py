"""A record's stack is what backtrace() finds. tests/programs/frames.c sets the scenes."""

import unittest

from recording import PROGRAMS, RecordingCase, in_pages, tracepoints
from support import CC, RUNTIME_INCLUDE, needs_glibc

with_backtrace = needs_glibc("musl has no backtrace()")


class UnwindingTest(RecordingCase):
    def build(self):
        self.tdfc("compile", PROGRAMS / "frames.tdf")
        compile_ = *CC, "-O2", "-Wl,--build-id", "-fPIC", PROGRAMS / "frames.c"
        self.run_program(*compile_, "-D_GNU_SOURCE", "-I.", RUNTIME_INCLUDE, "-c")
        self.build_native("frames.o", "ut_probe.c", "ut_frames.c", "-ldl")
        for name, size in ("small.so", 200), ("large.so", 2000):
            self.run_program(*compile_, "-shared", f"-DFRAME_SIZE={size}", "-o", name)

    def assert_like_backtrace(self, *scene, records=2):
        lines = self.probe(*scene).stdout.splitlines()
        found = tracepoints(self.decode(self.traces()[-1]))
        self.assertEqual((len(found), len(lines)), (records, records))
        for record, line in zip(found, lines):
            theirs = in_pages(line.split())
            # The two calls are apart, and a sanitizer may add a frame.
            ours = in_pages(frame["offset"] for frame in record["stack"])[1:]
            self.assertGreater(len(ours), 0)
            self.assertEqual(ours, theirs[-len(ours) :])
            self.assertLessEqual(len(theirs) - len(ours), 2)
        return found

    def assert_passes_through(self, scene, *expected):
        self.probe(scene)
        first, second = tracepoints(self.decode(self.traces()[-1]))
        for record in first, second:
            names = [(frame.get("function") or "").split(".")[0] for frame in record["stack"]]
            self.assertEqual([name for name in names if name in expected], list(expected))

    @with_backtrace
    def test_through_huge_variable_and_realigned_frames(self):
        self.assert_like_backtrace("huge")

    @with_backtrace
    def test_through_a_signal_handler(self):
        self.assert_like_backtrace("in_handler")

    @with_backtrace
    def test_through_a_frame_that_another_register_finds(self):
        self.assert_like_backtrace("other_register")

    @with_backtrace
    def test_through_another_build_of_a_plugin_at_the_same_address(self):
        self.assert_like_backtrace("reloaded", records=4)

    def test_the_first_record_of_a_child_names_the_objects_of_its_own_file(self):
        self.assert_passes_through("in_child", "both", "in_child", "main")

    def test_the_functions_of_unusual_frames_are_named(self):
        self.assert_passes_through("huge", "both", "variable", "huge", "main")
        self.assert_passes_through("other_register", "both", "other_register", "main")

    def test_a_stack_is_cut_at_64_frames(self):
        self.probe("deep", 100)
        self.assertEqual([len(record["stack"]) for record in tracepoints(self.decode())], [64, 64])


if __name__ == "__main__":
    unittest.main()

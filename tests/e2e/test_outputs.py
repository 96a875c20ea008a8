"""Outputs are the same bytes for the same input, and are replaced whole or not at all."""

import os
import resource
import shutil
import subprocess
import tempfile
import unittest

from findings import CheckCase, event, tdf
from support import TDFC

LARGE = tdf(*(event(f"Trc_{i}", "%d") for i in range(500)))
WRITERS = [["compile", "m.tdf"], ["merge", "-o", "all.dat", "m.tdf"], ["tracegen"], ["tracemerge"]]


def fill_disk() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


class Outputs(CheckCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("m.tdf", LARGE)
        for command in WRITERS:
            self.tdfc(*command)

    def test_same_bytes_from_any_place_time_order_and_locale(self) -> None:
        self.write("n.tdf", tdf(event("a", "é"), module="N"))
        for name in ("m.tdf", "n.tdf"):
            os.utime(self.write(f"copy/x{name}", self.files()[name]), (1, 1))
        for out, inputs, env in (
            ("a", ["m.tdf", "n.tdf"], {"LC_ALL": "C"}),
            ("b", [self.dir / "copy/xn.tdf", "copy"], {"LC_ALL": "C.UTF-8", "TZ": "UTC-9"}),
        ):
            self.tdfc("compile", "-o", out, *inputs, env=env)
            self.tdfc("compile", "--target=omr", "-o", f"{out}/omr", *inputs, env=env)
            self.tdfc("merge", "-o", f"{out}/all.dat", *inputs, env=env)
        self.assertTrue(self.files("a") == self.files("b"))
        self.assertTrue(self.files("a/omr") == self.files("b/omr"))

    def test_an_error_writes_nothing(self) -> None:
        self.write("m.tdf", LARGE + "?")
        self.write("ut_m.pdat", "?")
        before = self.files()
        for command in WRITERS:
            self.tdfc(*command, status=1)
            self.assertTrue(self.files() == before)

    def test_full_disk(self) -> None:
        self.write("m.tdf", LARGE + event("more"))
        before = self.files()
        for command in WRITERS:
            self.assertIn(
                "cannot write", self.tdfc(*command, status=2, preexec_fn=fill_disk).stderr
            )
            self.assertTrue(self.files() == before)

    @unittest.skipUnless(os.path.exists("/dev/full"), "needs /dev/full")
    def test_full_standard_output(self) -> None:
        with open("/dev/full", "w") as full:
            for command in (["list"], ["merge", "-o", "-"], ["check", "--format=sarif"]):
                self.assertIn(
                    "No space", self.tdfc(*command, "m.tdf", status=2, stdout=full).stderr
                )

    def test_unwritable_directory(self) -> None:
        # Root may write anywhere, so it runs a copy of the program as another user.
        with tempfile.TemporaryDirectory() as public:
            program = shutil.copy(TDFC, public)
            os.chmod(public, 0o755)
            self.write("m.tdf", LARGE + event("more"))
            before = self.files()
            for path in self.dir.iterdir():
                path.chmod(0o644)
            self.dir.chmod(0o555)
            user = 65534 if os.geteuid() == 0 else None
            for command in WRITERS:
                said = self.run_program(program, *command, status=2, user=user).stderr
                self.assertRegex(said, "cannot write .*Permission denied")
            self.assertTrue(self.files() == before)

    def test_kill_in_mid_write(self) -> None:
        """The depfile is a pipe that nobody reads, so tdfc waits with the other files half done."""
        self.write("m.tdf", LARGE + event("more"))
        before = self.files()
        os.mkfifo(self.dir / "pipe")
        with subprocess.Popen([TDFC, "compile", "--depfile=pipe", "m.tdf"], cwd=self.dir) as run:
            while run.poll() is None and not list(self.dir.glob(".ut_m.dat.*")):
                os.sched_yield()
            run.kill()
        self.assertEqual(run.returncode, -9)
        self.assertTrue({k: v for k, v in self.files().items() if k[0] != "."} == before)
        self.tdfc("compile", ".")
        self.assertEqual(len(self.tdfc_json("list", "ut_m.dat")), 501)

    def test_file_that_vanishes_during_a_scan(self) -> None:
        """tracegen waits on the first module's output, a pipe, once it has listed both inputs."""
        self.write("in/a.tdf", tdf(*(event(f"Trc_{i}", "%d") for i in range(5000))))
        later = self.write("in/b.tdf", tdf(module="b"))
        os.mkfifo(self.dir / "in/ut_m.h")
        with subprocess.Popen([TDFC, "tracegen", "-root", "in"], cwd=self.dir) as run:
            with open(self.dir / "in/ut_m.h") as pipe:
                later.unlink()
                pipe.read()
        self.assertEqual(run.returncode, 0)
        self.assertEqual(list(self.files("in")), ["a.tdf", "ut_m.pdat"])

    def test_symbolic_links(self) -> None:
        for name, target in (("up", "."), ("loop.tdf", "loop.tdf"), ("gone.tdf", "absent")):
            (self.dir / name).symlink_to(target)
        self.assertEqual(self.check("-Wno-unused-tracepoint", "--sources=.", "."), [])
        self.tdfc("tracegen", "-statErrorsAreFatal")
        self.tdfc("check", "loop.tdf", status=2)
        self.tdfc("compile", "-o", "loop.tdf", "m.tdf", status=2)
        (self.dir / "link").symlink_to(self.write("target", "old"))
        self.tdfc("merge", "-o", "link", "m.tdf")
        self.assertTrue(self.files()["target"] == self.files()["all.dat"])

    def test_only_what_changed_is_replaced(self) -> None:
        self.tdfc("compile", "m.tdf")
        header = self.dir / "ut_m.h"
        header.chmod(0o640)
        os.utime(header, (1, 1))
        self.tdfc("compile", "m.tdf")
        self.assertEqual(header.stat().st_mtime, 1)
        self.tdfc("compile", "--threshold=3", "m.tdf")
        self.assertIn("UT_TRACE_OVERHEAD 3", header.read_text())
        self.assertEqual(header.stat().st_mode & 0o777, 0o640)

    def test_names_cannot_leave_the_directory(self) -> None:
        self.write("in/m.tdf", tdf(module="../m"))
        self.write("in/m.pdat", "datfilename=../all.dat\nexecutable=m\n")
        for command in ("tracegen", "tracemerge"):
            self.assertIn("[bad-name]", self.tdfc(command, cwd=self.dir / "in", status=1).stderr)


if __name__ == "__main__":
    unittest.main()

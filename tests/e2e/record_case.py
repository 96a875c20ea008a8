"""What the tests of `tdfc record` share."""

import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

from service_case import ServiceCase, of_type
from support import TDFC

SMALL_POOL = {"TDF_TRACE_SIZE": "1M"}
PATIENCE_SECONDS = int(os.environ.get("TDFC_TEST_TIMEOUT", 60))


def tally(said):
    """How many records tdfc says that it took, and missed."""
    ((taken, missed),) = re.findall(r"took (\d+) records? and missed (\d+)", said)
    return int(taken), int(missed)


def steps(entries):
    return [entry["args"]["step"] for entry in entries if entry.get("name") == "Trc_Service_step"]


def lost(entries):
    return sum(entry["count"] for entry in entries if entry["type"] in ("overwritten", "dropped"))


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


class RecordCase(ServiceCase):
    def record(self, script, *options, **settings):
        words = ["./service", *shlex.split(script)]
        return self.tdfc("record", "-o", "out", *options, "--", *words, **settings)

    def launch(self, *words, env=None, **options):
        """Start `tdfc record -o out WORDS` on pipes."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [TDFC, "record", "-o", "out", *map(str, words)]
        process = subprocess.Popen(
            command, cwd=self.dir, env=self.environment(env), **{**pipes, **options}
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def launch_held(self, script, *options, **settings):
        process = self.launch(*options, "--", "./service", *shlex.split(script), **settings)
        self.assertEqual(process.stdout.readline(), b"\n")
        return process

    def release(self, process):
        process.stdin.write(b"\n")
        process.stdin.flush()

    def advance(self, process):
        """Let the script go on to its next `hold`."""
        self.release(process)
        self.assertEqual(process.stdout.readline(), b"\n")

    def finish(self, process, status=0):
        """Close the input, wait for the end, and return what tdfc has said."""
        said = process.communicate(timeout=PATIENCE_SECONDS)[1].decode()
        self.assertEqual(process.returncode, status, said)
        self.assertNotRegex(said, r"Sanitizer|runtime error:")
        return said

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it has not happened")
            time.sleep(0.02)

    def wait_on_disk(self, text):
        self.wait_until(lambda: text in self.tdfc("decode", "out", status=None).stdout)

    def suspend(self, process):
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)

    def segments(self):
        return sorted((self.dir / "out").glob("*.tdfa"))

    def stored(self, path="out"):
        """With no catalog but the segments' own."""
        return self.tdfc_json("decode", path)

    def sayings(self, path="out"):
        return [e["message"] for e in self.stored(path) if e.get("name") == "Trc_Service_say"]

    def ends(self):
        return of_type("end", self.tdfc_json("decode", "--select=service.0", "out"))

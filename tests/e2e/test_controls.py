"""What a program and its user can ask of the recorder. tests/programs/controls.c sets the scenes."""

import fcntl
import re
import struct
import subprocess
import unittest
from contextlib import contextmanager
from itertools import takewhile

from recording import RECORDING, TABLE, RecordingCase, messages, region, tracepoints
from support import SANITIZED, launching, needs, needs_hardware

TABLE_SWITCHES = 2
SWITCHES_HEADER_SIZE = 24


class ControlTest(RecordingCase):
    source = "controls.c"

    @contextmanager
    def paused(self, scene, **settings):
        """Gives what the program printed before it paused."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        environment = self.environment({**RECORDING, **settings})
        command = launching("./program", scene)
        with subprocess.Popen(command, cwd=self.dir, env=environment, **pipes) as host:
            yield "".join(takewhile(lambda line: line != "paused\n", host.stdout))
            host.communicate()
        self.assertEqual(host.returncode, 0)

    def test_a_stop_lets_go_of_the_file(self):
        with self.paused("stop") as mappings, open(self.dir / "t.trace") as trace:
            self.assertEqual(("program" in mappings, "t.trace" in mappings), (True, False))
            fcntl.flock(trace, fcntl.LOCK_EX | fcntl.LOCK_NB)
            entries = self.decode()
        self.assertEqual((messages(entries), entries[-1]["ending"]), (["note before"], "stopped"))

    def test_a_snapshot_without_a_name_lies_beside_the_trace(self):
        self.probe("snapshot")
        self.assertEqual(messages(self.decode("t.trace.snapshot")), ["note before"])
        self.assertEqual(messages(self.decode()), ["note before", "note after"])

    def test_options_may_be_of_an_earlier_or_a_later_release(self):
        self.probe("options", TDF_TRACE=None)
        self.assertEqual(messages(self.decode("longer.trace")), ["note ab[...]"])
        self.assertEqual(messages(self.decode("shorter.trace")), ["note abcdef"])

    def test_preparing_a_thread_records_nothing_and_needs_no_recording(self):
        self.probe("prepared", TDF_TRACE=None)
        self.assertEqual(self.traces(), [])
        self.probe("prepared")
        self.assertEqual([entry["type"] for entry in self.decode()], ["tracepoint", "end"])

    @needs("strace")
    @unittest.skipIf(SANITIZED, "sanitizers make system calls of their own")
    @needs_hardware("strace would show the emulator's calls")
    def test_the_first_record_of_a_prepared_thread_makes_no_system_call(self):
        self.run_program("strace", "-o", "calls", "./program", "prepared", env=RECORDING)
        _, during, _ = re.split(r"(?m)^getppid.*\n", (self.dir / "calls").read_text())
        self.assertEqual([c for c in during.splitlines() if not c.startswith("clock_gettime")], [])

    def test_the_limit_on_strings_goes_up_to_what_a_record_holds(self):
        for setting, limit in [("1", 1), ("17", 17), ("2K", 2048), ("3998", 3998), ("1M", 3998)]:
            with self.subTest(setting):
                self.probe("long-strings", limit, TDF_TRACE_STRING=setting)
                texts = [entry["message"].split()[-1] for entry in tracepoints(self.decode())]
                self.assertEqual(
                    [(text.count("x"), text.endswith("[...]")) for text in texts],
                    [(limit, True), (limit, False), (min(limit, 3990), True)],
                )

    def test_tracepoints_obey_the_switches_in_the_file(self):
        with self.paused("switched", TDF_TRACE="probe.0"), open(self.dir / "t.trace", "r+b") as file:
            trace = file.read()
            entry = region(trace, TABLE).offset
            while (head := struct.unpack_from("=II", trace, entry))[0] != TABLE_SWITCHES:
                self.assertGreater(head[1], 0)
                entry += head[1]
            file.seek(entry + SWITCHES_HEADER_SIZE)
            file.write(bytes([0, 0, 0, 1]))
        self.assertEqual([entry["number"] for entry in tracepoints(self.decode())], [0, 3])


if __name__ == "__main__":
    unittest.main()

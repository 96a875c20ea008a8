"""What the tests of libtdfrt share: programs that set scenes, and ways to judge their traces."""

import calendar
import struct
import time
from collections import defaultdict, namedtuple
from itertools import groupby

from support import SOURCE, Case

PROGRAMS = SOURCE / "tests" / "programs"
LETTERS = ("abcdefghijklmnopqrstuvwxyz" * 3)[:64]
RECORDING = {"TDF_TRACE": "all", "TDF_TRACE_FILE": "t.trace", "TDF_TRACE_SIZE": "2M"}
BLOCK = 4096
REGIONS_OFFSET = 192
TABLE, ANCHORS, PROCESSES, THREADS, CLAIMS, BLOCKS, CRASHES = range(7)

Region = namedtuple("Region", "offset count entry_size")


def region(trace, kind, order="="):
    return Region(*struct.unpack_from(order + "QII", trace, REGIONS_OFFSET + 16 * kind))


def tracepoints(entries):
    return [entry for entry in entries if entry["type"] == "tracepoint"]


def messages(entries):
    return [entry["message"] for entry in tracepoints(entries)]


def in_pages(addresses):
    """Objects are loaded at whole pages. Inlined calls repeat their frame's address."""
    return [int(address, 16) % 4096 for address, _ in groupby(addresses)]


def nanoseconds(entry):
    seconds, fraction = entry["time"].rstrip("Z").split(".")
    return calendar.timegm(time.strptime(seconds, "%Y-%m-%dT%H:%M:%S")) * 10**9 + int(fraction)


class RecordingCase(Case):
    """Each test starts with ./program, which is built once for its class."""

    source = "probe.c"
    built = None

    def build(self):
        self.build_native("-D_GNU_SOURCE", PROGRAMS / self.source, "ut_probe.c", "-ldl")

    def setUp(self):
        super().setUp()
        if self.built is None:
            self.tdfc("compile", PROGRAMS / "probe.tdf")
            self.build()
            type(self).built = {path.name: path.read_bytes() for path in self.dir.iterdir()}
        for name, contents in self.built.items():
            self.write(name, contents).chmod(0o755)

    def probe(self, *arguments, status=0, preexec_fn=None, **settings):
        """A setting of None is left out."""
        environment = {k: v for k, v in {**RECORDING, **settings}.items() if v is not None}
        return self.run_program(
            "./program", *arguments, env=environment, status=status, preexec_fn=preexec_fn
        )

    def decode(self, name="t.trace"):
        return self.tdfc_json("decode", name)

    def traces(self):
        return sorted(path.name for path in self.dir.glob("*.trace*"))

    def gapless_steps(self, entries):
        """Each writer's steps, which must follow each other and be whole."""
        steps = defaultdict(list)
        for entry in entries:
            if entry.get("name") == "Trc_Probe_step":
                values = entry["args"]
                self.assertEqual(values["text"], LETTERS[values["step"] % 65 :])
                steps[entry["thread"], values["writer"]].append(values["step"])
        for numbers in steps.values():
            self.assertTrue(numbers == list(range(numbers[0], numbers[-1] + 1)), "there is a gap")
        return {writer: numbers for (_, writer), numbers in steps.items()}

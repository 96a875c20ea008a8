"""The part `decode`: OMR's traces, native ones and archives, beside an earlier tdfc and peers."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import inputs
from harness import (
    TDFC,
    Command,
    build_program,
    has_lttng,
    lttng,
    lttng_session,
    output_of,
    peak_megabytes,
    report,
    seconds_for,
    seconds_from_clean,
    side_by_side,
)

ROUNDS = 3
OMR = "--catalog=work.dat"
RARE = "--select=work.5"  # 3% of the records
ENDS = ("--last=10", "--since=-1ms")


def race(what: str, ours: Command, peers: dict[str, Command], rounds: int = ROUNDS) -> None:
    """An empty command is a peer that was not given."""
    given = {name: command for name, command in peers.items() if command}
    own, *others = side_by_side(rounds, [ours], *([command] for command in given.values()))
    ratios = (f"; {name} {t:.3f} s, {t / own:.1f} times" for name, t in zip(given, others))
    report(what, f"{own:.3f} s{''.join(ratios)}")


def digest_of(command: Command) -> bytes:
    digest = hashlib.sha256()
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        while process.stdout and (piece := process.stdout.read(1 << 20)):
            digest.update(piece)
    if process.returncode:
        sys.exit(f"{shlex.join(words)} failed")
    return digest.digest()


def cost_of(command: Command) -> str:
    """Its user time and its peak memory."""
    seconds_for(["time", "--format=%U %M", "--output=cost", *command])
    seconds, kilobytes = Path("cost").read_text().split()[-2:]
    return f"{seconds} s, {int(kilobytes) / 1024:.0f} MB"


def require_records(trace: str, expected: int) -> None:
    lines = output_of([TDFC, "decode", "--stats", "--format=json", trace]).splitlines()
    rows = map(json.loads, lines)
    if sum(row["records"] for row in rows if row["type"] == "thread_statistics") != expected:
        sys.exit(f"{trace} does not have {expected} records")


def record_natively(trace: str, megabytes: int, threads: int, events: int) -> None:
    settings = ["TDF_TRACE=all", f"TDF_TRACE_FILE={trace}", f"TDF_TRACE_SIZE={megabytes}M"]
    output_of(["env", *settings, "./workload", threads, 8, events])
    require_records(trace, threads * events)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.baseline: Path | None = options.baseline
        self.formatter: list[str] | None = options.formatter
        self.scale: float = options.scale

    def scaled(self, amount: int, least: int = 10) -> int:
        return max(least, int(amount * self.scale))

    def earlier(self, *words: str) -> Command:
        return [self.baseline, *words] if self.baseline else []

    def drop_baseline_unless_it_reads(self, trace: str) -> None:
        words = [str(word) for word in self.earlier("decode", "--summary", trace)]
        if words and subprocess.run(words, capture_output=True).returncode:
            report("the baseline", f"cannot read {trace}, and is left out from here on")
            self.baseline = None

    def require_same_output(self, *words: str, as_earlier: bool = True) -> None:
        one_core = ["taskset", "-c", min(os.sched_getaffinity(0)), TDFC, *words]
        expected = digest_of([TDFC, *words])
        if digest_of(one_core) != expected:
            sys.exit(f"the output of {shlex.join(words)} differs on one core")
        if as_earlier and self.baseline and digest_of(self.earlier(*words)) != expected:
            report(shlex.join(words), "THE OUTPUT DIFFERS FROM THE BASELINE'S")

    def row(self, what: str, *words: str, **peers: Command) -> None:
        self.require_same_output(*words)
        race(what, [TDFC, *words], {"baseline": self.earlier(*words), **peers})

    def memory(self, what: str, *words: str) -> None:
        earlier = self.earlier(*words)
        before = f"; baseline {peak_megabytes(earlier):.1f} MB" if earlier else ""
        report(f"{what}: memory", f"{peak_megabytes([TDFC, *words]):.1f} MB{before}")

    def formatting(self, output: str) -> Command:
        return [*self.formatter, "big.trc", output, "-datfile=work.dat"] if self.formatter else []

    def omr(self) -> None:
        megabytes = self.scaled(100)
        records = inputs.write_omr_trace(Path("big.trc"), megabytes)
        output_of([TDFC, "merge", "--format=text", "-o", "work.dat", "work.tdf"])
        text = ("decode", OMR, "big.trc")
        to_file = (*text, "-o", "out.txt")
        stand_in = [TDFC, "traceformat", "big.trc", "out.txt", "-datfile=work.dat"]
        for command in filter(None, ([TDFC, *to_file], stand_in, self.formatting("out.txt"))):
            seconds_from_clean([command])
            with open("out.txt", "rb") as lines:
                if sum(b" work." in line for line in lines) != records:
                    sys.exit(f"{command[0]} has left out records")
        report(f"OMR, {megabytes} MB", f"{records} records")
        self.row("text to /dev/null", *text, formatter=self.formatting(os.devnull))
        peers = {"baseline": self.earlier(*to_file), "formatter": self.formatting("out.txt")}
        race("text to a new file", [TDFC, *to_file], peers)
        race("traceformat to a new file", stand_in, {"formatter": self.formatting("out.txt")})
        self.row("JSON", *text, "--format=json", **{"baseline's text": self.earlier(*text)})
        for option in ENDS:
            self.row(option, *text, option)
        self.row("a filter that keeps 3%", *text, RARE)
        latency = ("latency", OMR, "big.trc")
        self.require_same_output(*latency, as_earlier=False)
        race("latency", [TDFC, *latency], {"text": [TDFC, *text]})
        for kind in "perfetto", "jfr":
            export = (*text, f"--format={kind}")
            self.require_same_output(*export, as_earlier=False)
            race(kind, [TDFC, *export], {}, rounds=1)

    def growth(self) -> None:
        """Each command on an input, and on one ten times as large."""
        decode = ("decode", OMR)
        commands = {
            "text": decode,
            "JSON": (*decode, "--format=json"),
            "Perfetto": (*decode, "--format=perfetto"),
            "JFR": (*decode, "--format=jfr"),
            "--where": (*decode, "--where=message ~ '*at 0x7f00*0 for*' || arg1 == 7"),
            "report": ("report", OMR),
            "report as JSON": ("report", OMR, "--format=json"),
            "latency": ("latency", OMR),
            "latency --slowest": ("latency", OMR, "--slowest=100"),
            "traceformat": ("traceformat", "-datfile=work.dat", "-output_file=-"),
        }
        megabytes, threads = self.scaled(10), self.scaled(4000)
        for factor in 1, 10:
            inputs.write_omr_trace(Path(f"bytes{factor}.trc"), factor * megabytes)
            inputs.write_omr_threads(Path(f"threads{factor}.trc"), factor * threads, 12)
        for stem, size in ("bytes", f"{megabytes} MB"), ("threads", f"{threads} threads"):
            for what, words in commands.items():
                costs = (cost_of([TDFC, *words, f"{stem}{factor}.trc"]) for factor in (1, 10))
                report(f"{what}: {size}, and ten times", "; ".join(costs))

    def large_omr(self) -> None:
        megabytes = self.scaled(1000)
        inputs.write_omr_trace(Path("big.trc"), megabytes)
        text = ("decode", OMR, "big.trc")
        for option in ENDS:
            self.require_same_output(*text, option, as_earlier=False)
            peers = {"baseline": self.earlier(*text, option)}
            race(f"{option} of {megabytes} MB", [TDFC, *text, option], peers, rounds=1)
        for words in text, ("latency", OMR, "big.trc"):
            peak = peak_megabytes([TDFC, *words])
            report(f"{words[0]} of {megabytes} MB: memory", f"{peak:.1f} MB")
        os.unlink("big.trc")

    def cores(self) -> None:
        megabytes = self.scaled(1000)
        words = ("decode", OMR, "core")
        for what, is_listed in ("a core", True), ("a core that must be searched", False):
            inputs.write_core(Path("core"), megabytes, is_listed)
            race(f"{what}, {megabytes} MB", [TDFC, *words], {"cat": ["cat", "core"]})
            report(f"{what}: memory", f"{peak_megabytes([TDFC, *words]):.1f} MB")
        os.unlink("core")

    def babeltrace(self, threads: int, events: int) -> Command:
        """On the same events. The channel can hold them all, so that none is lost."""
        if not has_lttng():
            return []
        build_program("workload", "-DWITH_LTTNG", "-llttng-ust")
        with lttng_session("lttng"):
            lttng("enable-channel", "--userspace", "--subbuf-size=8M", "--num-subbuf=8", "all")
            lttng("add-context", "--userspace", "--channel=all", "--type=vtid")
            lttng("enable-event", "--userspace", "--channel=all", "bench:pair")
            lttng("start")
            output_of(["./workload", threads, 8, events])
            lttng("destroy")
        counts = output_of(["babeltrace2", "lttng", "-c", "sink.utils.counter", "-p", "step=+0"])
        if f" {threads * events} Event messages" not in counts:
            sys.exit("LTTng did not record all events")
        return ["babeltrace2", "lttng"]

    def native(self) -> None:
        threads, events = 8, self.scaled(250_000)
        peer = self.babeltrace(threads, events)
        build_program("workload")
        record_natively("native.trace", self.scaled(48), threads, events)
        output_of([TDFC, "pack", "-o", "native.tdfa", "native.trace"])
        report("native", f"{threads * events} records")
        self.drop_baseline_unless_it_reads("native.tdfa")
        for what, trace in ("a pool", "native.trace"), ("a pack", "native.tdfa"):
            self.row(f"text of {what}", "decode", trace, babeltrace2=peer)
            self.row(f"--last=10 of {what}", "decode", trace, "--last=10")
        shutil.rmtree("lttng", ignore_errors=True)

    def large_native(self) -> None:
        megabytes = self.scaled(1000)
        settings = ["TDF_TRACE=all", "TDF_TRACE_FILE=big.trace", f"TDF_TRACE_SIZE={megabytes}M"]
        output_of(["env", *settings, "./workload", 8, 8, 6500 * megabytes])
        last = [TDFC, "decode", "--last=10", "big.trace"]
        race(f"--last=10 of a pool of {megabytes} MB", last, {})
        peak = peak_megabytes([TDFC, "decode", "big.trace"])
        report(f"a pool of {megabytes} MB: memory", f"{peak:.1f} MB")
        os.unlink("big.trace")

    def threads(self) -> None:
        count = self.scaled(40_000)
        inputs.write_omr_threads(Path("threads.trc"), count, 12)
        record_natively("threads.trace", count // 200 + 10, count, 12)
        output_of([TDFC, "pack", "-o", "threads.tdfa", "threads.trace"])
        traces = {"OMR": [OMR, "threads.trc"], "pool": ["threads.trace"], "pack": ["threads.tdfa"]}
        for what, words in traces.items():
            self.require_same_output("decode", *words)
            for command in "decode", "report":
                self.memory(f"{command} {count} threads, {what}", command, *words)


def bench_decoding(options: argparse.Namespace) -> None:
    bench = Bench(options)
    bench.omr()
    bench.growth()
    bench.large_omr()
    bench.cores()
    bench.native()
    bench.large_native()
    bench.threads()

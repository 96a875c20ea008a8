"""Measures tdfc beside its peers and floors. docs/performance.md gives the method and the figures.

Run it through `make bench BENCH_FLAGS=...`. A peer that is not given is left out.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import inputs
from decoding import bench_decoding
from drain import bench_drain
from harness import (
    HERE,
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
    side_by_side,
)

Timings = dict[str, tuple[float, float]]  # by case: the best and the median nanoseconds


def compare(what: str, rounds: int, ours: Sequence[Command], theirs: Sequence[Command]) -> None:
    times = side_by_side(rounds, *filter(None, (ours, theirs)))
    peer = (
        f"; peer {times[1] * 1000:.1f} ms; {times[1] / times[0]:.1f} times faster" if theirs else ""
    )
    report(what, f"{times[0] * 1000:.1f} ms{peer}")


def bench_start_up(options: argparse.Namespace) -> None:
    """A build runs the compiler once for each module, and most modules are small."""
    inputs.write_definitions(Path("small.tdf"), "small", 1)
    tools = [TDFC, options.baseline] if options.baseline else [TDFC]
    ours, *earlier = side_by_side(501, *([[tool, "compile", "small.tdf"]] for tool in tools))
    beside = f"; baseline {earlier[0] * 1000:.3f} ms; ratio {ours / earlier[0]:.2f}" if earlier else ""
    report("start-up: compile one tracepoint", f"{ours * 1000:.3f} ms{beside}")


def bench_compile(options: argparse.Namespace) -> None:
    bench_start_up(options)
    root = Path("definitions")
    if options.definitions:
        for index, path in enumerate(sorted(options.definitions.rglob("*.tdf"))):
            (root / str(index)).mkdir(parents=True)
            shutil.copyfile(path, root / str(index) / path.name)
    else:
        root.mkdir()
        for index in range(45):
            inputs.write_definitions(root / f"m{index}.tdf", f"m{index}", 10 * index + 10)
    largest = max(root.rglob("*.tdf"), key=lambda path: path.stat().st_size)

    flags = ["-force", "-generateCfiles"]
    peer = options.omr_tools
    compare(
        f"generate and merge {len(list(root.rglob('*.tdf')))} modules",
        11,
        [[TDFC, "tracegen", *flags, "-root", root], [TDFC, "tracemerge", "-root", root]],
        peer and [[peer / "tracegen", *flags, "-root", root], [peer / "tracemerge", "-root", root]],
    )
    one = [*flags, "-w2cd", "-file", largest]
    compare(largest.name, 41, [[TDFC, "tracegen", *one]], peer and [[peer / "tracegen", *one]])
    for name, tool in [("tdfc", [TDFC, "tracegen"])] + (
        [("peer", [peer / "tracegen"])] if peer else []
    ):
        seconds_for([*tool, *one])
        report(f"its header, from {name}", f"{next(Path().glob('ut_*.h')).stat().st_size} bytes")
    if options.sources:
        sources = [f"--sources={path}" for path in options.sources]
        compare("check the call sites", 11, [[TDFC, "check", "--target=omr", *sources, root]], [])


def bench_report() -> None:
    """On a full default trace. The floor is to read the file and do nothing with it."""
    build_program("recorder")
    time_events(2, ["pair"], 5, 200_000)
    command = [TDFC, "report", "bench.trace"]
    if "overwritten" not in output_of(command):
        sys.exit("the trace is not full")
    ours, floor = side_by_side(21, [command], [["dd", "if=bench.trace", "bs=4096"]])
    figures = f"{ours * 1000:.1f} ms / {floor * 1000:.1f} = {ours / floor:.1f}"
    report("report on a full trace / reading it", figures)


def bench_decode(options: argparse.Namespace) -> None:
    bench_report()
    bench_decoding(options)


def time_events(threads: int, cases: list[str], rounds: int, events: int) -> Timings:
    environment = {**os.environ, "TDF_TRACE": "all,!bench.2,!bench.5", "TDF_TRACE_FILE": "bench.trace"}
    lines = output_of(["./recorder", threads, rounds, events, *cases], env=environment).splitlines()
    return {words[0]: (float(words[1]), float(words[2])) for words in map(str.split, lines)}


def require_recorded(expected: int) -> None:
    reports = ["--summary", "--stats", "--format=json"]
    rows = output_of([TDFC, "decode", f"--catalog={HERE}", *reports, "bench.trace"])
    summary, *tallies = map(json.loads, rows.splitlines())
    kept = sum(row["records"] for row in tallies if row["type"] == "thread_statistics")
    if kept + summary["overwritten"] != expected or summary["dropped"]:
        sys.exit("the trace does not account for every event")


def time_lttng(threads: int) -> Timings:
    with lttng_session("lttng", "--snapshot"):
        lttng("enable-event", "--userspace", "bench:pair")
        lttng("start")
        times = time_events(threads, ["floor", "lttng"], 11, 200_000)
        lttng("snapshot", "record")
    if "item = 199999" not in output_of(["babeltrace2", "lttng"]):
        sys.exit("LTTng did not record the events")
    shutil.rmtree("lttng")
    return times


def report_ratio(ns: Timings, case: str, base: str, threads: int) -> None:
    best, median = (
        f"{own:.2f} ns / {other:.2f} = {own / other:.2f}" for own, other in zip(ns[case], ns[base])
    )
    report(f"{case} / {base}, {threads} thread(s)", f"best {best}; median {median}")


def bench_host(options: argparse.Namespace) -> None:
    build_program("host")
    crowd = ["./host", "crowd", 2000]
    traced, plain = side_by_side(
        5, [["env", "TDF_TRACE=all", "TDF_TRACE_FILE=bench.trace", *crowd]], [["env", *crowd]]
    )
    require_recorded(2000 * 20)
    report("2,000 threads, traced / untraced", f"{traced:.3f} s / {plain:.3f} = {traced / plain:.3f}")
    for place in (".", "/dev/shm"):
        with tempfile.TemporaryDirectory(dir=place) as directory:
            times = [float(output_of(["./host", "start", f"{directory}/t"])) for _ in range(41)]
        system = output_of(["findmnt", "-fno", "FSTYPE", "--target", place]).strip()
        report(f"start-up on {system}", f"{statistics.median(times):.2f} ms")


def bench_stacks(options: argparse.Namespace) -> None:
    build_program("stacks")
    for depth in (0, 14, 58):
        recording = ["env", "TDF_TRACE=all", "TDF_TRACE_FILE=bench.trace"]
        frames, ours, theirs = map(int, output_of([*recording, "./stacks", depth]).split())
        rows = output_of([TDFC, "decode", "--format=json", "--last=1", "bench.trace"]).splitlines()
        if [len(row["stack"]) for row in map(json.loads, rows) if "stack" in row] != [frames]:
            sys.exit("the record does not have the frames that backtrace() finds")
        report(f"a stack of {frames} / backtrace()", f"{ours} ns / {theirs} = {ours / theirs:.2f}")


def bench_record(options: argparse.Namespace) -> None:
    with_lttng = has_lttng()
    build_program("recorder", *(["-DWITH_LTTNG", "-llttng-ust"] if with_lttng else []))
    rounds, events = 101, 200_000
    for threads in (1, 2):
        cases = ["floor", "floor-off", "clock", "pair", "text", "off", "instant", "timed"]
        cases += ["span", "span-off"]
        ns = time_events(threads, cases, rounds, events)
        require_recorded(5 * threads * rounds * events)
        ns["pair + clock"] = (ns["pair"][0] + ns["clock"][0], ns["pair"][1] + ns["clock"][1])
        rows = [("pair", "floor"), ("text", "floor"), ("off", "floor-off")]
        rows += [("span", "pair + clock"), ("span-off", "floor-off")]
        for case, base in [*rows, ("instant", "pair"), ("timed", "pair + clock")]:
            report_ratio(ns, case, base, threads)
        if with_lttng:
            report_ratio(time_lttng(threads), "lttng", "floor", threads)
    time_events(1, ["pair"], 1, 1000)
    row = json.loads(
        output_of([TDFC, "decode", "--stats", "--format=json", "bench.trace"]).split("\n")[0]
    )
    report("a pair's record, with its header", f"{row['bytes'] // row['records'] + 8} bytes")


def bench_scaling(options: argparse.Namespace) -> None:
    commands = {
        "check": "check N/m.tdf",
        "check --sources": "check --sources=N/m.c N/m.tdf",
        "check --against": "check --against=N/old.tdf N/m.tdf",
        "check, an error a line": "check N/bad.tdf",
        "compile": "compile N/m.tdf",
        "compile XML": "compile N/vm.xml",
        "merge": "merge -o all.dat N/m.tdf",
        "list": "list --format=json N/m.tdf",
        "decode, a third as many threads": "decode --catalog=N/work.tdf N/threads.trc",
    }
    sizes = (3_000, 30_000)
    for size in sizes:
        inputs.write_scaling_inputs(Path(str(size)), size)
    for name, words in commands.items():
        both = [[TDFC, *words.replace("N/", f"{size}/").split()] for size in sizes]
        small, large = side_by_side(21, *([command] for command in both))
        times = f"{small * 1000:.1f} to {large * 1000:.1f} ms ({large / small:.1f} times)"
        peaks = " to ".join(f"{peak_megabytes(command):.1f}" for command in both)
        report(f"3,000 to 30,000: {name}", f"{times}; {peaks} MB")


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    "compile": bench_compile,
    "decode": bench_decode,
    "record": bench_record,
    "host": bench_host,
    "stacks": bench_stacks,
    "drain": bench_drain,
    "scaling": bench_scaling,
}


def absolute(text: str) -> Path:
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--omr-tools", type=absolute, help="directory of tracegen and tracemerge")
    parser.add_argument(
        "--definitions", type=absolute, help="tree of .tdf files (default: made up)"
    )
    parser.add_argument("--sources", type=absolute, action="append", help="tree of their calls")
    parser.add_argument("--formatter", type=shlex.split, help="command of OpenJ9's TraceFormat")
    parser.add_argument("--baseline", type=absolute, help="an earlier tdfc, to run beside")
    parser.add_argument("--scale", type=float, default=1.0, help="of the traces to decode")
    options = parser.parse_args()
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory(prefix="tdfc-bench-") as scratch:
            os.chdir(scratch)
            PARTS[name](options)
            os.chdir("/")


if __name__ == "__main__":
    main()

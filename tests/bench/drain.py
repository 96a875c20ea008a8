"""The part `drain`: `tdfc record` and `decode --follow` beside one writer."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import TDFC, build_program, output_of, report

MILLION = 1_000_000
TARGET_RATE = 5 * MILLION
SECONDS = 4  # at the target rate, the default pool is then written seven times over


class Writer(NamedTuple):
    rate: float
    mean_ns: float
    median_ns: float


class Drained(NamedTuple):
    writer: Writer
    missed: int


def writer_of(output: str) -> Writer:
    return Writer(*map(float, output.split()))


def drained(rate: int, records: int) -> Drained:
    shutil.rmtree("segments", ignore_errors=True)
    words = [TDFC, "record", "-o", "segments", "--", "./paced", rate, records, 1]
    done = subprocess.run(list(map(str, words)), capture_output=True, encoding="utf-8", check=True)
    taken, missed = map(int, re.findall(r"took (\d+) records and missed (\d+)", done.stderr)[0])
    if taken + missed != records:
        sys.exit(f"{records} records were written, but {done.stderr}")
    return Drained(writer_of(done.stdout), missed)


@contextmanager
def writing(rate: int, records: int, threads: int) -> Iterator[tuple[subprocess.Popen[str], Path]]:
    """A writer, and its trace, which lies where `record` would put it."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        trace = Path(directory, "t.trace")
        environment = {**os.environ, "TDF_TRACE": "all", "TDF_TRACE_FILE": str(trace)}
        words = ["./paced", str(rate), str(records), str(threads)]
        with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE, text=True) as writer:
            while not trace.exists() and writer.poll() is None:
                time.sleep(0.001)
            yield writer, trace


def alone(rate: int, records: int) -> Writer:
    with writing(rate, records, 1) as (writer, _):
        return writer_of(writer.communicate()[0])


def report_highest_rate() -> None:
    """A rate holds if the writer reaches it and nothing is missed, twice in a row."""
    held, limit = 0, ""
    for millions in (1, 2, 5, 7, 10, 15, 20, 25, 30, 40, 50, 70, 100):
        rate = millions * MILLION
        runs = [drained(rate, rate * SECONDS) for _ in range(2)]
        missed, reached = max(run.missed for run in runs), min(run.writer.rate for run in runs)
        if missed or reached < 0.98 * rate:
            limit = f"; for {millions}, it wrote {reached / MILLION:.1f} and {missed} were missed"
            break
        held = millions
    report("highest rate with none lost", f"{held} million a second{limit}")


def report_size() -> None:
    records = TARGET_RATE * SECONDS
    taken = records - drained(TARGET_RATE, records).missed
    rows = output_of([TDFC, "decode", "--stats", "--format=json", "segments"]).splitlines()
    tallies = [row for row in map(json.loads, rows) if row["type"] == "thread_statistics"]
    if sum(row["records"] for row in tallies) != taken:
        sys.exit("the segments do not have every record that was taken")
    size = sum(path.stat().st_size for path in Path("segments").iterdir())
    report("a record of one counter, in segments", f"{size / taken:.2f} bytes")


def report_cost() -> None:
    records = 2 * TARGET_RATE
    rounds = [(drained(TARGET_RATE, records).writer, alone(TARGET_RATE, records)) for _ in range(5)]
    for kind in ("mean", "median"):
        ours, floor = (
            statistics.median(getattr(writer, f"{kind}_ns") for writer in column)
            for column in zip(*rounds)
        )
        figures = f"{ours:.2f} ns / {floor:.2f} = {ours / floor:.2f}"
        report(f"a record, drained / alone, {kind}", figures)


def peak_beside_writer(command: list[str], records: int, threads: int) -> float:
    shutil.rmtree("segments", ignore_errors=True)
    with writing(TARGET_RATE, records, threads) as (writer, trace):
        words = ["time", "--format=%M", "--output=peak", str(TDFC), *command, str(trace)]
        done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        writer.communicate()
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return int(Path("peak").read_text().split()[-1]) / 1024


def report_memory() -> None:
    for command in ["record", "-o", "segments"], ["decode", "--follow"]:
        for what, threads in ("records", (1, 1)), ("in 10 to 100 thousand threads", (10**4, 10**5)):
            small = peak_beside_writer(command, 10 * MILLION, threads[0])
            large = peak_beside_writer(command, 100 * MILLION, threads[1])
            report(f"{command[0]}, 10 to 100 million {what}", f"{small:.1f} to {large:.1f} MB")


def bench_drain(options: argparse.Namespace) -> None:
    build_program("paced")
    report_highest_rate()
    report_size()
    report_cost()
    report_memory()

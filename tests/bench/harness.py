"""What the parts of the benchmark share."""

import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
BUILD = Path(os.environ.get("TDFC_BUILDDIR", SOURCE / "build")).resolve()
TDFC = BUILD / "tdfc"

Command = Sequence[object]


def output_of(command: Command, **options: Any) -> str:
    words = [str(word) for word in command]
    return str(subprocess.check_output(words, encoding="utf-8", **options))


def report(what: str, figures: str) -> None:
    print(f"{what:<44} {figures}", flush=True)


def build_program(name: str, *flags: str) -> None:
    output_of([TDFC, "compile", HERE / "bench.tdf", HERE / "events.xml"])
    output_of(
        [*shlex.split(os.environ.get("CC", "cc")), "-O2", "-I.", f"-I{HERE}"]
        + [f"-I{SOURCE}/src/runtime", HERE / f"{name}.c", "ut_bench.c", "ut_events.c"]
        + [f"-L{BUILD}/.libs", f"-Wl,-rpath,{BUILD}/.libs", "-ltdfrt", "-pthread", "-o", name]
        + list(flags)
    )


@contextmanager
def lttng_session(output: str, *words: str) -> Iterator[None]:
    """With --snapshot it is LTTng's flight recorder."""
    daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"])
    try:
        time.sleep(2)
        lttng("create", "bench", f"--output={Path(output).resolve()}", *words)
        yield
    finally:
        daemon.terminate()
        daemon.wait()


def lttng(*words: str) -> None:
    output_of(["lttng", "--no-sessiond", *words])


def has_lttng() -> bool:
    return bool(shutil.which("lttng-sessiond") and shutil.which("babeltrace2"))


def seconds_for(command: Command) -> float:
    words = [str(word) for word in command]
    start = time.perf_counter()
    done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    elapsed = time.perf_counter() - start
    if done.returncode not in (0, 1):
        sys.exit(f"{shlex.join(words)} failed")
    return elapsed


def seconds_from_clean(commands: Sequence[Command]) -> float:
    for pattern in ("ut_*", "*Format.dat", "*.txt"):
        for output in Path().rglob(pattern):
            output.unlink()
    return sum(map(seconds_for, commands))


def side_by_side(rounds: int, *contestants: Sequence[Command]) -> list[float]:
    """The median seconds that each list of commands takes. They take turns."""
    times = [list(map(seconds_from_clean, contestants)) for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def peak_megabytes(command: Command) -> float:
    """Through time(1), since a child of this process would start from this one's peak."""
    seconds_for(["time", "--format=%M", "--output=peak", *command])
    return int(Path("peak").read_text().split()[-1]) / 1024

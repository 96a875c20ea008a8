"""What the parts of the benchmark share."""

import os
import shlex
import subprocess
from collections.abc import Sequence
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

"""What the end-to-end tests share: a scratch directory, and ways to run tdfc and compilers in it.

`make check` sets TDFC_BUILDDIR, CC, CXX and TEST_CFLAGS. By hand, the build is ../../build.

To try the recorder on another host, set CC to its compiler, TDFC_RUNTIME_BUILDDIR to its build of
libtdfrt, and TDFC_EMULATOR to the words that run its programs, if any. .ci/other-host does so.
"""

import functools
import json
import os
import re
import resource
import shlex
import shutil
import subprocess
import tempfile
import textwrap
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, Optional, Union

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TDFC_BUILDDIR", SOURCE / "build")).resolve()
TDFC = BUILD / "tdfc"
RUNTIME_BUILD = Path(os.environ.get("TDFC_RUNTIME_BUILDDIR", BUILD)).resolve()
EMULATOR = shlex.split(os.environ.get("TDFC_EMULATOR", ""))
DATA = SOURCE / "tests" / "data"
CC = shlex.split(os.environ.get("CC", "cc"))
CXX = shlex.split(os.environ.get("CXX", "c++"))
# What the libraries were built with, so that a program can link them under a sanitizer.
BUILD_FLAGS = shlex.split(os.environ.get("TEST_CFLAGS", "-O2"))
SANITIZED = any(flag.startswith("-fsanitize") for flag in BUILD_FLAGS)
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
RUNTIME_INCLUDE = f"-I{SOURCE}/src/runtime"
RUNTIME_LIBRARY = [
    f"-L{RUNTIME_BUILD}/.libs", f"-Wl,-rpath,{RUNTIME_BUILD}/.libs", "-ltdfrt", "-pthread"
]

Done = subprocess.CompletedProcess[str]


def needs(*programs: str) -> Any:
    """Skip a test where a program is missing. CI installs them all, so there it fails instead."""
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing and not os.environ.get("TDFC_REQUIRE_ALL"), f"needs {missing}")


@functools.cache
def host_defines(macro: str) -> bool:
    """Whether CC and its C library define a macro."""
    command = [*CC, "-dM", "-E", "-include", "stdio.h", "-xc", os.devnull]
    return f"#define {macro} " in subprocess.check_output(command, text=True)


def confined_to(megabytes: int) -> Callable[[], None]:
    """For preexec_fn. Each core adds buffers, so only two are left. A sanitizer needs terabytes."""

    def confine() -> None:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))

    return confine


def needs_glibc(reason: str) -> Any:
    return unittest.skipUnless(host_defines("__GLIBC__"), reason)


def needs_hardware(reason: str) -> Any:
    return unittest.skipIf(EMULATOR, reason)


def needs_own_host(reason: str) -> Any:
    return unittest.skipIf(RUNTIME_BUILD != BUILD, reason)


def launching(*command: object) -> list[str]:
    """Puts the emulator before the first word that starts with ./, which is a program that CC built."""
    words = [str(word) for word in command]
    at = next((i for i, word in enumerate(words) if word.startswith("./")), None)
    return words if at is None else [*words[:at], *EMULATOR, *words[at:]]


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="tdfc-test-")
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name).resolve()

    def write(self, name: str, contents: Union[str, bytes]) -> Path:
        """Write a file. Text loses its common indentation and a leading line end."""
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(contents, str):
            contents = textwrap.dedent(contents).removeprefix("\n").encode()
        path.write_bytes(contents)
        return path

    def environment(self, extra: Optional[dict[str, str]] = None) -> dict[str, str]:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TDF_", "MAKE"))}
        return {**inherited, **(extra or {})}

    def run_program(
        self,
        *command: object,
        status: Optional[int] = 0,
        env: Optional[dict[str, str]] = None,
        **options: Any,
    ) -> Done:
        """Run in the scratch directory and check the exit status, unless that is None."""
        words = launching(*command)
        defaults = {"cwd": self.dir, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {**defaults, "timeout": int(os.environ.get("TDFC_TEST_TIMEOUT", 300)), **options}
        done = subprocess.run(words, env=self.environment(env), encoding="utf-8", **options)
        if EMULATOR and done.stderr:
            done.stderr = re.sub(r"(?m)^qemu: uncaught target signal .*\n", "", done.stderr)
        self.assertNotRegex(done.stderr or "", r"Sanitizer|runtime error:")
        if status is not None:
            self.assertEqual(done.returncode, status, f"{shlex.join(words)}\n{done.stderr}")
        return done

    def tdfc(self, *arguments: object, **options: Any) -> Done:
        return self.run_program(TDFC, *arguments, **options)

    def tdfc_json(self, command: str, *arguments: object, **options: Any) -> list[Any]:
        output = self.tdfc(command, "--format=json", *arguments, **options).stdout
        return [json.loads(line) for line in output.split("\n") if line]

    def build_native(self, *arguments: object, output: str = "program") -> Path:
        """Compile and link against the libtdfrt of the build tree, with warnings as errors."""
        flags = [*BUILD_FLAGS, *STRICT, "-I.", RUNTIME_INCLUDE]
        self.run_program(*CC, *flags, *arguments, *RUNTIME_LIBRARY, "-o", output)
        return self.dir / output

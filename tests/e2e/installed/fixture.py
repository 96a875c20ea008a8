"""Installations of tdfc, each made once, when a test first asks for it."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import support

ROOT = Path(tempfile.mkdtemp(prefix="tdfc-install-")).resolve()
atexit.register(shutil.rmtree, ROOT)
JOBS = f"-j{os.cpu_count()}"
# The flags and compilers of the build under test are not meant for the builds made here.
FOREIGN = ("TDF_", "MAKE", "MFLAGS", "CC", "CXX", "CFLAGS", "CPPFLAGS", "LDFLAGS", "DESTDIR")
# Under a git hook, GIT_DIR and its kin would name the project's own repository.
FOREIGN += ("GIT_",)
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(FOREIGN)}
ENVIRONMENT |= {"LC_ALL": "C", "V": "0"}


def run(*command, cwd=ROOT, **env):
    words = [str(word) for word in command]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(words, cwd=cwd, env=ENVIRONMENT | env, text=True, **streams)
    if done.returncode:
        raise AssertionError(f"{words} failed:\n{done.stdout}")
    return done.stdout


def path_without(*programs):
    """A PATH that has all of the present one but these."""
    directory = Path(tempfile.mkdtemp(dir=ROOT))
    seen = set(programs)
    for entry in os.get_exec_path():
        for program in Path(entry).absolute().glob("*"):
            if program.name not in seen:
                seen.add(program.name)
                (directory / program.name).symlink_to(program)
    return str(directory)


def commit_all(directory):
    git = ["env", "-i", f"PATH={os.environ['PATH']}", "git"]
    git += ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in ["init"], ["add", "-f", "."], ["commit", "-m", "Snapshot"]:
        run(*git, *step, cwd=directory)


def install(name, source, *options, **env):
    """Returns the prefix. Beside it are the directory `build` and configure's `log`."""
    prefix, build = ROOT / name / "prefix", ROOT / name / "build"
    build.mkdir(parents=True)
    options = [f"--prefix={prefix}", "--disable-dependency-tracking", "CFLAGS=-O0", *options]
    (ROOT / name / "log").write_text(run(source / "configure", *options, cwd=build, **env))
    run("make", JOBS, "install", cwd=build, **env)
    return prefix


@functools.cache
def tarball_source():
    if not shutil.which("lowdown") and not (support.SOURCE / "man/tdfc.1").exists():
        raise unittest.SkipTest("make dist needs lowdown")
    staged, source = ROOT / "dist", ROOT / "tarball-source"
    run("make", "dist", f"distdir={staged}", cwd=support.BUILD)
    source.mkdir()
    depth = len(staged.parts) - 1
    run("tar", "xf", f"{staged}.tar.gz", f"--strip-components={depth}", cwd=source)
    run("chmod", "-R", "u+w", source)  # make distcheck has made the originals read-only
    return source


@functools.cache
def from_tarball():
    """On a machine that has no generators and no Check."""
    packages = ROOT / "packages"
    packages.mkdir()
    expat = Path(run("pkg-config", "--variable=pcfiledir", "expat").strip()) / "expat.pc"
    shutil.copy(expat, packages)
    path = path_without("re2c", "bison", "lowdown")
    hidden = {"PATH": path, "PKG_CONFIG_LIBDIR": str(packages), "PKG_CONFIG_PATH": ""}
    return install("tarball", tarball_source(), **hidden)


@functools.cache
def from_clone():
    """Of the tracked files as they are now, on a machine that has no lowdown."""
    if not (support.SOURCE / ".git").exists():
        raise unittest.SkipTest("the source is not a git checkout")
    origin, clone = ROOT / "origin", ROOT / "clone-source"
    listing = run("git", "-c", "safe.directory=*", "ls-files", "-z", cwd=support.SOURCE)
    for name in listing.split("\0"):
        if (support.SOURCE / name).is_file():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(support.SOURCE / name, origin / name)
    commit_all(origin)
    run("git", "clone", origin.as_uri(), clone)
    run("autoreconf", "--install", cwd=clone)
    return install("clone", clone, "--disable-static", PATH=path_without("lowdown"))


@functools.cache
def moved():
    """libtool cannot install under a path with a blank, but the result can be moved to one."""
    return shutil.copytree(from_tarball(), ROOT / "moved prefix", symlinks=True)


@functools.cache
def runtime_for(host):
    options = ["--enable-runtime-only", f"--host={host}", "--disable-shared"]
    return install(host, tarball_source(), *options)


@functools.cache
def autotools_example():
    example = shutil.copytree(tarball_source() / "examples/autotools", ROOT / "autotools")
    run("autoreconf", "-i", "-Werror", cwd=example, ACLOCAL_PATH=f"{from_tarball()}/share/aclocal")
    return example


@unittest.skipIf(support.SANITIZED, "installs are built without sanitizers")
class InstalledCase(support.Case):
    def prefix(self):
        return from_tarball()

    def environment(self, extra=None):
        prefix = self.prefix()
        return ENVIRONMENT | {
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
            "ACLOCAL_PATH": f"{prefix}/share/aclocal",
            "LD_LIBRARY_PATH": f"{prefix}/lib",
            "CFLAGS": "-O0",
            **(extra or {}),
        }

    def output(self, *command, **options):
        """Both streams. With fails=True the status must be other than 0."""
        fails = options.pop("fails", False)
        done = self.run_program(*command, status=None, stderr=subprocess.STDOUT, **options)
        self.assertEqual(done.returncode != 0, fails, done.stdout)
        return done.stdout

    def assert_crash_decodes(self, catalog, *program, goods="took tea"):
        """Orders too much from the examples' shop."""
        trace = self.dir / "shop.trace"
        trace.unlink(missing_ok=True)
        tracing = {"TDF_TRACE": "all", "TDF_TRACE_FILE": str(trace)}
        self.output("sh", "-c", 'ulimit -c 0; "$@" 4 9', "sh", *program, env=tracing, fails=True)
        text = self.output("tdfc", "decode", f"--catalog={catalog}", trace)
        self.assertRegex(
            text,
            rf"(?s)order 1 is for 4 crates.*{goods}, leaving 6\n.*order 2 is for 9 crates"
            rf".*{goods}, leaving -3\n.*in_stock >= 0",
        )

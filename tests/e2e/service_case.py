"""What the tests of services share. tests/programs/service.c explains the steps of a script."""

import shlex
import signal
import subprocess

from support import SOURCE, Case, host_defines, launching

PROGRAMS = SOURCE / "tests" / "programs"
KILLED = -signal.SIGKILL
CANNOT = 77
DIRECTORY = {"TDF_TRACE": "all", "TDF_TRACE_SIZE": "1M", "TDF_TRACE_DIR": "traces"}
FILE = {"TDF_TRACE": "all", "TDF_TRACE_SIZE": "1M", "TDF_TRACE_FILE": "traces/t"}
SANDBOX = {**DIRECTORY, "TDF_TRACE_SANDBOX": "1"}
SERVICE = ["-D_GNU_SOURCE", PROGRAMS / "service.c", "ut_service.c", "-ldl", "-Wl,-z,now"]

SERVICE_IN_SHELL = shlex.join(launching("./service"))
EXIT_TELLS_STATUS = host_defines("__GLIBC__")


def of_type(kind, entries):
    return [entry for entry in entries if entry["type"] == kind]


class ServiceCase(Case):
    built = None

    def setUp(self):
        super().setUp()
        if ServiceCase.built is None:
            self.tdfc("compile", PROGRAMS / "service.tdf", PROGRAMS / "plugin.tdf")
            self.build_native(*SERVICE, output="service")
            ServiceCase.built = {path.name: path.read_bytes() for path in self.dir.iterdir()}
        for name, contents in ServiceCase.built.items():
            self.write(name, contents).chmod(0o755)
        self.traces = self.dir / "traces"
        self.traces.mkdir()

    def serve(self, script, env=DIRECTORY, status=0, command=("./service",)):
        """Run a script until all of its processes have closed their output."""
        done = self.run_program(*command, *shlex.split(script), env=env, status=None)
        if done.returncode == CANNOT:
            self.skipTest(f"this machine cannot stage: {script}")
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def start(self, script, env=DIRECTORY, command=("./service",)):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        words = launching(*command, *shlex.split(script))
        process = subprocess.Popen(words, cwd=self.dir, env=self.environment(env), **pipes)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def held(self, *arguments, **options):
        """Start a script, and wait until it has reached `hold`."""
        process = self.start(*arguments, **options)
        self.assertEqual(process.stdout.readline(), b"\n")
        return process

    def unshare(self, *options, trying="true"):
        """The words that run a command in new namespaces, where the shell can do `trying`."""
        for words in ["unshare", *options], ["unshare", "-Ur", *options]:
            script = f"{shlex.join(words)} sh -c {shlex.quote(trying)}"
            if self.run_program("sh", "-c", script, status=None).returncode == 0:
                return words
        self.skipTest(f"needs unshare {options}, and there: {trying}")

    def names(self):
        return sorted(path.name for path in self.traces.iterdir())

    def clear(self):
        for path in self.traces.iterdir():
            path.unlink()

    def decode(self, path="traces"):
        return self.tdfc_json("decode", "--catalog=.", path)

    def said(self, path="traces"):
        return [e["message"] for e in self.decode(path) if e.get("name") == "Trc_Service_say"]

    def endings(self, path="traces"):
        return sorted(entry["ending"] for entry in of_type("end", self.decode(path)))

"""More traces than the process may have descriptors, and files that go while they are read."""

import gzip
import os
import resource
import subprocess
import unittest
from collections import Counter

from omr_trace import START_TICKS, Machine, Thread
from support import DATA, TDFC, Case

NATIVE = [DATA / "v1" / "x86_64.trace", DATA / "v2" / "s390x.trace"]
PACK = DATA / "archive1" / "pack.tdfa"
CATALOG = f"--catalog={DATA / 'v1' / 'sample.dat'}"


def limit_of(descriptors):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))


def omr_trace(number):
    """Of one record. It is not external, since such files with one start would be one run."""
    machine, buffers = Machine(), []
    thread = Thread(machine, number + 1, "main", buffers)
    thread.trace("app", 0, START_TICKS + 10**7 + 1000 * number, machine.pack("i", number))
    thread.flush()
    return machine.header(external=False) + b"".join(buffers)


class ManyFilesTest(Case):
    def setUp(self):
        super().setUp()
        self.write("app.tdf", 'Executable=app\nTraceEvent=Trc_item Args=n Template="item %d"\n')

    def test_3000_traces(self):
        for n in range(3000):
            trace = omr_trace(n)
            self.write(f"many/{n}.trc", gzip.compress(trace) if n % 3 == 0 else trace)
        for limit in 1024, 64:
            arguments = ["decode", "--catalog=app.tdf", "many"]
            entries = self.tdfc_json(*arguments, preexec_fn=limit_of(limit))
            self.assertEqual([entry["args"]["n"] for entry in entries], list(range(3000)))

    def messages(self, *paths, **options):
        entries = self.tdfc_json("decode", CATALOG, *paths, **options)
        return Counter(entry["message"] for entry in entries)

    def test_native_traces_and_archives(self):
        for source in [*NATIVE, PACK]:
            plain, own = source.read_bytes(), self.messages(source)
            self.assertTrue(own)
            copies = enumerate([plain, gzip.compress(plain)] * 40)
            paths = [self.write(f"copy{n}", contents) for n, contents in copies]
            expected = Counter({message: 80 * count for message, count in own.items()})
            self.assertEqual(self.messages(*paths, preexec_fn=limit_of(64)), expected)

    def decode_while(self, meddle):
        """A pipe comes last, so the others have been indexed, but not read, when it is opened."""
        names = [self.write(f"{n}.trc", omr_trace(n)) for n in range(40)]
        os.mkfifo(self.dir / "pipe")
        with subprocess.Popen(
            [TDFC, "decode", "--catalog=app.tdf", *names, "pipe"],
            cwd=self.dir,
            preexec_fn=limit_of(64),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as decoder:
            with open(self.dir / "pipe", "wb") as pipe:
                meddle(names[-1])
                pipe.write(omr_trace(40))
            output, errors = decoder.communicate()
        self.assertEqual(decoder.returncode, 1, errors)
        items = [int(line.split()[-1]) for line in output.splitlines() if " Event " in line]
        self.assertEqual(items, [*range(39), 40])
        return errors

    def test_a_file_that_is_replaced(self):
        errors = self.decode_while(lambda path: self.write("new", omr_trace(99)).replace(path))
        self.assertRegex(errors, "39.trc: .* the file was replaced while it was read")

    def test_a_file_that_is_removed(self):
        errors = self.decode_while(os.unlink)
        self.assertRegex(errors, "39.trc: .* the file was removed while it was read")


class LiveFilesTest(Case):
    def test_running_processes(self):
        self.write("app.tdf", 'Executable=app\nTraceEvent=Trc_item NoEnv Template="item %d"\n')
        self.write(
            "main.c",
            """
            #include "ut_app.h"
            #include <stdio.h>
            #include <stdlib.h>
            int main(int argc, char **argv)
            {
                Trc_item(atoi(argv[argc - 1]));
                return puts("") == EOF || fflush(stdout) || getchar() != EOF;
            }
            """,
        )
        self.tdfc("compile", "app.tdf")
        program = self.build_native("main.c", "ut_app.c")
        (self.dir / "live").mkdir()
        for n in range(70):
            settings = {"TDF_TRACE": "all", "TDF_TRACE_SIZE": "1M"}
            process = subprocess.Popen(
                [program, str(n)],
                env=self.environment({**settings, "TDF_TRACE_FILE": f"{self.dir}/live/{n}.trace"}),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            self.addCleanup(process.communicate)
            process.stdout.readline()
        entries = self.tdfc_json("decode", "live", preexec_fn=limit_of(64))
        expected = {f"item {n}": 1 for n in range(70)}
        expected["the process is still running (0 records overwritten, 0 dropped)"] = 70
        self.assertEqual(Counter(entry["message"] for entry in entries), expected)


if __name__ == "__main__":
    unittest.main()

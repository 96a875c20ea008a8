"""What was built against a release works with today's libraries, and its code still builds.

tests/data/vN has release N's headers, and the code that it generated from tests/data/samples.
Traces are judged only by what `tdfc decode` makes of them, so this holds for any trace format.
"""

import re
import signal
import unittest

from catalog_file import Catalog
from support import BUILD, BUILD_FLAGS, CC, DATA, RUNTIME_LIBRARY, SOURCE, STRICT, Case
from test_formats import MESSAGES

RELEASE = DATA / "v1"
PROGRAMS = SOURCE / "tests" / "release_1"
OLD_HEADERS = [f"-I{RELEASE}/include"]
HEADERS_OF_2 = [f"-I{DATA}/v2/include"]
NEW_HEADERS = [f"-I{SOURCE}/src/runtime", f"-I{SOURCE}/src/catalog"]


class OldProgramTest(Case):
    """Release 1's generated code and inline fast path, with today's libtdfrt."""

    headers = OLD_HEADERS
    generated = RELEASE / "generated"

    def build(self, *sources, cwd=None):
        flags = [*BUILD_FLAGS, *STRICT, *self.headers, f"-I{self.generated}"]
        output = ["-o", self.dir / "program", *RUNTIME_LIBRARY]
        self.run_program(
            *CC, *flags, *sources, self.generated / "ut_vm.c", *output, cwd=cwd or self.dir
        )

    def record(self, *arguments, selection="all", **options):
        settings = {"TDF_TRACE": selection, "TDF_TRACE_FILE": "t.trace"} if selection else {}
        return self.run_program("./program", *arguments, env=settings, **options)

    def play(self, scene, selection="all"):
        self.build(PROGRAMS / "recording.c")
        self.record(scene, selection=selection)

    def decode(self, trace="t.trace", kind="tracepoint"):
        entries = self.tdfc_json("decode", f"--catalog={RELEASE}/sample.dat", trace)
        return [entry for entry in entries if entry["type"] == kind]

    def jobs(self, trace="t.trace"):
        return [(entry["args"]["job"], entry["args"]["title"]) for entry in self.decode(trace)]

    def test_every_kind_of_argument_and_a_failed_assertion(self):
        self.build("sample.c", self.generated / "ut_sample.c", cwd=DATA / "samples")
        for selection in (None, "all"):
            done = self.record(selection=selection, status=-signal.SIGABRT)
            self.assertIn("FAILED ** at sample.c:16: Assert_Sample_less(2 < 1)", done.stderr)
        self.assertEqual([entry["message"] for entry in self.decode()], MESSAGES)

    def test_the_control_functions(self):
        self.play("control", selection=None)
        jobs = [(1, "by group"), (3, "by name"), (4, "after the snapshot")]
        self.assertEqual(self.jobs(), jobs)
        self.assertEqual(self.jobs("snapshot.trace"), jobs[:2])
        self.assertEqual(self.jobs("u.trace"), [(6, "in the next recording")])
        self.assertEqual({entry["thread_name"] for entry in self.decode()}, {"controller"})

    def test_events_are_held_against_their_threshold(self):
        self.play("thresholds", selection="vm{Locks}@1ms")
        [event] = self.decode()
        self.assertEqual([event["args"]["class"], event["args"]["cause"]], ["slow", "Notify"])
        self.assertGreaterEqual(event["duration_ns"], 1_000_000)

    def test_threads_keep_their_records_in_order(self):
        self.play("threads")
        by_thread = {}
        for entry in self.decode():
            by_thread.setdefault(entry["thread_name"], []).append(entry["message"])
        names = ("first", "second", "third")
        self.assertEqual(
            by_thread, {name: [f'job {i} is "{name}"' for i in range(1000)] for name in names}
        )

    def test_a_signal_handler_records_even_within_a_record(self):
        self.play("signals")
        self.assertCountEqual(
            self.jobs(),
            [(0, "before"), (1, "handler"), (2, "interrupted"), (1, "handler"), (3, "after")],
        )

    def test_null_and_cut_strings(self):
        self.play("strings")
        null, cut = self.decode()
        self.assertIsNone(null["args"]["title"])
        self.assertEqual(cut["message"], f'job 1 is "{"x" * 1024}[...]"')


class OldCodeTest(OldProgramTest):
    """Release 1's generated code, with today's tdfrt.h."""

    headers = NEW_HEADERS


class ProgramOfRelease2Test(OldProgramTest):
    headers = HEADERS_OF_2
    generated = DATA / "v2" / "generated"


class CodeOfRelease2Test(ProgramOfRelease2Test):
    headers = NEW_HEADERS


def names_in(header, pattern):
    text = re.sub(r"/\*.*?\*/", "", (RELEASE / "include" / header).read_text(), flags=re.S)
    return sorted(set(re.findall(pattern, text)) - {"TDF_H"})


class OldClientTest(Case):
    def build(self, source, headers):
        library = [f"-L{BUILD}/.libs", f"-Wl,-rpath,{BUILD}/.libs", "-ltdf"]
        self.run_program(*CC, *BUILD_FLAGS, *STRICT, *headers, source, *library, "-o", "client")
        return self.dir / "client"

    def test_the_client_uses_the_whole_header(self):
        used = re.findall(r"\w+", (PROGRAMS / "client.c").read_text())
        self.assertEqual(set(names_in("tdf.h", r"\b(?:tdf|TDF)_\w+")) - set(used), set())

    def test_the_client_works_with_either_header(self):
        self.write("in/a.tdf", "Executable=auxiliary\nAuxiliary\nSubmodules=part\n")
        self.write("in/text.dat", '5.1\ntext.0 0 0 1 N bad "  %n"\n')
        self.write(
            "in/lab.xml",
            """<Metadata><Event name="Trial" experimental="true">
            <Field name="count" type="int" experimental="true" description="how many"/>
            </Event></Metadata>""",
        )
        self.tdfc("merge", "-o", "others.dat", "in")
        sample = (RELEASE / "sample.dat").read_bytes()
        self.write("damaged.dat", sample[:-1])
        too_new = Catalog(sample)
        too_new.version = too_new.oldest_reader = 1000
        self.write("too-new.dat", too_new.encode())
        for headers in (OLD_HEADERS, HEADERS_OF_2, NEW_HEADERS):
            client = self.build(PROGRAMS / "client.c", headers)
            self.run_program(
                client, RELEASE / "sample.dat", "others.dat", "damaged.dat", "too-new.dat"
            )

    def test_public_constants_keep_their_values(self):
        names = names_in("tdf.h", r"\bTDF_(?!CUT_MARK)\w+")
        names += names_in("tdfrt.h", r"\bTDFRT_(?:OK|UNMATCHED|ERROR_\w+)")
        prints = "".join(f'printf("{name} %d\\n", (int){name});\n' for name in names)
        includes = "".join(f"#include <{name}.h>\n" for name in ("stdio", "tdf", "tdfrt"))
        source = self.write("values.c", f"{includes}int main(void) {{\n{prints}}}\n")
        old, new = (
            self.run_program(self.build(source, headers)).stdout
            for headers in (OLD_HEADERS, NEW_HEADERS)
        )
        self.assertIn("TDF_TYPE_STRUCT 18\n", old)
        self.assertEqual(new, old)


if __name__ == "__main__":
    unittest.main()

"""USDT probes, as gdb sees them."""

import os
import re
import struct
import unittest

from recording import PROGRAMS, RECORDING, messages, tracepoints
from support import CC, DATA, RUNTIME_INCLUDE, STRICT, Case, needs

ONE_AND_A_HALF = struct.unpack("Q", struct.pack("d", 1.5))[0]


@needs("gdb", "readelf")
@unittest.skipUnless(
    os.environ.get("TDFC_REQUIRE_ALL") or os.system("echo '#include <sys/sdt.h>' | cpp >/dev/null") == 0,
    "needs sys/sdt.h",
)  # fmt: skip
class Probes(Case):
    def build(self, *flags):
        self.tdfc("compile", PROGRAMS / "typed.tdf")
        self.build_native("-D_GNU_SOURCE", "-DTDF_USDT", *flags, PROGRAMS / "typed.c", "ut_typed.c")

    def watch(self, probes, *arguments, env=None):
        """Attach to each probe, given with the printf format of its arguments. Returns lines."""
        script = ""
        for name, letters in probes.items():
            values = "".join(f", $_probe_arg{i}" for i in range(letters.count("%")))
            script += f"break -probe-stap {name}\ncommands\nsilent\n"
            script += f'printf "@{name.split(":")[1]} {letters}\\n"{values}\ncontinue\nend\n'
        self.write("script", script + "run\n")
        env = {"ASAN_OPTIONS": "detect_leaks=0", "DEBUGINFOD_URLS": "", **(env or {})}
        command = ["gdb", "-nx", "-batch", "-x", "script", "--args", "./program", *arguments]
        said = self.run_program(*command, env=env).stdout
        return [line.strip("@ ") for line in re.findall(r"(?m)^(?:@|evaluated).*", said)]

    def test_arguments_and_semaphores(self):
        self.build()
        self.assertEqual(self.run_program("./program", "probes").stdout, "evaluated 0, enabled 0\n")
        self.assertEqual(self.watch({"typed:Trc_bare": ""}, "probes"),
                         ["Trc_bare", "evaluated 0, enabled 0"])  # fmt: skip
        probes = {
            "typed:Trc_state": "%d %d %x %ld",
            "typed:Trc_mixed": "%d %lu %lu %s",
            "typed:Trc_text": "%s %d %s %s",
            "typed:Trc_request_begin": "",
            "typed:Trc_request": "%d",
            "typed:Assert_true": "%s %d %s",
        }
        self.assertEqual(self.watch(probes, "probes"), [
            "Trc_state -3 9 80000000 -5000000000",
            f"Trc_mixed -2 {2**64 - 1} {ONE_AND_A_HALF} jam",
            "Trc_text name 2 part st",
            "Trc_request_begin",
            "Trc_request 7",
            "evaluated 1, enabled 1",
        ])  # fmt: skip

    def test_a_probe_changes_no_record(self):
        self.build("-flto")
        probes = {"typed:Trc_state": "%d", "typed:Trc_bare": "", "typed:Trc_request": "%d"}
        env = {**RECORDING, "TDF_TRACE": "typed.0,typed{Span}@3600s"}
        self.assertEqual(self.watch(probes, "probes", env=env),
                         ["Trc_state -3", "Trc_bare", "Trc_request 7", "evaluated 1, enabled 1"])  # fmt: skip
        self.assertEqual(messages(self.tdfc_json("decode", "t.trace")), ["-3 gone top low"])

    def test_a_failed_assertion(self):
        self.build()
        (line,) = self.watch({"typed:Assert_true": "%s %d %s"}, "probes", env=RECORDING)
        self.assertRegex(line, r"^Assert_true .*typed.c \d+ \(counted\(0\)\)$")

    def test_events(self):
        self.write("kiln.xml", """
            <Metadata>
              <Type name="Heat"><Field name="low" type="short"/><Field name="top" type="ulong"/></Type>
              <Event name="Firing">
                <Field name="heat" type="Heat" struct="true"/><Field name="ware" type="string"/>
              </Event>
            </Metadata>
        """)  # fmt: skip
        self.write("main.c", """
            #include "ut_kiln.h"
            int main(void) { kiln_Firing_emit(1, 2, (kiln_Heat){-4, 900}, "cup"); return 0; }
        """)  # fmt: skip
        self.tdfc("compile", "kiln.xml")
        self.build_native("-DTDF_USDT", "main.c", "ut_kiln.c")
        env = {**RECORDING, "TDF_TRACE": "kiln@1s"}
        self.assertEqual(self.watch({"kiln:Firing": "%d %d %s"}, env=env), ["Firing -4 900 cup"])
        self.assertEqual(tracepoints(self.tdfc_json("decode", "t.trace")), [])

    @needs("g++")
    def test_beside_omr_s_engine(self):
        self.write("m.tdf", """
            Executable=m
            TraceEvent=Trc_a Template="%hd %.*s %f %llx %p"
            TraceEvent=Trc_b NoEnv Template="none"
        """)  # fmt: skip
        self.write("main.c", """
            #include "ut_m.h"
            #include <stdarg.h>
            #include <stdio.h>
            static int calls, traced;
            static void trace(void *env, UtModuleInfo *module, uint32_t id, const char *codes, ...)
            {
                va_list values;
                va_start(values, codes);
                traced = env && module && id == 1 ? va_arg(values, int) : 0;
                va_end(values);
            }
            int main(void)
            {
                static UtModuleInterface engine;
                engine.Trace = trace;
                m_UtModuleInfo.intf = &engine;
                m_UtActive[0] = 1;
                Trc_a(&calls, --calls, 3, "abc", 1.5, 1ULL << 40, (void *)16);
                Trc_b();
                printf("evaluated %d, traced %d\\n", -calls, traced);
                return 0;
            }
        """)  # fmt: skip
        self.tdfc("compile", "--target=omr", "m.tdf")
        flags = [*STRICT, "-DTDF_USDT", f"-I{DATA}/omr"]
        for compiler in (CC, ["g++", "-xc++"]):
            self.run_program(*compiler, *flags, "main.c", "ut_m.c", "-o", "program")
            self.assertEqual(self.watch({"m:Trc_a": "%d %d %s %lu %lx %d", "m:Trc_b": ""}), [
                f"Trc_a -1 3 abc {ONE_AND_A_HALF} 10000000000 16",
                "Trc_b",
                "evaluated 1, traced -1",
            ])  # fmt: skip

    @needs("clang", "g++")
    def test_it_compiles_cleanly_beside_the_program_s_own_probes(self):
        many = " ".join(["%s", "%.*s"] * 8)
        self.write("m.tdf", f'Executable=linux\nTraceEvent=Trc_many NoEnv Template="{many}"\n')
        self.tdfc("compile", "m.tdf", PROGRAMS / "typed.tdf")
        self.write("main.c", """
            #include "ut_linux.h"
            #include <sys/sdt.h>
            int main(void) { STAP_PROBE(own, start); return 0; }
        """)  # fmt: skip
        self.build_native("-DTDF_USDT", "main.c", "ut_linux.c")
        notes = self.run_program("readelf", "--notes", "program").stdout
        self.assertRegex(notes, r"Provider: own\s+Name: start")
        self.assertRegex(notes, r"Provider: linux\s+Name: Trc_many\n.*\n\s+Arguments:( \S+){12}\n")
        for compiler in (["clang"], ["clang", "-xc++"], ["g++", "-xc++"]):
            self.run_program(*compiler, *STRICT, "-DTDF_USDT", RUNTIME_INCLUDE, "-c", "ut_typed.c")


if __name__ == "__main__":
    unittest.main()

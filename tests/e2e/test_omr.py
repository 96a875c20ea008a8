"""The code for OMR's engine, run against a stand-in, and the stand-ins for OMR's tools."""

import itertools
import os
import subprocess
import unittest

from findings import CheckCase, event, tdf
from support import CC, DATA, STRICT, TDFC, needs

ENGINE = f"-I{DATA}/omr"
MODULE = tdf(
    "Submodules=sub,none",
    'TraceEntry=Trc_all Level=3 Group=a,b,c Template="%c %hd %d %lld %zu %p %f %s %.*s"',
    "TraceEvent=Trc_old Obsolete Level=4",
    'TraceExit=Trc_bare NoEnv Test Group=*/x??/\\ Template="*/ ??/ \\" \x1b[2J"',
    event("Trc_costly", "%d", "NoEnv Test Overhead=2"),
    event("Trc_named", "%d %d %d", "Args=thr,NULL,int"),
    'TraceAssert=Assert_less NoEnv Assert="P1 < P2 /* \\"why\\" */"',
)
PROGRAM = """
    #include "engine.h"
    #include "ut_sub.h"
    #include "ut_m.h"
    #include "ut_m.c"
    #include "ut_sub.c"
    #include "ut_none.c"

    static char thread[] = "T";
    static int evaluated;

    static void fire(void)
    {
        Trc_all(thread, 'c', 2, ++evaluated, (int64_t)-4, (size_t)5, (void *)6, 7.5, "s", 1, "t");
        if (TrcEnabled_Trc_bare)
            Trc_bare();
        else
            printf("off\\n");
        Trc_costly(TrcEnabled_Trc_costly);
        Trc_named(thread, 1, 2, 3);
        Trc_aux();
    }

    int main(void)
    {
        int i;
        printf("%d\\n", (int)registermWithTrace(NULL, NULL));
        UT_M_MODULE_LOADED(&stand_in);
        fire();
        for (i = 0; i < 5; i++)
            m_UtActive[i] = 2;
        fire();
        Assert_less(1, 2);
        UT_M_MODULE_UNLOADED(&stand_in);
        Assert_less(evaluated, 0);
        return 0;
    }
"""
OUTPUT = """-1
attach m in -, c_TraceFormat.dat, levels 3 4 1 1 1 1*, Entry 0, Exit 2, Event 1 3 4, \
a 0, b,c 0, c 0, */x??/\\ 2, Assertion 5
attach sub in m, Sub.dat, levels 1, Event 0
attach none in m, c_TraceFormat.dat, levels 0
off
sub 0 - none
m 2 T 1:99 2:2 4:1 10:-4 6:5 6:6 7:7.5 377:s 12:1 377:t
m 202 - none
m 402 T 4:1 4:2 4:3
sub 0 - none
detach m
detach sub
detach none
m 400501 - 377:main.c 4:34 377:(evaluated < 0 )
"""
STANDARDS = ["c89", "c99", "c11", "c17", "c++98", "c++11", "c++14", "c++17", "c++20"]


class Placeholders(CheckCase):
    def setUp(self) -> None:
        super().setUp()
        spares = "TraceDebug=a", "TraceDebug=b Obsolete", "TraceDebug=c", "TraceDebug=d"
        self.write("m.tdf", tdf(event("Trc_used"), *spares))

    def test_they_are_one_warning_for_omr(self) -> None:
        self.assert_finds(self.check("--target=omr", "."), "placeholder-lines 3", "3 live")
        self.assertEqual(self.tdfc("compile", "--target=omr", ".").stderr.count("warning:"), 1)

    def test_each_is_an_error_for_the_native_target(self) -> None:
        self.assertEqual(self.places("."), [f"missing-template {line}" for line in (3, 5, 6)])

    def test_they_can_be_accepted(self) -> None:
        self.assertEqual(self.check("--target=omr", "-Werror", "-Wno-missing-template", "."), [])
        self.assertEqual(self.tdfc("tracegen").stderr, "")


class GeneratedCode(CheckCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("m.tdf", MODULE)
        self.write(
            "sub.tdf", tdf("Auxiliary", "DATFileName=Sub.dat", event("Trc_aux"), module="sub")
        )
        self.write("none.tdf", tdf(module="none"))
        self.write("main.c", PROGRAM)
        self.tdfc("compile", "--target=omr", ".")

    def output(self, *command: str) -> str:
        """Under clang a failed assertion ends the program, so the status is not checked."""
        self.run_program(*command, *STRICT, "-Wshadow", "-Wundef", ENGINE, "main.c")
        return self.run_program("./a.out", status=None).stdout

    @needs("gcc", "g++", "clang")
    def test_every_standard(self) -> None:
        for compiler, standard in itertools.product(("gcc", "clang"), STANDARDS):
            with self.subTest(compiler=compiler, standard=standard):
                flags = [f"-std={standard}", "-xc++" if "+" in standard else "-xc"]
                flags += ["-DUT_CHECK_TYPES"] if standard.endswith("17") else []
                self.assertEqual(self.output(compiler, *flags), OUTPUT)

    def test_threshold(self) -> None:
        self.assertIn("m 302 - 4:1\n", self.output(*CC, "-DUT_TRACE_OVERHEAD=2"))
        self.tdfc("compile", "--target=omr", "--threshold=2", ".")
        self.assertIn("m 302 - 4:1\n", self.output(*CC))

    def test_assertion_before_registration(self) -> None:
        self.write("main.c", '#include "ut_m.h"\nint main(void) { Assert_less(2, 1); return 0; }\n')
        self.write("none.c", '#include "ut_sub.c"\n#include "ut_none.c"\n')
        self.run_program(*CC, *STRICT, ENGINE, "main.c", "ut_m.c", "none.c")
        said = self.run_program("./a.out").stderr
        self.assertEqual(said, "** ASSERTION FAILED ** m.5 at main.c:2 Assert_less(2 < 1 )\n")

    def fail_an_assertion(self, compiler: list[str], *flags: str) -> tuple[int, list[str]]:
        lines = 'TraceEvent=Trc_e Template="e"', 'TraceAssert=Assert_never Assert="0"'
        self.write("t.tdf", tdf(*lines, module="t"))
        self.tdfc("tracegen", "-generateCfiles", "-file", "t.tdf")
        self.write(
            "main.c",
            """
            #include "engine.h"
            #include "ut_t.c"
            static char thread[] = "outer";
            int main(void)
            {
                UT_MODULE_LOADED(&stand_in);
                t_UtActive[0] = 1;
                Trc_e(thread);
                Assert_never(thread);
                return 0;
            }
            """,
        )
        self.run_program(*compiler, *STRICT, *flags, ENGINE, "main.c")
        done = self.run_program("./a.out", status=None)
        return done.returncode, [line.split()[2] for line in done.stdout.splitlines()[1:]]

    def test_the_thread_of_an_assertion_is_not_converted(self) -> None:
        _, threads = self.fail_an_assertion(CC, "-DUT_THREAD(thr)=((thr) + 3)")
        self.assertEqual(threads, ["er", "outer"])

    @needs("gcc", "clang")
    def test_what_follows_an_assertion(self) -> None:
        for compiler, usual in ("gcc", 0), ("clang", 255):
            self.assertEqual(self.fail_an_assertion([compiler])[0], usual)
            own = "-DTrace_Unreachable()=return 7"
            self.assertEqual(self.fail_an_assertion([compiler], own)[0], 7)

    def test_build_without_trace(self) -> None:
        self.write("main.c", '#include "ut_m.c"\nint main(void) { Trc_bare(); '
                   "return UT_MODULE_LOADED(NULL) + m_UtModuleInfo.count; }\n")  # fmt: skip
        self.run_program(*CC, *STRICT, "-DWITHOUT_TRACE", ENGINE, "main.c")
        self.run_program("./a.out")


class Tools(CheckCase):
    def test_tracegen_under_its_own_name(self) -> None:
        lines = ['TraceExit-Exception=a Template="\\"%d"', 'TraceAssert=b Overhead=2 Assert="0"']
        self.write("a/m.tdf", tdf("DATFileName=M.dat", *lines, "TraceDebug=c"))
        (self.dir / "tracegen").symlink_to(TDFC)
        done = self.run_program("./tracegen")
        self.assertEqual([done.stdout, done.stderr], ["", ""])
        self.assertEqual(list(self.files("a")), ["m.tdf", "ut_m.h", "ut_m.pdat"])
        self.assertEqual(
            self.files("a")["ut_m.pdat"],
            b'datfilename=M.dat\nexecutable=m\nm.0 5 0 1 N a "*<\\"%d"\n'
            b'm.1 12 2 1 N b "* ** ASSERTION FAILED ** at %s:%d: %s"\nm.2 8 0 1 N c "  null"\n',
        )

    def test_options(self) -> None:
        self.write("a/m.tdf", tdf(event("a", "%lu", "Explicit Overhead==1")))
        self.write("b/n.tdf", tdf(module="n"))
        options = ["tracegen", "-W2CD", "-generatecfiles", "-file", "a/m.tdf,b/n.tdf"]
        self.tdfc(*options, "-treatWarningAsError", status=1)
        self.assertEqual(list(self.files()), ["ut_n.c", "ut_n.h", "ut_n.pdat"])
        done = self.tdfc(*options, "-verbose", "-debug", "-statErrorsAreFatal")
        self.assertEqual([done.stderr.count("warning"), done.stderr.count("[omr-long]")], [1, 1])
        self.assertIn("generating ut_m.c\n", done.stdout)
        for wrong in (["-what"], ["-threshold"], ["-threshold", "x"], ["-root", "absent"]):
            self.tdfc("tracegen", *wrong, status=2)

    def test_outputs_are_replaced_only_when_stale(self) -> None:
        os.utime(self.write("m.tdf", tdf()), (1, 1))
        header = self.dir / "ut_m.h"
        for options, replaced in (([], False), (["-force"], True), (["-threshold", "7"], True)):
            self.tdfc("tracegen")
            os.utime(header, (2, 2))
            self.tdfc("tracegen", *options)
            self.assertEqual(header.stat().st_mtime != 2, replaced)
        self.assertIn("UT_TRACE_OVERHEAD 7", header.read_text())

    def test_two_files_may_not_share_outputs(self) -> None:
        self.write("a/m.tdf", tdf())
        self.write("b/m.tdf", tdf())
        self.tdfc("tracegen", "-root", "a,b,a")
        self.assertIn("[duplicate-module]", self.tdfc("tracegen", "-w2cd", status=1).stderr)

    def test_tracemerge_replaces_its_modules_and_keeps_the_others(self) -> None:
        self.write("M.dat", b'5.1\nz.0 0 0 1 N z "  z"\r\nm.0 0 0 1 N stale "  "\r\n')
        self.write("a/m.tdf", tdf("DATFileName=M.dat", event("a", "new")))
        self.tdfc("tracegen")
        self.tdfc("tracemerge", "-majorversion", "6", "-minorversion", "2", "-root", "a")
        self.assertEqual(
            self.files()["M.dat"], b'6.2\nm.0 0 0 1 N a "  new"\r\nz.0 0 0 1 N z "  z"\r\n'
        )

    def test_merges_at_once(self) -> None:
        names = [f"m{i}" for i in range(8)]
        for name in names:
            self.write(f"{name}/m.tdf", tdf(*(event(f"a{i}") for i in range(2000)), module=name))
        self.tdfc("tracegen")
        self.tdfc("merge", "--format=text", "-o", "wanted", ".")
        for commands, catalog in (
            ([["tracemerge", "-root", name] for name in names], "c_TraceFormat.dat"),
            ([["merge", "--format=text", "-o", "all.dat", *names]] * 8, "all.dat"),
        ):
            merges = [subprocess.Popen([TDFC, *words], cwd=self.dir) for words in commands]
            self.assertEqual([merge.wait() for merge in merges], [0] * 8)
            self.assertTrue(self.files()[catalog] == self.files()["wanted"])


if __name__ == "__main__":
    unittest.main()

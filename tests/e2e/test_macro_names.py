"""Fields and arguments that have the names of macros."""

import itertools
import re
import unittest

from findings import event, tdf, xml
from support import CC, CXX, RUNTIME_INCLUDE, STRICT, Case

RECORDING = {"TDF_TRACE": "all", "TDF_TRACE_FILE": "t.trace", "TDF_TRACE_SIZE": "1M"}
NAMES = """st_mtime si_pid sa_handler h_addr d_fileno d_ino errno stdin unix linux major assert EOF
NULL bool SIZE_MAX UINT64_C offsetof EINTR basename call""".split()
HEADERS = "assert dirent errno libgen netdb signal stdio sys/stat sys/sysmacros".split()
MACROS = "".join(f"#include <{name}.h>\n" for name in HEADERS)
MACROS += "#define call(a, b) a\n"
FLAGS = ["-D_GNU_SOURCE"]
VALUES = {name: index for index, name in enumerate(NAMES)}
# The macros must be back after the header.
RESTORED = "struct stat about; about.st_mtime = 2; if (call(about.st_mtime, 0) != 2) return 1;"


def fields(*names: str) -> str:
    return "".join(f'<Field name="{name}" type="int"/>' for name in names)


class MacroNames(Case):
    def recorded(self, language: str, source: str) -> list[object]:
        main = self.write(f"main.{language}", source)
        compiler = [*CXX, "-fno-exceptions"] if language == "cpp" else CC
        flags = [*compiler, *STRICT, *FLAGS, RUNTIME_INCLUDE, main]
        self.run_program(*flags, "-DTDF_DISABLE_TRACING", "-fsyntax-only")
        self.run_program(*flags, "-c")
        self.run_program(self.build_native("main.o", "ut_m.o"), env=RECORDING)
        return [line["args"] for line in self.tdfc_json("decode", "t.trace") if "args" in line]

    def generate(self, name: str, definitions: str) -> None:
        self.tdfc("compile", self.write(name, definitions))
        self.write("macros.h", MACROS)
        self.run_program(*CC, *STRICT, *FLAGS, RUNTIME_INCLUDE, "-includemacros.h", "-c", "ut_m.c")

    def assert_records(self, bodies: dict[str, str], wanted: list[object]) -> None:
        orders = itertools.permutations(['#include "macros.h"\n', '#include "ut_m.h"\n'])
        for order, (language, body) in itertools.product(orders, bodies.items()):
            with self.subTest(language=language, first=order[0]):
                source = "".join(order) + f"int main(void) {{ {body} {RESTORED} }}\n"
                self.assertEqual(self.recorded(language, source), wanted)

    def test_fields_and_members(self) -> None:
        others = '<Field name="si_uid" type="S" struct="true"/><Field name="s" type="string"/>'
        self.generate(
            "m.xml",
            xml(
                f'<Event name="E" stackTrace="true">{fields(*NAMES)}{others}</Event>',
                f'<Type name="S">{fields("st_atime")}</Type>',
            ),
        )
        numbers = ", ".join(map(str, VALUES.values()))
        in_c = "m_S s; m_S_set_st_atime(&s, 5); m_E e; m_E_begin(&e); m_E_set_si_uid(&e, s);"
        in_c += "".join(f"m_E_set_{name}(&e, {value});" for name, value in VALUES.items())
        in_c += f'e.s = "x"; m_E_commit(&e); m_E_emit(1, 2, {numbers}, s, "x");'
        in_cpp = "JfrStructS s; s.set_st_atime(5); EventE e; e.set_si_uid(s);"
        in_cpp += "".join(f"(e.set_{name})({value});" for name, value in VALUES.items())
        in_cpp += f'e.set_s("x"); e.commit(); EventE().commit({numbers}, s, "x");'
        wanted = {**VALUES, "si_uid": {"st_atime": 5}, "s": "x"}
        self.assert_records({"c": in_c, "cpp": in_cpp}, [wanted] * 2)

    def test_arguments(self) -> None:
        line = event("Trc", "%d" * len(NAMES), f"NoEnv Args={','.join(NAMES)}")
        self.generate("m.tdf", tdf(line))
        call = f"Trc({', '.join(map(str, VALUES.values()))});"
        self.assert_records({"c": call, "cpp": call}, [VALUES])

    def test_members_keep_their_names(self) -> None:
        self.generate(
            "m.xml", xml(f'<Event name="E">{fields("d_fileno", "si_pid", "errno")}</Event>')
        )
        body = "m_E e; m_E_begin(&e); e.d_fileno = 1; e.si_pid = 2; e.errno_ = 3; m_E_commit(&e);"
        for first in ("", "#include <dirent.h>\n"):
            source = f'{first}#include "ut_m.h"\nint main(void) {{ {body} }}\n'
            self.assertEqual(self.recorded("c", source), [{"d_fileno": 1, "si_pid": 2, "errno": 3}])

    def test_every_macro_of_the_usual_headers(self) -> None:
        more = (
            "getopt ifaddrs math net/if netinet/icmp6 netinet/if_ether netinet/ip6 netinet/ip_icmp"
        )
        headers = [*HEADERS, *more.split(), "inttypes", "netinet/in", "sched", "utmp"]
        self.write("all.h", "".join(f"#include <{name}.h>\n" for name in headers))
        listed = self.run_program(*CC, *FLAGS, "-dM", "-E", "all.h").stdout
        names = sorted(re.findall(r"(?m)^#define ([a-zA-Z]\w*) ", listed))
        self.assertGreater(len(names), 1000)
        events = (
            f'<Event name="E{at}">{fields(*names[at : at + 100])}</Event>'
            for at in range(0, len(names), 100)
        )
        self.tdfc("compile", self.write("m.xml", xml(*events)))
        self.run_program(*CC, *FLAGS, RUNTIME_INCLUDE, "-includeall.h", "-fsyntax-only", "ut_m.c")

    def test_a_macro_that_renames_reaches_the_member(self) -> None:
        self.generate("m.xml", xml(f'<Event name="E">{fields("free")}</Event>'))
        body = "m_E e; m_E_begin(&e); e.free = 7; m_E_commit(&e);"
        source = f'#define free my_free\n#include "ut_m.h"\nint main(void) {{ {body} }}\n'
        self.assertEqual(self.recorded("c", source), [{"free": 7}])

    def test_a_setter_gives_way_to_other_names(self) -> None:
        self.generate(
            "m.xml", xml(f'<Event name="E">{fields("begin")}</Event><Event name="E_set"/>')
        )
        body = "m_E e; m_E_begin(&e); m_E_set_begin_(&e, 4); m_E_commit(&e);"
        source = f'#include "ut_m.h"\nint main(void) {{ {body} }}\n'
        self.assertEqual(self.recorded("c", source), [{"begin": 4}])


if __name__ == "__main__":
    unittest.main()

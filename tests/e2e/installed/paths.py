"""Builds under names with every character that the build tool can itself bear.

One name holds them all, so a test costs one configuration.
"""

import time

import support

from . import fixture

# CMake would pass $( on as a variable, so those two are kept apart.
EVERYTHING = " %=[]#&'()$+,:@~!{}^é日"
MAIN = """
    #include "ut_m.h"
    #include "ut_x.h"
    int main(void) { Trc_M_go(); }
"""
TDF = 'Executable=m\nTraceEvent=Trc_M_go NoEnv Template="first_text"\n'
XML = '<Metadata xmlns:xi="http://www.w3.org/2001/XInclude">%s</Metadata>'
EVENT = '<Event name="Sale" label="Sale"><Field type="int" name="%s"/></Event>'


def name_without(characters):
    return "a" + "".join(c for c in EVERYTHING if c not in characters) + "z"


def including(name):
    return XML % f'<xi:include href="./{name.replace("&", "&amp;")}"/>'


class Paths:
    """For a Case that has configure() and build(), and says which characters its tool cannot bear."""

    not_in_source = not_in_build = not_in_file = not_in_include = ""

    def save(self, name, text):
        time.sleep(0.02)  # file times are as coarse as the kernel's tick
        self.write(self.source / name, text)

    def times(self):
        outputs = [*self.binary.rglob("ut_?.dat"), *self.binary.rglob("*.o"), self.binary / "app"]
        return {path: path.stat().st_mtime_ns for path in outputs}

    def assert_builds_once(self, word):
        self.build()
        self.assertTrue(word.encode() in (self.binary / "app").read_bytes(), word)
        before = self.times()
        output = self.build()
        self.assertEqual(self.times(), before, output)

    def test_odd_names_build_once_and_follow_edits(self):
        self.source = self.dir / f"s{name_without(self.not_in_source)}"
        self.binary = self.dir / f"b{name_without(self.not_in_build)}"
        self.binary.mkdir()
        tdf = f"{name_without(self.not_in_file)}.tdf"
        part = f"{name_without(self.not_in_include)}.xml"
        self.save("main.c", MAIN)
        self.save(tdf, TDF)
        self.save("x.xml", including(part))
        self.save(part, XML % (EVENT % "first_field"))
        self.configure(tdf)
        self.assert_builds_once("first_text")

        self.save(tdf, TDF.replace("first", "second"))
        self.assert_builds_once("second_text")
        self.save("deeper.xml", XML % (EVENT % "second_field"))
        self.save(part, including("deeper.xml"))
        self.assert_builds_once("second_field")
        self.save("deeper.xml", XML % (EVENT % "third_field"))
        self.assert_builds_once("third_field")
        self.save("x.xml", XML % (EVENT % "fourth_field"))
        (self.source / part).unlink()
        (self.source / "deeper.xml").unlink()
        self.assert_builds_once("fourth_field")


class CMakePaths(Paths):
    def configure(self, tdf):
        self.save("CMakeLists.txt", f"""
            cmake_minimum_required(VERSION 3.20)
            project(p C)
            find_package(tdfc REQUIRED)
            add_executable(app main.c)
            tdfc_add_modules(app [==[{tdf}]==] x.xml)
            tdfc_add_catalog(app.dat TARGETS app)
        """)
        self.output("cmake", "-G", self.generator, "-S", self.source, "-B", self.binary)

    def build(self):
        return self.output("cmake", "--build", self.binary)


@support.needs("cmake")
class CMakeMakefilesPaths(CMakePaths, fixture.InstalledCase):
    generator = "Unix Makefiles"
    not_in_source = "#:"
    not_in_file = not_in_include = ":"
    not_in_build = "#"


@support.needs("cmake", "ninja")
class CMakeNinjaPaths(CMakePaths, fixture.InstalledCase):
    generator = "Ninja"
    not_in_source = "&'^"  # ninja cannot read them in the compiler's depfiles
    not_in_build = "&'^#"


@support.needs("cmake", "ninja")
class CMakeNinjaPathsWithoutCustomCommands(CMakeNinjaPaths):
    not_in_build = "&'^"


@support.needs("meson", "ninja")
class MesonPaths(Paths, fixture.InstalledCase):
    not_in_source = not_in_file = not_in_include = "&'^"

    def configure(self, tdf):
        """The example's rules, for other files."""
        text = (support.SOURCE / "examples/meson/meson.build").read_text()
        text = text.replace("'shop': files('src/shop.tdf')", f"'m': files('''{tdf}''')")
        text = text.replace("'stock': files('src/warehouse.tdf')", "'x': files('x.xml')")
        text = text.replace("'shop', 'src/main.c', 'src/warehouse.c'", "'app', 'main.c'")
        self.save("meson.build", text.replace("releases/shop-1.0.tdf", "x.xml"))
        self.save("meson_options.txt", "option('tracing', type: 'boolean')")
        self.output("meson", "setup", self.binary, self.source)

    def build(self):
        return self.output("ninja", cwd=self.binary)


class MakePaths(Paths, fixture.InstalledCase):
    not_in_source = not_in_file = " "

    def configure(self, tdf):
        def text(name):
            return str(name).replace("$", "$$").replace("#", r"\#")

        self.write(self.binary / "Makefile", f"""
            srcdir = {text(self.source)}
            TDFC_FILES = {text(tdf)} x.xml
            TDFC_OBJECTS = ut_m.o ut_x.o
            CPPFLAGS = $(shell pkg-config --cflags tdfrt)
            app: $(TDFC_OBJECTS)
            \t$(CC) -shared -o $@ $^
            CFLAGS = -fPIC
            include $(shell pkg-config --variable=makerules tdfc)
        """)

    def build(self):
        return self.output("make", "app", "tdfc-check", cwd=self.binary)

    def test_a_name_that_no_rule_can_hold_is_refused(self):
        for name in "a;z.tdf", "a|z.tdf":
            self.write(name, TDF)
            said = self.output("tdfc", "compile", "--depfile=m.d", name, fails=True)
            self.assertIn(f"a rule cannot name {name}", said)
            self.assertEqual([*self.dir.glob("ut_*"), *self.dir.glob("m.d")], [])


@support.needs("autoreconf", "pkg-config")
class AutotoolsPaths(Paths, fixture.InstalledCase):
    not_in_source = " #$&'():"
    not_in_build = "#$&'"
    not_in_file = " #"

    def configure(self, tdf):
        self.save("configure.ac", (support.SOURCE / "examples/autotools/configure.ac").read_text())
        self.save("Makefile.am", f"""
            bin_PROGRAMS = app
            app_SOURCES = main.c
            nodist_app_SOURCES = ut_m.c ut_x.c
            TDFC_FILES = {tdf.replace("$", "$$")} x.xml
            TDFC_CATALOG = app.dat
            @TDFC_RULES@
        """)
        self.output("autoreconf", "--install", cwd=self.source)
        self.output(self.source / "configure", cwd=self.binary)

    def build(self):
        return self.output("make", "check", cwd=self.binary)

"""The autoconf macro and the make rules."""

import re
import shutil

import support

from . import fixture
from .project import Project


@support.needs("autoreconf", "pkg-config")
class Autotools(Project, fixture.InstalledCase):
    def setUp(self):
        super().setUp()
        self.source = shutil.copytree(fixture.autotools_example(), self.dir / "shop")
        self.binary = self.dir / "build"
        self.binary.mkdir()

    def add_events(self):
        self.edit("Makefile.am", "src/ut_stock.c", "src/ut_stock.c src/ut_sales.c")
        self.edit("Makefile.am", "src/warehouse.tdf", "src/warehouse.tdf src/sales.xml")
        self.output("automake", cwd=self.source)

    def configure(self, tdfc="", *options, **more):
        script = self.source / "configure"
        return self.output(script, f"TDFC={tdfc}", *options, cwd=self.binary, **more)

    def build(self, *goals, **options):
        return self.output("make", "-j8", *goals, cwd=self.binary, **options)

    def check(self, **options):
        return self.build("tdfc-check", **options)

    def test_make_is_quiet_and_distcheck_passes(self):
        self.configure()
        self.assertIn("GEN      src/ut_shop.dat", self.build("src/main.o"))
        self.assertNotIn("tdfc", self.build().replace(str(self.dir), ""))
        self.build("--question")
        self.assertIn("--against=", self.build("check", "V=1"))
        stage = self.dir / "it's a stage"
        self.build("install-data", f"DESTDIR={stage}")
        listing = self.output("tdfc", "list", stage / "usr/local/share/shop/shop.dat")
        self.assertIn("Trc_Stock_Taken", listing)
        self.assertIn("ready for distribution", self.build("distcheck"))

    def test_tracing_can_be_disabled_where_there_is_no_runtime(self):
        bare = {"PKG_CONFIG_PATH": "", "PKG_CONFIG_LIBDIR": str(self.dir)}
        self.assertIn("use --disable-tracing", self.configure(env=bare, fails=True))
        self.configure("", "--disable-tracing", env=bare)
        self.build("CPPFLAGS=-DOTHER")
        self.assert_untraced(self.binary / "shop")

    def test_an_unfit_program_is_refused(self):
        old = self.write("old", "#!/bin/sh\necho tdfc 0.9.12\n")
        old.chmod(0o755)
        self.assertIn("tdfc 2.0 or later is needed", self.configure("../old", fails=True))
        self.assertIn("is not a tdfc that runs", self.configure("true", fails=True))

    def test_a_recursive_project_has_one_catalog(self):
        self.edit("configure.ac", "[Makefile]", "[Makefile src/Makefile]")
        self.edit("configure.ac", "TDFC_INIT([2.0])", "TDFC_INIT([2.0], [no-flags])")
        self.write("shop/Makefile.am", """
            SUBDIRS = src
            TDFC_SUBDIR_FILES = src/shop.tdf src/warehouse.tdf
            TDFC_CATALOG = shop.dat
            TDFC_RELEASES = releases/shop-1.0.tdf
            @TDFC_RULES@
        """)
        self.write("shop/src/Makefile.am", """
            bin_PROGRAMS = shop
            shop_SOURCES = main.c warehouse.c warehouse.h
            nodist_shop_SOURCES = ut_shop.c ut_stock.c
            shop_CPPFLAGS = $(TDFRT_CFLAGS)
            shop_LDADD = $(TDFRT_LIBS)
            TDFC_FILES = shop.tdf warehouse.tdf
            @TDFC_RULES@
        """)
        self.output("autoreconf", cwd=self.source)
        self.configure(self.counting_tdfc())
        self.assertEqual(self.rebuild()[0], ["compile", "compile", "merge"])
        self.edit("src/warehouse.tdf", "took", "sent")
        self.assertEqual(self.rebuild(), (["compile", "merge"], ["shop-ut_stock"]))
        self.build("check")
        self.assert_crash_decodes("build/shop.dat", "build/src/shop", goods="sent tea")


@support.needs("autoreconf", "git", "re2c", "bison")
class AutotoolsInTree(fixture.InstalledCase):
    def prefix(self):
        return fixture.from_clone()

    def test_the_example_builds_against_a_clone_under_a_path_with_a_blank(self):
        shop = self.dir / "my shop"
        shutil.copytree(support.SOURCE / "examples/autotools", shop)
        self.output("sh", "-c", "autoreconf -i && ./configure && make -j8 check", cwd=shop)
        self.assert_crash_decodes(shop / "shop.dat", shop / "shop")
        self.assertIn("man pages are left out", (self.prefix().parent / "log").read_text())
        self.assertFalse((self.prefix() / "share/man/man1/tdfc.1").exists())


class PlainMake(fixture.InstalledCase):
    def test_the_makefile_in_the_manual_works(self):
        manual = (support.SOURCE / "docs/building.md").read_text()
        self.write("Makefile", re.search(r"(?s)## Plain make.*?```make\n(.*?)```", manual)[1])
        self.write("shop.tdf", """
            Executable=shop
            TraceEvent=Trc_Shop_Open NoEnv Overhead=1 Level=1 Template="open at %d"
        """)
        self.write("main.c", '#include "ut_shop.h"\nint main(void) { Trc_Shop_Open(9); }\n')
        self.output("make", "-j8", env={"srcdir": "/of/an/outer/build"})
        self.output("make", "--question")
        self.output("make", "tdfc-check")
        self.output("./shop", env={"TDF_TRACE": "all", "TDF_TRACE_FILE": "shop.trace"})
        self.assertIn("open at 9", self.output("tdfc", "decode", "shop.trace"))
        self.assertIn(b"open at", (self.dir / "shop").read_bytes())
        self.output("make", "tdfc-clean")
        self.output("make", "TDFC_FLAGS=--no-embed")
        self.assertNotIn(b"open at", (self.dir / "shop").read_bytes())

"""The CMake package, from an installation that was moved to a path with a blank."""

import os
import shutil

import support

from . import fixture
from .project import Project


class CMakeProject(Project):
    def prefix(self):
        return fixture.moved()

    def setUp(self):
        super().setUp()
        self.source = self.dir / "my shop"
        shutil.copytree(fixture.tarball_source() / "examples/cmake", self.source)
        self.binary = self.dir / "my build"

    def add_events(self):
        self.edit("CMakeLists.txt", "shop src/shop.tdf", "shop src/shop.tdf src/sales.xml")

    def configure(self, tdfc=None, *options, **more):
        options += (f"-DCMAKE_PREFIX_PATH={self.prefix()}", "-Werror=dev")
        options += (f"-DTDFC_EXECUTABLE={tdfc}",) if tdfc else ()
        places = ["-S", self.source, "-B", self.binary]
        env = {"PATH": os.environ["PATH"]}
        return self.output("cmake", "-G", self.generator, *places, *options, env=env, **more)

    def build(self, goal="all", **options):
        return self.output("cmake", "--build", self.binary, "-j8", "--target", goal, **options)

    def check(self, **options):
        return self.output("ctest", "--output-on-failure", cwd=self.binary, **options)

    def test_a_module_can_keep_its_text_out(self):
        self.edit("CMakeLists.txt", "shop src/shop.tdf", "shop src/shop.tdf OPTIONS --no-embed")
        self.configure()
        self.build()
        listing = self.output("tdfc", "list", self.binary / "shop")
        self.assertEqual(("Trc_Stock" in listing, "Trc_Shop" in listing), (True, False))

    def test_a_subdirectory_adds_a_module_that_is_later_renamed(self):
        self.edit("CMakeLists.txt", "tdfc_add_modules(shop src/shop.tdf)", "add_subdirectory(src)")
        self.write(self.source / "src/CMakeLists.txt", "tdfc_add_modules(shop shop.tdf)\n")
        self.configure(None, f"-DCMAKE_INSTALL_PREFIX={self.dir}/usr")
        self.assertIn(f"={self.prefix()}/bin/tdfc\n", (self.binary / "CMakeCache.txt").read_text())
        self.build()
        self.edit("src/warehouse.tdf", "Executable=stock", "Executable=depot")
        self.edit("src/warehouse.c", "ut_stock.h", "ut_depot.h")
        self.build("install")
        self.assert_crash_decodes("usr/share/shop/shop.dat", "usr/bin/shop")


@support.needs("cmake")
class CMakeMakefiles(CMakeProject, fixture.InstalledCase):
    generator = "Unix Makefiles"


@support.needs("cmake", "ninja")
class CMakeNinja(CMakeProject, fixture.InstalledCase):
    generator = "Ninja"

    def test_tracing_can_be_disabled(self):
        self.configure(None, "-DTDF_DISABLE_TRACING=ON")
        self.build()
        self.assert_untraced(self.binary / "shop")

    def test_the_runtime_can_be_linked_statically(self):
        for name in "shop.tdf", "warehouse.tdf":
            self.edit("CMakeLists.txt", f"src/{name})", f"src/{name} STATIC_RUNTIME)")
        self.configure()
        self.build()
        self.assertNotIn("libtdfrt", self.output("readelf", "-d", self.binary / "shop"))
        self.assert_crash_decodes(self.binary / "shop.dat", self.binary / "shop")

    def test_a_request_for_an_earlier_major_version_is_served(self):
        self.edit("CMakeLists.txt", "find_package(tdfc", "find_package(tdfc 0.9 REQUIRED) #")
        self.configure()

    def test_an_unfit_version_or_program_is_refused(self):
        self.assertIn("set TDFC_EXECUTABLE", self.configure("true", fails=True).replace("\n ", ""))
        self.edit("CMakeLists.txt", "find_package(tdfc", "find_package(tdfc 999.0 REQUIRED) #")
        self.assertIn('version "999.0"', self.configure(fails=True))

"""The Meson example."""

import re
import shutil

import support

from . import fixture
from .project import Project


@support.needs("meson", "ninja")
class Meson(Project, fixture.InstalledCase):
    def setUp(self):
        super().setUp()
        self.source = self.dir / "my shop"
        shutil.copytree(fixture.tarball_source() / "examples/meson", self.source)
        self.binary = self.dir / "my build"

    def stem_of(self, object_file):
        return re.search(r"(?:src|\.)_(\w+)\.c\.o$", object_file.name)[1]

    def add_events(self):
        self.edit("meson.build", "  'stock':", "  'sales': files('src/sales.xml'),\n  'stock':")

    def configure(self, tdfc):
        machine = self.write("machine.ini", f"[binaries]\ntdfc = '{tdfc}'\n")
        options = ["--fatal-meson-warnings", f"--native-file={machine}"]
        return self.output("meson", "setup", *options, self.binary, self.source)

    def build(self, goal="all", **options):
        return self.output("ninja", "-j8", goal, cwd=self.binary, **options)

    def check(self, **options):
        command = ["meson", "test", "--no-rebuild", "--print-errorlogs"]
        return self.output(*command, cwd=self.binary, **options)

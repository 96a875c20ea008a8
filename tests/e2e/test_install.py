"""Installs tdfc and uses it as other projects do. One process, so that all share the installs."""

import unittest

from installed.autotools import Autotools, AutotoolsInTree, PlainMake
from installed.cmake import CMakeMakefiles, CMakeNinja
from installed.contents import Contents
from installed.cross import Cross
from installed.meson import Meson
from installed.paths import (
    AutotoolsPaths,
    CMakeMakefilesPaths,
    CMakeNinjaPaths,
    CMakeNinjaPathsWithoutCustomCommands,
    MakePaths,
    MesonPaths,
)
from installed.untraced import Untraced

__all__ = [
    "Autotools",
    "AutotoolsInTree",
    "AutotoolsPaths",
    "CMakeMakefiles",
    "CMakeMakefilesPaths",
    "CMakeNinja",
    "CMakeNinjaPaths",
    "CMakeNinjaPathsWithoutCustomCommands",
    "Contents",
    "Cross",
    "MakePaths",
    "Meson",
    "MesonPaths",
    "PlainMake",
    "Untraced",
]

if __name__ == "__main__":
    unittest.main()

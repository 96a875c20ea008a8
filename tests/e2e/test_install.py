"""Installs tdfc and uses it as other projects do. One process, so that all share the installs."""

import unittest

from installed.autotools import Autotools, AutotoolsInTree, PlainMake
from installed.cmake import CMakeMakefiles, CMakeNinja
from installed.contents import Contents
from installed.cross import Cross

__all__ = [
    "Autotools",
    "AutotoolsInTree",
    "CMakeMakefiles",
    "CMakeNinja",
    "Contents",
    "Cross",
    "PlainMake",
]

if __name__ == "__main__":
    unittest.main()

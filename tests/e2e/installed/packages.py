"""For .ci/packages, which unpacks Debian's packages into TDFC_PACKAGES_ROOT."""

import os
import re
from pathlib import Path

import support
import test_manual

ROOT = Path(os.environ["TDFC_PACKAGES_ROOT"])


class Packages(support.Case):
    shell = test_manual.ManualTest.shell
    can_probe = test_manual.ManualTest.can_probe
    test_the_examples_of_the_readme_and_the_manual = test_manual.ManualTest.test_sessions

    def setUp(self):
        super().setUp()
        (libraries,) = ROOT.glob("usr/lib/*-linux-*")
        self.settings = {
            "PATH": f"{ROOT}/usr/bin:/usr/bin:/bin",
            "LD_LIBRARY_PATH": str(libraries),
            "PKG_CONFIG_PATH": "",
            "PKG_CONFIG_LIBDIR": f"{libraries}/pkgconfig:{ROOT}/usr/share/pkgconfig",
            "PKG_CONFIG_SYSROOT_DIR": str(ROOT),
        }

    def test_tdfc_depends_on_each_library_that_it_names(self):
        (package,) = ROOT.parent.glob("tdfc_*.deb")
        depends = self.run_program("dpkg-deb", "--field", package, "Depends").stdout
        named = set(re.findall(rb"\blib[\w+]+\.so\.\d+", (ROOT / "usr/bin/tdfc").read_bytes()))
        demanglers = {b"libstdc++.so.6", b"libc++abi.so.1"}  # names stay mangled without them
        self.assertIn(b"libdw.so.1", named)
        for soname in named - demanglers:
            owners = self.run_program("dpkg-query", "--search", f"*/{soname.decode()}").stdout
            declared = {entry.split()[0] for entry in depends.split(",")}
            self.assertTrue(declared & set(re.findall(r"(?m)^[^:]+", owners)), owners)

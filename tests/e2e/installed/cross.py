"""Cross builds use this machine's tdfc, which also decodes what the target records."""

import support

from . import fixture


class Cross(fixture.InstalledCase):
    @support.needs("s390x-linux-gnu-gcc", "qemu-s390x", "autoreconf")
    def test_autotools_for_big_endian_s390x(self):
        target = fixture.runtime_for("s390x-linux-gnu")
        self.assertFalse((target / "bin").exists())
        # Without --build, configure would take a target that binfmt_misc can run for this machine.
        build = self.output(fixture.tarball_source() / "build-aux/config.guess").strip()
        options = ["--host=s390x-linux-gnu", f"--build={build}", "LDFLAGS=-static"]
        env = {"PKG_CONFIG_PATH": "", "PKG_CONFIG_LIBDIR": f"{target}/lib/pkgconfig"}
        self.output(fixture.autotools_example() / "configure", *options, env=env)
        self.output("make", "-j8", "check")
        self.assert_crash_decodes("shop.dat", "qemu-s390x", "./shop")

    @support.needs("i686-linux-gnu-gcc", "qemu-i386", "cmake")
    def test_cmake_for_32_bit_i686(self):
        self.output(
            "cmake",
            fixture.tarball_source() / "examples/cmake",
            "-DCMAKE_SYSTEM_NAME=Linux",
            "-DCMAKE_C_COMPILER=i686-linux-gnu-gcc",
            "-DCMAKE_EXE_LINKER_FLAGS=-static",
            f"-DCMAKE_PREFIX_PATH={fixture.runtime_for('i686-linux-gnu')}",
        )
        self.output("cmake", "--build", ".", "-j8")
        self.assert_crash_decodes("shop.dat", "qemu-i386", "./shop")

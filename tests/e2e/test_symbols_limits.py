"""Programs and debug files that would make libdw or the demangler wait, or fill the memory."""

import os
import resource
import shutil
import struct
import unittest

from support import SANITIZED, needs
from test_symbols import FULL, NAMES, NOTHING, SymbolCase, line_of

WITHOUT_SPLIT_FILE = [("work", "plugin.c", line_of("poke")), FULL[3]]

# A unit of DWARF 4 for all code. 2 is a block with a sibling; 3 a function with ranges.
UNIT = """
    .section .debug_abbrev
    .byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x06, 0, 0
    .byte 2, 0x0b, 1, 0x01, 0x13, 0, 0
    .byte 3, 0x2e, 0, 0x55, 0x17, 0, 0, 0
    .section .debug_ranges
    .rept 4000; .long 1, 2; .endr
    .long 0, 0
    .section .debug_info
    start: .long end - start - 4; .short 4; .long 0; .byte 4
    .byte 1; .long 2, 1 << 30
    {}
    .fill 200
    end:
    .section .note.GNU-stack
"""


def limit_memory():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))


@needs("gcc")
class LimitsTest(SymbolCase):
    def crash_with(self, *flags, **options):
        self.build(*flags, **options)
        self.crash()

    def add_section(self, path, name, contents):
        self.run_program("objcopy", f"--add-section={name}={self.write('bytes', contents)}", path)

    def inflate(self, path, name, form="zlib"):
        self.add_section(path, name, bytes(24 << 20))
        self.run_program("objcopy", f"--compress-debug-sections={form}", path)

    def test_a_section_that_unpacks_to_too_much(self):
        for form in "zlib", "zlib-gnu":
            with self.subTest(form):
                self.crash_with("-g")
                self.inflate("lib/p.so", ".debug_macinfo", form)
                self.expect(NOTHING, "--symbols=lib", note="p.so is not used: .* would unpack")

    def test_strings_without_an_end(self):
        self.crash_with("-g")
        self.run_program("objcopy", "--dump-section=.debug_str=strings", "lib/p.so")
        self.write("strings", (self.dir / "strings").read_bytes() + b"x")
        self.run_program("objcopy", "--update-section=.debug_str=strings", "lib/p.so")
        self.expect(NAMES)

    def test_many_headers_for_one_symbol_table(self):
        self.crash_with()
        image = bytearray((self.dir / "lib/p.so").read_bytes())
        if image[4] != 2:
            self.skipTest("the file is not of 64 bits")
        (start,), (count,) = struct.unpack_from("Q", image, 40), struct.unpack_from("H", image, 60)
        headers = [image[start + 64 * i :][:64] for i in range(count)]
        (table,) = [header for header in headers if struct.unpack_from("I", header, 4) == (2,)]
        struct.pack_into("QQ", table, 24, 0, 24 * 10_000)
        struct.pack_into("Q", image, 40, len(image))
        struct.pack_into("H", image, 60, count + 4000)
        self.write("lib/p.so", bytes(image + b"".join(headers) + table * 4000))
        self.expect(NOTHING, note="it was not found")

    def test_entries_whose_sibling_is_their_child(self):
        entries = ".rept 100; .byte 2; .long . + 4 - start; .endr"
        self.crash_with(self.write("unit.s", UNIT.format(entries)))
        self.expect(NAMES)

    def test_functions_that_share_a_long_list_of_ranges(self):
        entries = ".rept 4000; .byte 3; .long 0; .endr"
        self.crash_with(self.write("unit.s", UNIT.format(entries)))
        self.expect(NAMES, preexec_fn=limit_memory)

    def test_a_name_that_doubles_at_each_reference(self):
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        pairs = [f"S_IS{n}_S{n}_E" for n in digits]
        for name, shown in (
            ("_Z1f1AIiiE" + pairs[0], "f(A<int, int>, A<A<int, int>, A<int, int> >)"),
            ("_Z1f1AIiiE" + "".join(pairs), None),
        ):
            self.crash_with(f"-Dwork={name}")
            self.expect([(shown or name, None, None), NAMES[1]], preexec_fn=limit_memory)

    def split_file(self):
        self.crash_with("-g", "-gsplit-dwarf", f"-fdebug-prefix-map={self.dir}=..")
        self.expect(FULL)
        (path,) = self.dir.rglob("*.dwo")
        return path

    def test_a_fifo_for_split_dwarf_beside_the_target_of_a_link(self):
        name = self.split_file().relative_to(self.dir)
        self.move("lib/p.so", "other/place/p.so")
        (self.dir / "lib/p.so").symlink_to("../other/place/p.so")
        (self.dir / "other" / name).parent.mkdir(exist_ok=True)
        os.mkfifo(self.dir / "other" / name)
        self.expect(WITHOUT_SPLIT_FILE)

    def test_a_fifo_for_a_package_of_split_dwarf(self):
        self.split_file()
        os.mkfifo(self.dir / "lib/p.so.dwp")
        self.expect(WITHOUT_SPLIT_FILE)

    def test_split_dwarf_that_unpacks_to_too_much(self):
        self.inflate(self.split_file(), ".debug_macinfo.dwo")
        self.expect(WITHOUT_SPLIT_FILE)

    def test_split_dwarf_that_names_a_supplement(self):
        self.add_section(self.split_file(), ".gnu_debugaltlink", b"fifo\0" + bytes(20))
        self.expect(WITHOUT_SPLIT_FILE)

    @needs("dwz")
    def test_a_supplement_that_names_another(self):
        self.crash_with("-g")
        shutil.copy(self.dir / "lib/p.so", self.dir / "twin.so")
        self.run_program("dwz", "-m", self.dir / "common.debug", "lib/p.so", "twin.so")
        self.add_section("common.debug", ".gnu_debugaltlink", b"fifo\0" + bytes(20))
        self.expect(NAMES, note="gives no lines without .*common.debug")


if __name__ == "__main__":
    unittest.main()

"""Typed arguments in traces that other systems wrote."""

import struct
import unittest

from omr_trace import START_TICKS, Machine, Thread
from recording import RECORDING, messages
from support import Case

DEFINITIONS = """
    Executable=app
    Enum=State Values=idle,busy,gone:9
    Flags=Mode Values=read:1,write:2,sync:0x10
    TraceEvent=Trc_open NoEnv Args=state:State,mode:Mode,ok:bool Template="%d flags=0x%zx %d"
    TraceEvent=Trc_packet NoEnv Args=peer:ip,data:blob Template="%.*s sent %.*s"
    TraceEvent=Trc_failed NoEnv Args=error:errno,cause:signal Template="%d after %d"
"""
PROGRAM = """
    #include "ut_app.h"
    #include <errno.h>
    #include <signal.h>
    int main(void)
    {
        Trc_failed(ECONNRESET, SIGUSR1);
        Trc_failed(131, 16);
        return 0;
    }
"""
NUMBERING_OFFSET = 460
MIPS = 2


class MeaningTest(Case):
    def setUp(self):
        super().setUp()
        self.write("app.tdf", DEFINITIONS)

    def decode(self, machine, *records):
        thread = Thread(machine, 1, "main")
        for at, (number, arguments) in enumerate(records):
            thread.trace("app", number, START_TICKS + at, arguments)
        thread.flush()
        self.write("t.trc", machine.header() + b"".join(thread.output))
        return messages(self.tdfc_json("decode", "t.trc"))

    def test_an_annotated_file_names_what_omr_recorded(self):
        for machine in [Machine(order, pointer) for order in "<>" for pointer in (4, 8)]:
            packet = machine.pack("H4sH4s", 4, bytes([192, 0, 2, 1]), 4, b"A\0\xffB")
            self.assertEqual(
                self.decode(
                    machine,
                    (0, machine.pack("iPi", 9, 0x11, 1)),
                    (0, machine.pack("iPi", 3, 0x42, 0)),
                    (1, packet),
                    (2, machine.pack("ii", -2, 13)),
                ),
                [
                    "gone flags=read|sync true",
                    "3 flags=write|0x40 false",
                    "192.0.2.1 sent 4100ff42",
                    "-ENOENT after SIGPIPE",
                ],
            )

    def test_the_service_level_gives_the_numbering(self):
        for level, error, cause, expected in [
            ("Unknown version", 104, 10, "ECONNRESET after SIGUSR1"),
            ("JRE 1.8.0 Linux amd64-64", 58, 10, "58 after SIGUSR1"),
            ("JRE 11 Linux ppc64le-64", 58, 10, "EDEADLOCK after SIGUSR1"),
            ("JRE 1.8.0 AIX ppc64-64", 73, 30, "ECONNRESET after SIGUSR1"),
            ("JRE 11 Mac OS X amd64-64", 54, 10, "ECONNRESET after SIGBUS"),
            ("JRE 17 Windows 10 amd64-64", 108, 22, "ECONNRESET after SIGABRT"),
            ("JRE 1.8.0 z/OS s390x-64", 1121, 3, "ECONNRESET after SIGABRT"),
            ("JRE 1.8.0 OS/400 ppc64-64", 2, 9, "2 after 9"),
        ]:
            machine = Machine(service_level=level)
            record = (2, machine.pack("ii", error, cause))
            self.assertEqual(self.decode(machine, record), [expected])

    def test_a_native_header_gives_the_numbering(self):
        self.tdfc("compile", "app.tdf")
        self.build_native("-D_GNU_SOURCE", self.write("main.c", PROGRAM), "ut_app.c")
        self.run_program("./program", env=RECORDING)
        own = messages(self.tdfc_json("decode", "t.trace"))
        self.assertEqual(own[0], "ECONNRESET after SIGUSR1")

        trace = bytearray((self.dir / "t.trace").read_bytes())
        for numbering, expected in [(MIPS, "ECONNRESET after SIGUSR1"), (256, "131 after 16")]:
            struct.pack_into("=I", trace, NUMBERING_OFFSET, numbering)
            self.write("other.trace", bytes(trace))
            self.assertEqual(messages(self.tdfc_json("decode", "other.trace"))[1], expected)


if __name__ == "__main__":
    unittest.main()

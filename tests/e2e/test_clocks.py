"""Wall time when the clocks are upset. tests/programs/clocks.c sets the scenes."""

import unittest

from recording import PROGRAMS, RecordingCase, nanoseconds, tracepoints
from support import BUILD_FLAGS, CC, RUNTIME_BUILD, SOURCE, Case, host_defines


class ClockTest(RecordingCase):
    source = "clocks.c"

    def check_times(self, *scene):
        self.probe(*scene, TDF_TRACE=None, TDF_TRACE_CLOCK="monotonic")
        records = tracepoints(self.decode())
        threads = [record["thread"] for record in records]
        self.assertEqual((len(set(threads)), threads), (2, threads[:2] * 30))
        for record in records:
            self.assertAlmostEqual(nanoseconds(record), record["args"]["ns"], delta=1000)

    def test_the_wall_clock_is_set_forwards(self):
        self.check_times("stepped", 86400)

    def test_the_wall_clock_is_set_back(self):
        for seconds in (-1, -86400):
            self.check_times("stepped", seconds)

    def test_the_ticks_start_again(self):
        for seconds in (1, 1000):
            self.check_times("restarted", seconds)

    def test_the_machine_sleeps(self):
        self.probe("suspended", TDF_TRACE=None)
        records = tracepoints(self.decode())
        self.assertEqual(len(records), 120)
        for record, following in zip(records[::2], records[1::2]):
            self.assertGreater(nanoseconds(record), record["args"]["ns"] - 10**6)
            self.assertLess(nanoseconds(record), following["args"]["ns"] + 10**6)


class ClockSourceTest(Case):
    def test_the_counter_is_used_only_where_the_kernel_uses_it(self):
        flags = [*BUILD_FLAGS, "-include", RUNTIME_BUILD / "config.h", f"-I{SOURCE}/src"]
        sources = [PROGRAMS / "clock_source.c", SOURCE / "src/runtime/clock.c"]
        self.run_program(*CC, *flags, *sources, "-o", "program")
        counters = {"__x86_64__": "tsc", "__i386__": "tsc", "__aarch64__": "arch_sys_counter"}
        counter = [name for macro, name in counters.items() if host_defines(macro)]
        for current, available in [
            ("tsc\n", "tsc hpet \n"),
            ("arch_sys_counter\n", "arch_sys_counter \n"),
            ("hpet\n", "tsc hpet \n"),
            ("kvm-clock\n", "kvm-clock acpi_pm \n"),
            ("", ""),
        ]:
            trusted = current.strip() in counter
            said = self.run_program("./program", current, available).stdout
            self.assertEqual(said, "counter\n" if trusted else "monotonic\n", current)


if __name__ == "__main__":
    unittest.main()

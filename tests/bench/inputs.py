"""Makes the inputs of the benchmarks."""

import random
import struct
from pathlib import Path

from core_file import Heap, elf_core
from omr_trace import START_TICKS, Machine, Thread

WORK = """Executable=work
TraceEntry=Trc_Work_load_Entry Template="load entry, loader=%p name=%.*s flags=%d"
TraceExit=Trc_Work_load_Exit Template="load exit, result=%p"
TraceEvent=Trc_Work_allocate Template="allocated %zu bytes at %p for %s"
TraceEvent=Trc_Work_count Template="slot %d holds %u"
TraceEvent=Trc_Work_idle Template="nothing to do"
TraceEvent=Trc_Work_ratio Template="the heap is %f full"
"""
ENTRY, EXIT, DEEPEST = 0, 1, 8


def write_definitions(
    path: Path, module: str, count: int, start: int = 0, key: str = "Level"
) -> None:
    lines = (
        f"TraceEvent=Trc_{module}_step{n} Overhead=1 {key}={n % 5 + 1} Group=part{n % 7} "
        f'Template="step {n} of the work: item=%d buffer=%p name=%s"\n'
        for n in range(start, count)
    )
    path.write_text(f"Executable={module}\n{''.join(lines)}")


def fill(threads: list[Thread], records: int, burst: int) -> None:
    """The threads take turns in bursts, with the mix of arguments that OMR's own tracepoints have."""
    chance = random.Random(1)
    pack = threads[0].machine.pack
    depths = [0] * len(threads)
    for n in range(records):
        turn = n // burst % len(threads)
        thread = threads[turn]
        address = 0x7F0000000000 + 8 * chance.randrange(1 << 30)
        number = chance.choices(range(6), weights=(25, 25, 20, 15, 12, 3))[0]
        if number in (ENTRY, EXIT):
            number = {0: ENTRY, DEEPEST: EXIT}.get(depths[turn], number)
            depths[turn] += 1 if number == ENTRY else -1
        arguments = (
            pack("PH", address, 16) + b"java/lang/String" + pack("i", n % 64),
            pack("P", address),
            pack("PP", n % 4096, address) + b"hashtable.c:120\0",
            pack("iI", n % 1000, n),
            b"",
            pack("d", chance.random()),
        )[number]
        thread.trace("work", number, START_TICKS + 1000 * n, arguments)
    for thread in threads:
        thread.flush()


def write_omr_trace(path: Path, megabytes: int) -> int:
    """Repeats 10 MB of records, each time one timer wrap later. Returns the count of records."""
    Path("work.tdf").write_text(WORK)
    machine, records = Machine(buffer_size=8192), 283_000
    buffers: list[bytes] = []
    fill([Thread(machine, 0x1000 * t, f"worker {t}", buffers) for t in range(1, 9)], records, 50)
    with path.open("wb") as file:
        file.write(machine.header())
        for lap in range(megabytes // 10):
            for buffer in buffers:
                last, started, written, ms = struct.unpack_from("<4Q", buffer)
                ticks = (time + (lap << 32) for time in (last, started, written))
                file.write(struct.pack("<4Q", *ticks, ms + (lap << 32) // 10**6) + buffer[32:])
    return records * (megabytes // 10)


def write_omr_threads(path: Path, threads: int, records: int) -> None:
    """Each thread writes so many records, and ends before the next starts."""
    machine = Machine(buffer_size=2048)
    buffers: list[bytes] = []
    writers = [Thread(machine, t + 1, f"t{t}", buffers) for t in range(threads)]
    fill(writers, threads * records, records)
    path.write_bytes(machine.header() + b"".join(buffers))


def write_core(path: Path, megabytes: int, is_listed: bool) -> None:
    """OpenJ9's 1,000 buffers beside a heap of noise. Without their list, all must be searched."""
    machine = Machine(buffer_size=8192)
    buffers: list[bytes] = []
    fill([Thread(machine, t + 1, f"t{t}", buffers, True) for t in range(1000)], 10_000, 10)
    heap = Heap(machine)
    if is_listed:
        heap.add_openj9(buffers)
    else:
        heap.add_openj9_buffers(buffers)
    noise = random.Random(1).randbytes(10**6) * megabytes
    path.write_bytes(elf_core(machine, [(1 << 40, noise), (heap.address, bytes(heap.memory))]))


def write_scaling_inputs(directory: Path, size: int) -> None:
    directory.mkdir()
    write_definitions(directory / "m.tdf", "m", size)
    write_definitions(directory / "old.tdf", "m", size, start=1)
    write_definitions(directory / "bad.tdf", "m", size, key="Levle")
    calls = (f"void f{n}(void) {{ Trc_m_step{n}(thr, 1, p, s); }}\n" for n in range(size))
    (directory / "m.c").write_text("".join(calls))
    events = (f'<Event name="E{n}"><Field type="int" name="item"/></Event>\n' for n in range(size))
    (directory / "vm.xml").write_text(f"<Metadata>{''.join(events)}</Metadata>")

    (directory / "work.tdf").write_text(WORK)
    machine = Machine(buffer_size=2048)
    buffers: list[bytes] = []
    fill([Thread(machine, t + 1, f"t{t}", buffers) for t in range(size // 3)], 16 * size, 1)
    (directory / "threads.trc").write_bytes(machine.header() + b"".join(buffers))

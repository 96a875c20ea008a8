"""Writes traces in the format of OMR's engine, for tests and benchmarks of the decoder."""

import struct
from dataclasses import dataclass, field
from typing import Optional

START_TICKS = 5_000_000_000
START_MS = 1_700_000_000_000  # 2023-11-14T22:13:20Z
FIRST_ID = 257


@dataclass
class Machine:
    order: str = "<"
    pointer_size: int = 8
    buffer_size: int = 1000
    ticks_per_ms: int = 1_000_000
    service_level: str = "test build"

    def pack(self, layout: str, *values: object) -> bytes:
        """As struct.pack, with P for a pointer."""
        return struct.pack(self.order + layout.replace("P", "IQ"[self.pointer_size // 8]), *values)

    def section(self, tag: bytes, body: bytes) -> bytes:
        return tag + self.pack("iii", 16 + len(body), 5, 0) + body

    def header(self, external: bool = True, generations: int = 0, clock: int = 7) -> bytes:
        timing = self.pack("QQiii", START_TICKS, START_MS, external, generations, self.pointer_size)
        cpu = self.pack("iiII", 6, self.order == ">", 8 * self.pointer_size, 2)
        kinds = self.section(b"PIN\0", self.pack("iiii", 12, clock, 0, 0))
        sections = [
            self.section(b"UTTS", timing),
            self.section(b"UTSS", self.service_level.encode() + b"\0\0"),
            self.section(b"UTSO", b"-Xdemo\n\0"),
            self.section(b"UTTA", b"maximal=all\0"),
            self.section(b"UTPR", self.section(b"PINF", cpu + kinds)),
        ]
        offsets = [44 + sum(map(len, sections[:i])) for i in range(len(sections))]
        fixed = self.pack("iI5i", self.buffer_size, 0x12345678, *offsets)
        return self.section(b"UTTH", fixed + b"".join(sections))

    def record(self, module: str, number: int, ticks: int, arguments: bytes) -> bytes:
        name = module.encode()
        identity = number + (0 if module == "INTERNALTRACECOMPONENT" else FIRST_ID)
        body = identity.to_bytes(3, "big") + self.pack("Ii", ticks % 2**32, len(name)) + name
        length = len(body) + len(arguments) + 1
        trailer = bytes([0, 0, length >> 8, 4]) if length > 255 else b""
        return body + arguments + bytes([length % 256]) + trailer


@dataclass
class Thread:
    """Fills buffers as the engine does. Finished ones go to `output`, which threads may share."""

    machine: Machine
    identity: int
    name: str
    output: list[bytes] = field(default_factory=list)
    is_ring: bool = False
    handle: int = 0  # its omrthread_t

    def __post_init__(self) -> None:
        self.first = 64 + len(self.name.encode()) + 1
        self.last = self.started = START_TICKS
        self.start_buffer(fresh=True)

    def start_buffer(self, fresh: bool) -> None:
        self.bytes = bytearray(b"\xcd" * self.machine.buffer_size)
        self.next: Optional[int] = self.first if fresh else None
        self.cursor = self.first + fresh
        self.bytes[self.first] = 0
        self.started = self.last

    def flush(self) -> None:
        now_ms = START_MS + (self.last - START_TICKS) // self.machine.ticks_per_ms
        times = self.machine.pack("4Q", self.last, self.started, self.last, now_ms)
        newest = -1 if self.next is None else self.next
        places = self.machine.pack("3Qii", self.identity, self.handle, 0, self.first, newest)
        self.bytes[: self.first] = times + places + self.name.encode() + b"\0"
        self.output.append(bytes(self.bytes))

    def put(self, item: bytes) -> None:
        while item:
            if self.cursor == len(self.bytes) and self.is_ring:
                self.cursor = self.first
            elif self.cursor == len(self.bytes):
                self.flush()
                self.start_buffer(fresh=False)
            part = item[: len(self.bytes) - self.cursor]
            self.bytes[self.cursor : self.cursor + len(part)] = part
            self.cursor += len(part)
            item = item[len(part) :]
        self.next = self.cursor - 1

    def trace(self, module: str, number: int, ticks: int, arguments: bytes = b"") -> None:
        high, self.last = self.last >> 32, ticks
        if high != ticks >> 32:
            self.put(b"\0\0\0" + self.machine.pack("I", high) + b"\x08")
        self.put(self.machine.record(module, number, ticks, arguments))

    def lose_buffers(self, count: int) -> None:
        self.flush()
        self.start_buffer(fresh=True)
        self.put(b"\0\1\0" + self.machine.pack("I", count) + b"\x08")

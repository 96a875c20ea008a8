"""Writes ELF cores, and lays out in them what the trace engines of OpenJ9 and OMR keep in memory."""

from dataclasses import dataclass, field
from typing import Optional, Sequence

from omr_trace import START_MS, START_TICKS, Machine

PAGE = 4096
PT_LOAD, PT_NOTE, PN_XNUM = 1, 4, 0xFFFF
ACTIVE = 0x80000000

# By pointer size, as offsetof gives them for the engines' structs, from their start ticks on.
OPENJ9_STATE = {
    8: dict(
        options=120, service=128, buffers=208, config=304, header=312, components=320, in_core=368
    ),
    4: dict(
        options=112, service=116, buffers=156, config=208, header=212, components=216, in_core=244
    ),
}
OMR_STATE = {
    8: dict(options=64, service=72, config=112, header=120, components=128, in_core=168),
    4: dict(options=52, service=56, config=76, header=80, components=84, in_core=104),
}
OPENJ9_BUFFER_PREFIX = {8: 104, 4: 68}


def note(machine: Machine, kind: int, body: bytes, name: bytes = b"CORE\0") -> bytes:
    padded = [part + bytes(-len(part) % 4) for part in (name, body)]
    return machine.pack("III", len(name), len(body), kind) + b"".join(padded)


def process_notes(machine: Machine, pid: int, signal: int) -> bytes:
    status = bytes(12) + machine.pack("H", signal) + bytes(130)
    info = bytes({8: 24, 4: 12}[machine.pointer_size]) + machine.pack("I", pid) + bytes(108)
    return note(machine, 1, status) + note(machine, 3, info)


def elf_core(machine: Machine, segments: Sequence[tuple[int, bytes]], notes: bytes = b"") -> bytes:
    """Each segment is an address and its bytes."""
    is_wide = machine.pointer_size == 8
    header_size, entry_size = (64, 56) if is_wide else (52, 32)
    parts = [(PT_NOTE, 0, notes)] + [(PT_LOAD, address, data) for address, data in segments]
    identity = b"\x7fELF" + bytes([1 + is_wide, 1 + (machine.order == ">"), 1]) + bytes(9)
    sizes = (header_size, entry_size, min(len(parts), PN_XNUM), 0, 0, 0)
    pieces = [identity + machine.pack("HHIPPPI6H", 4, 0, 1, 0, header_size, 0, 0, *sizes)]
    offset = header_size + entry_size * len(parts)
    for kind, address, data in parts:
        place = machine.pack("5P", offset, address, 0, len(data), len(data))
        access = machine.pack("I", 6)
        middle = access + place if is_wide else place + access
        pieces.append(machine.pack("I", kind) + middle + machine.pack("P", 1))
        offset += len(data)
    return b"".join(pieces + [data for _, _, data in parts])


@dataclass
class Heap:
    machine: Machine
    address: int = 0x10000000
    memory: bytearray = field(default_factory=bytearray)

    def add(self, block: bytes) -> int:
        """Returns its address."""
        self.memory += b"\xab" * (8 + -len(self.memory) % 8) + block
        return self.address + len(self.memory) - len(block)

    def put(self, address: int, data: bytes) -> None:
        self.memory[address - self.address : address - self.address + len(data)] = data

    def core(self) -> bytes:
        """A page to a segment, the last first, so that no address is its offset."""
        starts = reversed(range(0, len(self.memory), PAGE))
        pages = [(self.address + at, bytes(self.memory[at : at + PAGE])) for at in starts]
        return elf_core(self.machine, pages)

    def state(
        self, layout: dict[str, int], header: Optional[bytes], external: bool, count: int
    ) -> bytearray:
        machine = self.machine
        config = 0
        for option in (b"maximal=all", b"buffers=1k"):
            config = self.add(machine.section(b"UTCF", machine.pack("P", config) + option + b"\0"))
        pointers = {
            "options": self.add(b"-Xone\n-Xtwo\n\0"),
            "service": self.add(b"in memory\0"),
            "config": config,
            "header": self.add(header) if header else 0,
            "components": self.add(machine.section(b"UTCL", bytes(16))),
        }
        state = bytearray(machine.pack("QQ", START_TICKS, START_MS).ljust(500, b"\0"))
        for name, address in pointers.items():
            state[layout[name] : layout[name] + machine.pointer_size] = machine.pack("P", address)
        state[layout["in_core"] : layout["in_core"] + 8] = machine.pack("II", not external, count)
        return state

    def add_openj9_buffers(self, buffers: Sequence[bytes]) -> list[int]:
        """Each is linked to the one before it."""
        machine = self.machine
        addresses = [0]
        for buffer in buffers:
            members = machine.pack("3PI", 0, 0, addresses[-1], ACTIVE)
            members = members.ljust(OPENJ9_BUFFER_PREFIX[machine.pointer_size] - 16, b"\0")
            addresses.append(self.add(machine.section(b"UTTB", members + buffer)))
        return addresses[1:]

    def add_openj9(
        self, buffers: Sequence[bytes], header: Optional[bytes] = None, external: bool = False
    ) -> list[int]:
        """Returns the addresses of the buffers' tags."""
        machine = self.machine
        layout = OPENJ9_STATE[machine.pointer_size]
        addresses = self.add_openj9_buffers(buffers)
        state = self.state(layout, header, external, len(buffers))
        state[20:24] = machine.pack("I", machine.buffer_size)
        first = machine.pack("P", addresses[-1] if addresses else 0)
        state[layout["buffers"] : layout["buffers"] + len(first)] = first
        self.add(machine.section(b"UTGD", machine.pack("PP", 1, 1) + state))
        return addresses

    def add_omr(self, buffers: Sequence[bytes], header: Optional[bytes] = None) -> None:
        machine = self.machine
        for buffer in buffers:
            self.add(machine.pack("PIIP", 0, ACTIVE, 0, 0) + buffer)
        state = self.state(OMR_STATE[machine.pointer_size], header, False, len(buffers))
        state[16:20] = machine.pack("I", machine.buffer_size)
        self.add(bytes(state))

"""Takes binary catalogs apart and puts them together, as docs/formats.md specifies them."""

import struct
from dataclasses import dataclass, field

MAGIC = b"\x89TDF\r\n\x1a\n"
# For each section: its words in version 1, those that are strings, and those that start lists.
LAYOUT = {
    "MODS": (8, (2, 3), {4: "NAMS", 6: "TPTS"}),
    "TPTS": (17, range(6, 11), {11: "NAMS", 13: "FLDS"}),
    "FLDS": (12, range(5, 10), {10: "CNST"}),
    "CNST": (4, (1,), {}),
    "NAMS": (2, (1,), {}),
}
FLAGS, KIND, TEMPLATE, FINGERPRINT = 1, 3, 7, 15
TYPE, UNIT, LABEL = 2, 3, 6


def xxh64(data: bytes) -> int:
    """With seed 0, of at least 32 bytes."""
    p1, p2, p3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
    p4, p5, mask = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5, 2**64 - 1

    def rotate(value: int, bits: int) -> int:
        value &= mask
        return (value << bits | value >> 64 - bits) & mask

    def mix(lane: int, value: int) -> int:
        return rotate(lane + value * p2, 31) * p1 & mask

    lanes, at = [p1 + p2, p2, 0, -p1], len(data) // 32 * 32
    for stripe in struct.iter_unpack("<4Q", data[:at]):
        lanes = [mix(lane, value) for lane, value in zip(lanes, stripe)]
    state = sum(rotate(lane, bits) for lane, bits in zip(lanes, (1, 7, 12, 18)))
    for lane in lanes:
        state = (state ^ mix(0, lane)) * p1 + p4
    state += len(data)
    while at < len(data):
        size = next(size for size in (8, 4, 1) if at + size <= len(data))
        value = int.from_bytes(data[at : at + size], "little")
        if size == 8:
            state = rotate(state ^ mix(0, value), 27) * p1 + p4
        elif size == 4:
            state = rotate(state ^ value * p1, 23) * p2 + p3
        else:
            state = rotate(state ^ value * p5, 11) * p1
        at += size
    state &= mask
    state = (state ^ state >> 33) * p2 & mask
    state = (state ^ state >> 29) * p3 & mask
    return state ^ state >> 32


@dataclass
class Entry:
    """Without its size and its distances, so that entries compare equal wherever they lie."""

    tag: str
    words: list[int]
    trailing: bytes
    strings: dict[int, bytes] = field(default_factory=dict)
    lists: dict[str, list["Entry"]] = field(default_factory=dict)

    def walk(self) -> list["Entry"]:
        return [self, *(e for items in self.lists.values() for item in items for e in item.walk())]


def read_entries(data: bytes, tag: str, at: int, count: int) -> list[Entry]:
    length, strings, lists = LAYOUT[tag]
    entries = []
    for _ in range(count):
        words = list(struct.unpack_from(f"<{length}I", data, at))
        size, words[0] = words[0], 0
        entry = Entry(tag, words, data[at + 4 * length : at + size].rstrip(b"\0"))
        for word in strings:
            if words[word]:
                entry.strings[word] = data[at + words[word] : data.index(0, at + words[word])]
            words[word] = 0
        for word, inner in lists.items():
            entry.lists[inner] = read_entries(data, inner, at + words[word], words[word + 1])
            words[word : word + 2] = 0, 0
        entries.append(entry)
        at += size
    return entries


class Catalog:
    def __init__(self, data: bytes) -> None:
        self.version, self.oldest_reader, _, count = struct.unpack_from("<4I", data, 16)
        self.added: list[tuple[str, int, bytes]] = []  # tag, entry size, contents
        for raw, at, entries, size in struct.iter_unpack("<4s3I", data[32 : 32 + 16 * count]):
            tag = raw.decode()
            if tag == "MODS":
                self.modules = read_entries(data, tag, at, entries)
            elif tag not in (*LAYOUT, "STRS"):
                self.added.append((tag, size, data[at : at + entries * size]))

    def entries(self) -> list[Entry]:
        """Each before those in its lists."""
        return [entry for module in self.modules for entry in module.walk()]

    def named(self, name: str) -> Entry:
        [entry] = [e for e in self.entries() if e.strings[LAYOUT[e.tag][1][0]] == name.encode()]
        return entry

    def encode(self) -> bytes:
        """Added sections go first, where tdfc would not put them."""
        data = bytearray(32 + 16 * (len(self.added) + len(LAYOUT) + 1))
        directory = []
        for tag, size, contents in self.added:
            directory.append((tag, len(data), len(contents) // size, size))
            data += contents
        places, sizes = {}, {}
        for tag, (length, _, _) in LAYOUT.items():
            entries = [entry for entry in self.entries() if entry.tag == tag]
            sizes[tag] = 4 * length + max((len(entry.trailing) for entry in entries), default=0)
            directory.append((tag, len(data), len(entries), sizes[tag]))
            for entry in entries:
                places[id(entry)] = len(data)
                data += bytes(sizes[tag])
        first_string = len(data)
        for entry in self.entries():
            at, words = places[id(entry)], [sizes[entry.tag], *entry.words[1:]]
            for word, text in entry.strings.items():
                words[word] = len(data) - at
                data += text + b"\0"
            for word, inner in LAYOUT[entry.tag][2].items():
                if items := entry.lists[inner]:
                    words[word : word + 2] = places[id(items[0])] - at, len(items)
            packed = struct.pack(f"<{len(words)}I", *words) + entry.trailing
            data[at : at + len(packed)] = packed
        directory.append(("STRS", first_string, len(data) - first_string, 1))
        for row, (tag, *numbers) in enumerate(directory):
            struct.pack_into("<4s3I", data, 32 + 16 * row, tag.encode(), *numbers)
        struct.pack_into(
            "<4I", data, 16, self.version, self.oldest_reader, len(data), len(directory)
        )
        return MAGIC + struct.pack("<Q", xxh64(bytes(data[16:]))) + bytes(data[16:])

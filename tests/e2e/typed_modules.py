"""Random typed modules: their definitions, a program that records them, and what that must show.

Each expectation is computed here, from the value that the program passes, and never by tdfc.
"""

import errno
import ipaddress
import signal
from dataclasses import dataclass, field
from random import Random
from typing import Any, Callable, Optional

# For each length modifier: its bits, and its signed and unsigned C types.
WIDTHS = {
    "hh": (8, "signed char", "unsigned char"),
    "h": (16, "short", "unsigned short"),
    "": (32, "int", "unsigned"),
    "l": (64, "long", "unsigned long"),
    "ll": (64, "long long", "unsigned long long"),
    "z": (64, "ptrdiff_t", "size_t"),
    "j": (64, "intmax_t", "uintmax_t"),
    "t": (64, "ptrdiff_t", "size_t"),
}
BASES = {"d": "d", "i": "d", "u": "d", "x": "x", "X": "X", "o": "o", "b": "b"}
# Where a number has two names, the C library's is the one to expect.
ERRNOS = {**errno.errorcode, errno.EAGAIN: "EAGAIN", errno.EDEADLK: "EDEADLK"}
ERRNOS[errno.EOPNOTSUPP] = "EOPNOTSUPP"
SIGNALS = {int(number): number.name for number in signal.Signals if number < 32}
SIGNALS[signal.SIGPOLL] = "SIGPOLL"
# As a .tdf spells it, and as the outputs do. JFR gives a time as so many nanoseconds.
UNITS = {"bytes": None, "hertz": None, "millis": 10**6, "micros": 10**3, "nanos": 1}


@dataclass
class Value:
    c: str  # what the call passes
    text: str  # in the message
    json: Any
    jfr: Any


@dataclass
class Argument:
    specifier: str
    draw: Callable[[], Value]
    words: list[str] = field(default_factory=list)  # after its name in Args=
    meaning: Optional[str] = None
    unit: Optional[str] = None
    constants: dict[str, int] = field(default_factory=dict)
    name: str = ""
    type_name: Optional[str] = None

    def listed(self) -> dict[str, Any]:
        """What `tdfc list` says of it, beyond how it is stored."""
        facts: dict[str, Any] = {word: word in self.words for word in ("key", "secret")}
        facts.update(name=self.name, meaning=self.meaning, type_name=self.type_name)
        facts.update(constants=self.constants, unit=self.unit)
        return {key: value for key, value in facts.items() if value}


@dataclass
class Tracepoint:
    name: str
    kind: str
    level: int
    arguments: list[Argument]


@dataclass
class Record:
    tracepoint: Tracepoint
    values: list[Value]

    def message(self) -> str:
        return "got" + "".join(f" <{value.text}>" for value in self.values)

    def by_name(self, form: str) -> dict[str, Any]:
        pairs = zip(self.tracepoint.arguments, self.values)
        return {argument.name: getattr(value, form) for argument, value in pairs}

    def units(self) -> Optional[dict[str, str]]:
        return {a.name: a.unit for a in self.tracepoint.arguments if a.unit} or None


def as_long(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


class Integer:
    """An integer specifier."""

    def __init__(self, random: Random, conversions: str = "diuxXob") -> None:
        self.random = random
        length, self.conversion = random.choice(list(WIDTHS)), random.choice(conversions)
        self.specifier = f"%{length}{self.conversion}"
        self.bits, signed_type, unsigned_type = WIDTHS[length]
        self.is_signed = self.conversion in "di"
        self.c_type = signed_type if self.is_signed else unsigned_type
        self.least = -(2 ** (self.bits - 1)) if self.is_signed else 0
        self.most = self.least + 2**self.bits - 1

    def pick(self) -> int:
        small = self.random.randint(max(self.least, -9), 9)
        anywhere = self.random.randint(self.least, self.most)
        return self.random.choice([self.least, self.most, small, anywhere])

    def c(self, number: int) -> str:
        return f"({self.c_type}){number % 2**64}ULL"

    def plain(self, number: int) -> Value:
        text = format(number, BASES[self.conversion])
        return Value(self.c(number), text, number, as_long(number))

    def named(self, number: int, name: Optional[str]) -> Value:
        if name is None:
            printed = self.plain(number).text
            return Value(self.c(number), printed, number, str(number))
        return Value(self.c(number), name, name, name)


def of_bytes(data: bytes, shown: str) -> Value:
    literal = "".join(f"\\x{byte:02x}" for byte in data)
    return Value(f'{len(data)}, "{literal}"', shown, shown, shown)


def ip_text(packed: bytes) -> str:
    """Unlike Python, inet_ntop keeps the dots of an IPv4 address inside one of IPv6."""
    if packed[:12] == bytes(10) + b"\xff\xff":
        return f"::ffff:{ipaddress.ip_address(packed[12:])}"
    if packed[:12] == bytes(12) and any(packed[12:14]):
        return f"::{ipaddress.ip_address(packed[12:])}"
    return str(ipaddress.ip_address(packed))


class Module:
    def __init__(self, name: str, random: Random, size: int, calls: int) -> None:
        self.name, self.random = name, random
        self.lines = [f"Executable={name}"]
        self.default_level = 0
        self.tracepoints = [self.add_tracepoint(number) for number in range(size)]
        self.records = [
            Record(tracepoint, [argument.draw() for argument in tracepoint.arguments])
            for tracepoint in random.sample(self.tracepoints * calls, size * calls)
        ]

    def add_tracepoint(self, number: int) -> Tracepoint:
        random = self.random
        if number == 0 or random.random() < 0.2:
            self.default_level = random.randint(1, 9)
            self.lines.append(f"Defaults NoEnv Level={self.default_level}")
        makers = [self.plain, self.enum, self.flags, self.errno, self.signal, self.boolean]
        makers += [self.blob, self.ip, self.with_unit, self.string]
        arguments = [random.choice(makers)() for _ in range(random.randint(0, 6))]
        for index, argument in enumerate(arguments):
            argument.name = f"a{index}"
            argument.words += ["secret"] * (random.random() < 0.2)
        if arguments and random.random() < 0.4:
            random.choice(arguments).words.append("key")
        for argument in arguments:
            random.shuffle(argument.words)

        kind = random.choice(["event", "exception", "span"])
        own_level = random.choice([None, random.randint(1, 9)])
        name = f"Trc_{self.name}_t{number}"
        line = f"Trace{kind.title()}={name}" + (f" Level={own_level}" if own_level else "")
        if arguments:
            line += " Args=" + ",".join(":".join([a.name, *a.words]) for a in arguments)
        template = "got" + "".join(f" <{argument.specifier}>" for argument in arguments)
        self.lines.append(f'{line} Template="{template}"')
        return Tracepoint(name, kind, own_level or self.default_level, arguments)

    def plain(self) -> Argument:
        integer = Integer(self.random)
        return Argument(integer.specifier, lambda: integer.plain(integer.pick()))

    def string(self) -> Argument:
        def draw() -> Value:
            text = "".join(self.random.choices("ab |é", k=self.random.randint(0, 9)))
            return Value(f'"{text}"', text, text, text)

        return Argument("%s", draw)

    def with_unit(self) -> Argument:
        integer, unit = Integer(self.random), self.random.choice(list(UNITS))

        def draw() -> Value:
            number = self.random.randint(0, min(integer.most, 10**12))
            value = integer.plain(number)
            value.jfr = number * (UNITS[unit] or 1)
            return value

        return Argument(integer.specifier, draw, [unit], unit=unit)

    def declare(self, keyword: str, values: list[str]) -> str:
        name = f"{keyword}{len(self.lines)}"
        self.lines.append(f"{keyword}={name} Values={','.join(values)}")
        return name

    def enum(self) -> Argument:
        integer = Integer(self.random)
        most = min(integer.most, 2**63 - 1)
        names: dict[int, str] = {}
        values, following = [], 0
        for index in range(self.random.randint(1, 6)):
            number = min(self.random.choice([following, integer.pick()]), most)
            if number not in names:
                names[number] = f"c{index}"
                values.append(f"c{index}" if number == following else f"c{index}:{number}")
                following = number + 1

        def draw() -> Value:
            number = self.random.choice([*names, integer.pick(), integer.pick()])
            return integer.named(number, names.get(number))

        constants = {name: number for number, name in names.items()}
        name = self.declare("Enum", values)
        return Argument(integer.specifier, draw, [name], "enum", None, constants, type_name=name)

    def flags(self) -> Argument:
        integer = Integer(self.random)
        bits = sorted(self.random.sample(range(integer.bits), self.random.randint(1, 5)))
        constants = {f"f{bit}": 1 << bit for bit in bits}
        known = sum(constants.values())

        def draw() -> Value:
            pattern = self.random.getrandbits(integer.bits)
            pattern &= self.random.choice([known, known, known | 0x55, ~known, -1])
            parts = [name for name, bit in constants.items() if pattern & bit]
            parts += [hex(pattern & ~known)] * (pattern & ~known != 0)
            value = integer.named(pattern, "|".join(parts) or "0")
            if not pattern & known:
                is_negative = pattern > integer.most
                value.text = integer.plain(pattern - is_negative * 2**integer.bits).text
            return value

        name = self.declare("Flags", [f"{name}:{bit:#x}" for name, bit in constants.items()])
        return Argument(integer.specifier, draw, [name], "flags", None, constants, type_name=name)

    def numbered(self, word: str, names: dict[int, str], nameless: list[int]) -> Argument:
        integer = Integer(self.random)
        named = [number for number in names if integer.least <= number <= integer.most]
        others = [number for number in nameless if integer.least <= number <= integer.most]

        def draw() -> Value:
            number = self.random.choice(self.random.choice([named, named, others]))
            return integer.named(number, names.get(number))

        return Argument(integer.specifier, draw, [word], word)

    def errno(self) -> Argument:
        negated = {-number: f"-{name}" for number, name in ERRNOS.items()}
        return self.numbered("errno", {**ERRNOS, **negated}, [0, 250, -250, 30000])

    def signal(self) -> Argument:
        return self.numbered("signal", SIGNALS, [0, 100, 30000])

    def boolean(self) -> Argument:
        integer = Integer(self.random)

        def draw() -> Value:
            number = self.random.choice([0, 1, integer.pick()])
            return Value(integer.c(number), str(bool(number)).lower(), bool(number), bool(number))

        return Argument(integer.specifier, draw, ["bool"], "bool")

    def blob(self) -> Argument:
        def draw() -> Value:
            size = self.random.choice([0, 1, 4, 16, self.random.randint(2, 200)])
            data = bytes(self.random.choice([0, self.random.getrandbits(8)]) for _ in range(size))
            return of_bytes(data, data.hex())

        return Argument("%.*s", draw, ["blob"], "blob")

    def ip(self) -> Argument:
        def draw() -> Value:
            four = self.random.choice([bytes(4), self.random.randbytes(4)])
            groups = [self.random.choice([bytes(2), self.random.randbytes(2)]) for _ in range(8)]
            sixteen = b"".join(groups)
            packed = self.random.choice([four, sixteen, sixteen, bytes(10) + b"\xff\xff" + four])
            return of_bytes(packed, ip_text(packed))

        return Argument("%.*s", draw, ["ip"], "ip")

    def definitions(self) -> str:
        return "\n".join(self.lines) + "\n"

    def statements(self) -> list[str]:
        statements = []
        for record in self.records:
            name, passed = record.tracepoint.name, [value.c for value in record.values]
            if record.tracepoint.kind == "span":
                call = f"{name}({', '.join(['span', *passed])});"
                statements.append(f"{{ TdfrtSpan span = {name}_begin(); {call} }}")
            else:
                statements.append(f"{name}({', '.join(passed)});")
        return statements

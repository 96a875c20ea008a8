"""Random expressions keep the records that an evaluation in Python keeps."""

import fnmatch
import math
import operator
import random
import unittest

from omr_trace import START_TICKS, Machine, Thread
from recording import tracepoints
from support import Case

SEED = 16
DEFINITIONS = """
    Executable=m
    Defaults NoEnv
    TraceEvent=Trc_signed Level=1 Args=id,n,word Template="%d %lld %s"
    TraceEvent=Trc_unsigned Level=2 Args=id,n,real Template="%d %llu %f"
    TraceEvent=Trc_mixed Level=3 Args=id,word,n Template="%d %s %s"
    TraceEvent=Trc_bare Level=4 Args=id Template="%d"
"""
NAMES = ["Trc_signed", "Trc_unsigned", "Trc_mixed", "Trc_bare"]
SIGNED = [-(2**63), -(2**53) - 1, -2, -1, 0, 1, 2, 2**53 + 1, 2**63 - 1]
UNSIGNED = [0, 1, 2, 2**53, 2**63, 2**64 - 2, 2**64 - 1]
REALS = [-1.5, -0.5, -0.0, 0.5, 1.0, 1.5, 2.0**53, 2.0**63, 2.0**64, -1e30]
RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
PATTERN_PARTS = ["*", "*", "?", "a", "b", "é", "[ab]", "[!a]", "[b-é]"]
ANY, ALL, TERM = range(3)


class PropertyTest(Case):
    def word(self):
        return "".join(self.random.choices("abé", k=self.random.randrange(4)))

    def record(self, machine, serial):
        """Its number, its bytes, and its values by name."""
        choose, number = self.random.choice, serial % 4
        layout, values = [
            ("iqs", {"n": choose(SIGNED), "word": self.word()}),
            ("iQd", {"n": choose(UNSIGNED), "real": choose([*REALS, math.nan])}),
            ("iss", {"word": self.word(), "n": self.word()}),
            ("i", {}),
        ][number]
        data = b"".join(
            value.encode() + b"\0" if code == "s" else machine.pack(code, value)
            for code, value in zip(layout, [serial, *values.values()])
        )
        return number, data, {**values, "level": number + 1, "name": NAMES[number]}

    def comparison(self):
        choose = self.random.choice
        name = choose(["n", "n", "n", "word", "real", "level", "name"])
        sign = choose(list(RELATIONS))
        relation = RELATIONS[sign]
        if name == "name":
            text = value = choose(NAMES)
        elif name == "word" or (name == "n" and self.random.random() < 0.2):
            value = self.word()
            if self.random.random() < 0.6:
                sign, relation = "~", fnmatch.fnmatchcase
                value = "".join(self.random.choices(PATTERN_PARTS, k=self.random.randrange(5)))
            text = choose(["'{}'", '"{}"']).format(value)
        else:
            pools = {"real": REALS, "level": range(6), "n": SIGNED + UNSIGNED + REALS}
            value = choose(pools[name])
            text = repr(value) if isinstance(value, float) else choose([str, hex])(value)

        def holds(values):
            suits = name in values and isinstance(values[name], str) == isinstance(value, str)
            return suits and relation(values[name], value)

        return choose(["{} {} {}", "{}{}{}"]).format(name, sign, text), holds

    def expression(self, depth, context=ANY):
        """With only the parentheses that precedence needs."""
        shape = self.random.choice([ANY, ALL, TERM, None]) if depth else None
        if shape is None:
            return self.comparison()
        if shape == TERM:
            text, holds = self.expression(depth - 1, TERM)
            return "!" + text, lambda values: not holds(values)
        parts = [self.expression(depth - 1, shape) for _ in range(self.random.randint(2, 3))]
        text = [" || ", " && "][shape].join(text for text, _ in parts)
        combine = [any, all][shape]
        return (
            f"({text})" if shape < context else text,
            lambda values: combine(holds(values) for _, holds in parts),
        )

    def test_against_python(self):
        self.random = random.Random(SEED)
        machine = Machine()
        thread = Thread(machine, 1, "main")
        records = [self.record(machine, serial) for serial in range(160)]
        for ticks, (number, data, _) in enumerate(records, START_TICKS):
            thread.trace("m", number, ticks, data)
        thread.flush()
        self.write("t.trc", machine.header() + b"".join(thread.output))
        self.write("m.tdf", DEFINITIONS)
        for trial in range(300):
            text, holds = self.expression(trial % 4)
            found = tracepoints(self.tdfc_json("decode", "--where", text, "t.trc"))
            wanted = [serial for serial, (_, _, values) in enumerate(records) if holds(values)]
            self.assertEqual([record["args"]["id"] for record in found], wanted, text)


if __name__ == "__main__":
    unittest.main()

"""Writes random integer-and-branch kernels for oracle.cuh. Arguments: SEED COUNT OUTPUT."""

import random
import sys
from pathlib import Path

NARROW = ["a", "b", "c", "d"]
WIDE = ["p", "q"]
RELATIONS = ["<", "<=", ">", ">=", "==", "!="]
CASTS = ["(int)", "(u32)", "(short)", "(signed char)", "(unsigned char)", "(long long)", "(u64)"]
FUNCTIONS = ["quotient", "remainder_of", "high_product", "smaller", "shifted"]
INSTRUCTIONS = ["bfe_signed", "bfe_unsigned", "bfi", "prmt", "shf_left", "shf_right", "mad24"]
EDGES = [0, 1, 2, 3, 7, 31, 32, 255, 1000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.counters: list[str] = []

    def leaf(self) -> str:
        number = self.random.choice([*EDGES, self.random.getrandbits(32)])
        return self.random.choice([*NARROW, *WIDE, *self.counters * 3, "thread", f"{number}u"])

    def value(self, depth: int = 2) -> str:
        if depth == 0:
            return self.leaf()
        pick = self.random.choice
        x, y, z = (self.value(self.random.randrange(depth)) for _ in range(3))
        plain = f"({x} {pick('++--**&|^')} {y})"
        shapes = [
            f"(u64){pick(CASTS)}{x}",
            f"(u64){pick(FUNCTIONS)}<{pick(['int', 'u32', 'long long', 'u64'])}>({x}, {y})",
            f"{pick(INSTRUCTIONS)}({x}, {y}, {z})",
            f"{pick(['popc', 'clz', 'brev'])}({x})",
            f"({self.test(0)} ? {x} : {y})",
            f"{pick(['known', 'known', 'frame', 'own', 'hidden'])}[{x} % TABLE]",
        ]
        return pick([plain] * 4 + shapes)

    def test(self, depth: int = 1) -> str:
        cast = self.random.choice(CASTS)
        return (
            f"{cast}{self.value(depth)} {self.random.choice(RELATIONS)} {cast}{self.value(depth)}"
        )

    def loop(self, depth: int) -> str:
        pick = self.random.choice
        name = f"i{len(self.counters)}"
        turns = self.random.randrange(2, 9 if self.counters else pick([9, 3000]))
        step = pick([1, 1, 3, 64])
        start = pick(["0", "(int)thread", "-40", "(int)(a % 9)"])
        below = pick(["<", "<="])
        head = pick(
            [
                f"int {name} = {start}; {name} {below} {turns * step}; {name} += {step}",
                f"int {name} = {turns * step}; {name} > {start}; {name} -= {step}",
                f"u32 {name} = ~0u - 5; {name} != {turns * step}u - 6; {name} += {step}",
            ]
        )
        self.counters.append(f"(u32){name}")
        body = self.block(depth - 1) + f"{pick(NARROW + WIDE)} += {self.leaf()};\n"
        self.counters.pop()
        return f"for ({head}) {{\n{body}}}\n"

    def statement(self, depth: int) -> str:
        pick = self.random.choice
        kind = self.random.randrange(13 if depth else 9)
        if kind < 3:
            return f"{pick(NARROW + WIDE)} = {self.value()};\n"
        if kind < 6:
            return f"MARK({self.value()});\n"
        if kind == 6:
            cell = pick(
                ["frame[{} % TABLE]", "own[{} % TABLE]", "((unsigned char *)frame)[{} % 32]"]
            )
            return f"{cell.format(self.value(1))} = {self.value(1)};\n"
        if kind == 7:
            return f"exchange({pick(NARROW)}, frame[{self.leaf()} % TABLE], {self.leaf()});\n"
        if kind == 8:
            leave = pick(["break", "continue", "break", "return"]) if self.counters else "return"
            return f"if ({self.leaf()} == {self.random.randrange(2000)}) {leave};\n"
        if kind < 11:
            return f"if ({self.test()}) {{\n{self.block(depth - 1)}}} else {{\n{self.block(0)}}}\n"
        return self.loop(depth)

    def block(self, depth: int) -> str:
        return "".join(self.statement(depth) for _ in range(self.random.randint(1, 3)))

    def kernel(self, number: int) -> str:
        body = "".join(self.statement(3) for _ in range(7))
        marks = "".join(f"MARK({name});\n" for name in NARROW + WIDE)
        return f"KERNEL({number},\n{body}{marks})\n"


def main() -> None:
    seed, count = int(sys.argv[1]), int(sys.argv[2])
    kernels = "".join(Writer(seed + number).kernel(number) for number in range(count))
    Path(sys.argv[3]).write_text(f'#include "oracle.cuh"\n{kernels}')


if __name__ == "__main__":
    main()

"""Builds functions of LLVM IR, and runs them to find every dependence by brute force."""

import operator
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

Operand = str | int
#: The loops around an instruction, from the outermost, each with its iteration number.
Iterations = tuple[tuple[str, int], ...]

ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "xor": operator.xor,
    "sdiv": lambda left, right: abs(left) // right * (1 if left >= 0 else -1),
}
COMPARISONS: dict[str, Callable[[int, int], bool]] = {"slt": operator.lt, "sgt": operator.gt, "ne": operator.ne}
KINDS = {("write", "read"): "flow", ("read", "write"): "anti", ("write", "write"): "output"}
#: Objects start at multiples of this, and reach a quarter of it each way.
OBJECT_SPACING = 1 << 44


class Undefined(Exception):
    """The run breaks a promise of the IR, or is too long, and so shows nothing."""


@dataclass
class Instruction:
    name: str
    opcode: str
    operands: list[Operand]
    text: str
    #: The width of the result, or for an access or address the bytes that it covers or steps by.
    size: int = 64
    flags: str = ""
    #: For a branch its targets, and for a phi where each operand comes from.
    blocks: list[str] = field(default_factory=list)


@dataclass
class Block:
    loops: tuple[str, ...]
    instructions: list[Instruction] = field(default_factory=list)


class Dependence(NamedTuple):
    source: str
    sink: str
    kind: str
    #: As `Iterations`, with how much later the sink runs, for the loops around both.
    distances: Iterations
    #: The iteration numbers of the loops around the one that carries it.
    outside: Iterations
    through_memory: bool


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def written(operand: Operand) -> str:
    return f"%{operand}" if isinstance(operand, str) else str(operand)


class Function:
    """A function of pointers `a` and `b` and numbers `n`, `m` and `s`. A loop has its header's name."""

    def __init__(self, name: str, noalias: bool) -> None:
        self.name, self.noalias, self.count = name, noalias, 0
        self.blocks: dict[str, Block] = {}
        self.start("entry", ())

    def fresh(self, stem: str) -> str:
        self.count += 1
        return f"{stem}{self.count}"

    def start(self, name: str, loops: tuple[str, ...]) -> None:
        self.here, self.loops = name, loops
        self.blocks[name] = Block(loops)

    def emit(self, opcode: str, operands: list[Operand], text: str, size: int = 64, flags: str = "") -> Instruction:
        """`text` has a `{}` for each operand."""
        instruction = Instruction(self.fresh(opcode), opcode, operands, text, size, flags)
        self.blocks[self.here].instructions.append(instruction)
        return instruction

    def arithmetic(self, opcode: str, left: Operand, right: Operand, bits: int = 64, flags: str = "") -> str:
        return self.emit(opcode, [left, right], f"{opcode} {flags} i{bits} {{}}, {{}}", bits, flags).name

    def convert(self, value: Operand, old: int, new: int, extension: str = "sext") -> Operand:
        if old == new:
            return value
        opcode = "trunc" if new < old else extension
        return self.emit(opcode, [value], f"{opcode} i{old} {{}} to i{new}", min(old, new)).name

    def compare(self, predicate: str, left: Operand, right: Operand, bits: int = 64) -> str:
        return self.emit(predicate, [left, right], f"icmp {predicate} i{bits} {{}}, {{}}").name

    def address(self, base: str, index: Operand, size: int, flags: str) -> str:
        text = f"getelementptr {flags} [{size} x i8], ptr {{}}, i64 {{}}"
        return self.emit("address", [base, index], text, size, flags).name

    def phi(self, type_name: str, start: Operand, block: str) -> Instruction:
        phi = self.emit("phi", [start], f"phi {type_name}")
        phi.blocks.append(block)
        return phi

    def jump(self, target: str) -> None:
        self.emit("br", [], f"br label %{target}").blocks.append(target)

    def branch(self, condition: str, if_true: str, if_false: str) -> None:
        self.emit("br", [condition], f"br i1 {{}}, label %{if_true}, label %{if_false}").blocks += [if_true, if_false]

    def __str__(self) -> str:
        pointer = "ptr noalias" if self.noalias else "ptr"
        lines = [f"define void @{self.name}({pointer} %a, {pointer} %b, i64 %n, i64 %m, i64 %s) {{"]
        for name, block in self.blocks.items():
            lines.append(f"{name}:")
            for each in block.instructions:
                operands = [written(operand) for operand in each.operands]
                text = each.text.format(*operands)
                if each.opcode == "phi":
                    text += ",".join(f" [ {value}, %{way} ]" for value, way in zip(operands, each.blocks, strict=True))
                lines.append(
                    f"  {text}" if each.text.startswith(("br", "ret", "store", "call")) else f"  %{each.name} = {text}"
                )
        return "\n".join([*lines, "}\n"])


class Trace:
    """One run of a function. `dependences` has every pair of instructions that a loop is around."""

    def __init__(self, function: Function, arguments: dict[str, int]) -> None:
        self.values = dict(arguments)
        self.objects = {arguments[name] // OBJECT_SPACING for name in "ab"}
        self.memory: dict[int, int] = {}
        self.touched: dict[int, list[tuple[str, str, Iterations]]] = defaultdict(list)
        self.defined: dict[str, Iterations] = {}
        self.dependences: set[Dependence] = set()
        self.now: Iterations = ()
        previous, name = "", "entry"
        for _ in range(600):
            block = function.blocks[name]
            counts: dict[str, int] = dict(self.now)
            if name in block.loops:
                counts[name] = counts.get(name, -1) + 1
            self.now = tuple((loop, counts[loop]) for loop in block.loops)
            phis = [each for each in block.instructions if each.opcode == "phi"]
            inputs = [self.read(phi, phi.operands[phi.blocks.index(previous)]) for phi in phis]
            for phi, value in zip(phis, inputs, strict=True):
                self.values[phi.name], self.defined[phi.name] = value, self.now
            for each in block.instructions[len(phis) :]:
                operands = [self.read(each, operand) for operand in each.operands]
                if each.opcode == "ret":
                    return
                if each.opcode == "br":
                    previous, name = name, each.blocks[operands == [0]]
                else:
                    self.values[each.name], self.defined[each.name] = self.run(each, operands), self.now
        raise Undefined

    def read(self, user: Instruction, operand: Operand) -> int:
        if isinstance(operand, int):
            return operand
        if operand in self.defined:
            self.depend(operand, self.defined[operand], user.name, "flow", False)
        return self.values[operand]

    def depend(self, source: str, then: Iterations, sink: str, kind: str, through_memory: bool) -> None:
        distances = []
        for (loop, early), (other, late) in zip(then, self.now, strict=False):
            if loop != other:
                break
            distances.append((loop, late - early))
        level = next((at for at, (_, distance) in enumerate(distances) if distance), None)
        # A copy reads and writes in one step.
        if distances and (level is not None or source != sink):
            self.dependences.add(
                Dependence(source, sink, kind, tuple(distances), self.now[: level or 0], through_memory)
            )

    def touch(self, instruction: Instruction, mode: str, address: int, size: int) -> range:
        if (
            address // OBJECT_SPACING not in self.objects
            or abs(address % OBJECT_SPACING - OBJECT_SPACING // 2) > OBJECT_SPACING // 4
        ):
            raise Undefined
        places = range(address, address + size)
        for source, earlier_mode, then in {each for place in places for each in self.touched[place]}:
            if kind := KINDS.get((earlier_mode, mode)):
                self.depend(source, then, instruction.name, kind, True)
        for place in places:
            self.touched[place].append((instruction.name, mode, self.now))
        return places

    def run(self, instruction: Instruction, operands: list[int]) -> int:
        opcode, size, flags = instruction.opcode, instruction.size, instruction.flags
        if opcode in ARITHMETIC:
            exact = ARITHMETIC[opcode](*operands)
            unsigned = ARITHMETIC[opcode](*(each % (1 << size) for each in operands))
            if ("nsw" in flags and exact != signed(exact, size)) or ("nuw" in flags and unsigned >> size):
                raise Undefined
            return signed(exact, size)
        if opcode in COMPARISONS:
            return COMPARISONS[opcode](*operands)
        if opcode in ("trunc", "sext"):
            return signed(operands[0], size)
        if opcode == "zext":
            return operands[0] % (1 << size)
        if opcode == "address":
            exact = operands[0] + operands[1] * size
            if flags and exact // OBJECT_SPACING != operands[0] // OBJECT_SPACING:
                raise Undefined
            return exact % (1 << 64)
        if opcode == "load":
            data = bytes(
                self.memory.get(place, place * 37 % 251) for place in self.touch(instruction, "read", operands[0], size)
            )
            return int.from_bytes(data, "little", signed=True)
        if opcode == "store":
            places = self.touch(instruction, "write", operands[1], size)
            self.memory.update(zip(places, operands[0].to_bytes(size, "little", signed=True), strict=True))
        elif opcode == "copy":
            if not 0 <= operands[2] < 64:
                raise Undefined
            data = bytes(
                self.memory.get(place, 1) for place in self.touch(instruction, "read", operands[1], operands[2])
            )
            self.memory.update(zip(self.touch(instruction, "write", operands[0], operands[2]), data, strict=True))
        else:
            # A call, which reads or writes at its argument as its name says.
            self.touch(instruction, opcode, operands[0], size)
        return 0

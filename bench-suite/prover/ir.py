"""Reads LLVM IR as `opt` prints it, as far as integers, addresses and control flow need."""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

TOKEN = re.compile(r'[%@!c]?"[^"]*"|;.*|[-\w.$%@!#+]+|\S')
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
FLAGS = {"nsw", "nuw", "nusw", "inbounds", "exact", "disjoint", "nneg", "samesign", "volatile", "atomic", "inalloca"}
FLAGS |= {"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}
CASTS = {"zext", "sext", "trunc", "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast", "fptosi", "fptoui"}
BINARY = {"add", "sub", "mul", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem", "and", "or", "xor"}
FLOAT_BYTES = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "fp128": 16, "x86_fp80": 16}


class Group(NamedTuple):
    """What stands between brackets, cut at its commas."""

    bracket: str
    parts: tuple["Part", ...]


Node: TypeAlias = str | Group
Part: TypeAlias = tuple[Node, ...]


def parse(text: str) -> tuple[Part, ...]:
    stack: list[tuple[str, list[list[Node]]]] = [("", [[]])]
    for token in TOKEN.findall(text):
        bracket, parts = stack[-1]
        if token in CLOSERS:
            stack.append((token, [[]]))
        elif token == CLOSERS.get(bracket):
            stack.pop()
            stack[-1][1][-1].append(Group(bracket, tuple(tuple(part) for part in parts if part)))
        elif token == ",":
            parts.append([])
        elif token[0] != ";":
            parts[-1].append(unquoted(token) if token[0] in "%@" else token)
    return tuple(map(tuple, stack[0][1]))


def unquoted(name: str) -> str:
    raw = re.sub(rb"\\([0-9A-F]{2})", lambda code: bytes.fromhex(code[1].decode()), name.replace('"', "").encode())
    return raw.decode(errors="replace")


def parts_of(node: Node) -> tuple[Part, ...]:
    return node.parts if isinstance(node, Group) else ()


def words(node: Node | Part) -> list[str]:
    if isinstance(node, str):
        return [node]
    return [word for each in (node.parts if isinstance(node, Group) else node) for word in words(each)]


def is_pointer(type_: Node) -> bool:
    return isinstance(type_, str) and type_.startswith("ptr")


class Operand(NamedTuple):
    type: Node
    name: str


@dataclass(eq=False)
class Instruction:
    """Also a parameter, whose opcode is `argument`. The flags of both hold their attributes."""

    name: str
    block: str
    position: int
    opcode: str
    type: Node = "other"
    flags: set[str] = field(default_factory=set)
    operands: list[Operand] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """Successors, or the blocks that a phi's operands come from."""
    detail: Node = ""
    """A comparison's predicate, the callee, or the type that is indexed or allocated."""
    metadata: dict[str, str] = field(default_factory=dict)
    parts: tuple[Part, ...] = ()
    """A call's arguments or a parameter's declaration, with their attributes."""

    @property
    def result(self) -> Operand:
        return Operand(self.type, self.name)


class Module:
    def __init__(self, text: str) -> None:
        text = re.sub(r"\bptr addrspace\((\d+)\)", r"ptr\1", text)

        def table(pattern: str) -> dict[str, str]:
            return {unquoted(name): rest for name, rest in re.findall(pattern, text, re.MULTILINE)}

        self.types = table(r'^(%(?:"[^"]*"|\S+)) = type (.*)')
        self.metadata = table(r"^(!\d+) = (?:distinct )?!(\{.*)")
        self.attributes = table(r"^attributes (#\d+) = (.*)")
        self.globals = table(r'^(@(?:"[^"]*"|\S+)) = (.*)')
        self.declarations = table(r'^(?=(?:define|declare) [^@]*(@(?:"[^"]*"|[^(]+)))(.*)')
        self.text = text
        layout = "".join(re.findall(r'^target datalayout = "(.*)"', text, re.MULTILINE))
        self.pointer_bits = {"ptr" + space: int(bits) for space, bits in re.findall(r"-p(\d*):(\d+)", "-" + layout)}
        self.widest_alignment = 4 if "-f64:32" in layout else 16
        self.layout = cache(self.measure)

    def node(self, name: str) -> list[str]:
        """The operands of a metadata node, without their types."""
        return [str(part[-1]) for part in parts_of(parse(self.metadata.get(name, "{}"))[0][0])]

    def bits(self, type_: Node) -> int | None:
        if is_pointer(type_):
            return self.pointer_bits.get(str(type_), 64)
        return int(type_[1:]) if isinstance(type_, str) and re.fullmatch(r"i\d+", type_) else None

    def members(self, type_: Node) -> tuple[list[Node], int | None, bool]:
        """A struct's fields, or the element and length of an array or vector; and whether it is packed."""
        if isinstance(type_, str):
            return self.members(parse(self.types[type_])[0][0])
        if type_.bracket == "{":
            return [part[0] for part in type_.parts], None, False
        [part] = type_.parts
        if isinstance(part[0], Group):
            return self.members(part[0])[0], None, True
        return [part[2]], int(part[0]), type_.bracket == "<"

    def measure(self, type_: Node) -> tuple[int, int, list[int]]:
        """Size, alignment and the offsets of fields."""
        if (bits := self.bits(type_)) or type_ in FLOAT_BYTES:
            size = 1 << ((bits - 1) // 8).bit_length() if bits else FLOAT_BYTES[str(type_)]
            return size, min(size, self.widest_alignment), []
        members, length, is_packed = self.members(type_)
        if length is not None:
            size, alignment, _ = self.layout(members[0])
            whole = 1 << (size * length - 1).bit_length()
            return (whole, whole, []) if is_packed else (size * length, alignment, [])
        end, widest, offsets = 0, 1, []
        for size, alignment, _ in map(self.layout, members):
            step = 1 if is_packed else alignment
            offsets.append(end + -end % step)
            end, widest = offsets[-1] + size, max(widest, step)
        return end + -end % widest, widest, offsets

    def stored_bytes(self, type_: Node) -> int:
        if isinstance(type_, Group) and type_.bracket == "<" and (length := self.members(type_)[1]):
            return length * self.stored_bytes(self.members(type_)[0][0])
        return (bits + 7) // 8 if (bits := self.bits(type_)) else self.layout(type_)[0]


class Function:
    def __init__(self, module: Module, name: str) -> None:
        self.module, header = module, module.declarations["@" + name]
        self.blocks: dict[str, list[Instruction]] = {}
        self.values: dict[str, Instruction] = {}
        start = module.text.index(header) + len(header)
        body = re.sub(r"\n(?:    |  (?=\]))", " ", module.text[start : module.text.index("\n}", start)])
        signature = parse(header.removesuffix("{"))[0]
        parameters = parts_of(signature[signature.index("@" + name) + 1])
        # An entry block with no name has the number after those of the parameters.
        block = self.entry = f"%{sum(str(part[-1])[1:].isdigit() for part in parameters)}"
        for line in filter(None, body.splitlines()):
            if label := re.match(r'("[^"]*"|\S+):', line):
                block = "%" + unquoted(label[1])
                self.entry = self.entry if self.blocks else block
            else:
                self.add(parse(line), block, self.blocks.setdefault(block, []))
        for part in parameters:
            parameter = Instruction(str(part[-1]), self.entry, -1, "argument", part[0], set(words(part)), parts=(part,))
            self.values[parameter.name] = parameter

    def add(self, parts: tuple[Part, ...], block: str, into: list[Instruction]) -> None:
        name, first = (
            (str(parts[0][0]), parts[0][2:]) if parts[0][1:2] == ("=",) else (f"{block}#{len(into)}", parts[0])
        )
        first = first[first[0] in ("tail", "musttail", "notail") :]
        new = self.values[name] = Instruction(name, block, len(into), str(first[0]))
        new.metadata = {str(part[0]): str(part[1]) for part in parts[1:] if str(part[0])[0] == "!"}
        self.fill(new, first[1:], [part for part in parts[1:] if str(part[0])[0] != "!" and part[0] != "align"])
        into.append(new)

    def operand(self, part: Part) -> Operand:
        """A constant address becomes an instruction of the entry block."""
        if isinstance(part[-1], str):
            return Operand(part[0], part[-1])
        name = " ".join(words(part[1:]))
        if "getelementptr" in part and name not in self.values:
            self.values[name] = Instruction(name, self.entry, -1, "getelementptr")
            self.fill(self.values[name], part[-1].parts[0], list(part[-1].parts[1:]))
        return Operand(part[0], name)

    def fill(self, new: Instruction, first: Part, others: list[Part]) -> None:
        new.flags = {word for word in first if isinstance(word, str) and word in FLAGS}
        first, opcode = tuple(node for node in first if node not in new.flags), new.opcode
        flat = words((*first, *(node for part in others for node in part)))
        new.labels = [name for before, name in pairwise(flat) if before == "label"]
        if opcode in BINARY or opcode == "icmp":
            new.detail, first = (first[0], first[1:]) if opcode == "icmp" else ("", first)
            new.operands = [self.operand(first), self.operand((first[0], *others[0]))]
            new.type = "i1" if opcode == "icmp" and isinstance(first[0], str) else first[0]
        elif opcode in CASTS:
            at = first.index("to")
            new.type, new.operands = first[at + 1], [self.operand(first[:at])]
        elif opcode in ("select", "freeze", "store", "extractvalue") or (opcode == "br" and others):
            parts = [part[: 2 if "atomic" in new.flags else None] for part in (first, *others) if part[0] != "label"]
            new.operands = list(map(self.operand, parts))
            new.type = new.operands[0 if opcode == "store" else -1].type
            if opcode == "extractvalue":
                fields = self.module.members(first[0])[0]
                new.type = fields[min(int(str(others[0][0])), len(fields) - 1)] if len(others) == 1 else "other"
        elif opcode in ("load", "getelementptr", "alloca"):
            new.operands = [self.operand(part[: 2 if "atomic" in new.flags else None]) for part in others]
            new.detail, new.type = first[0], {"load": first[0], "alloca": "ptr"}.get(opcode) or others[0][0]
        elif opcode == "phi":
            new.type, pairs = first[0], [parts_of(part[-1]) for part in (first, *others)]
            new.operands = [self.operand((first[0], *value)) for value, _ in pairs]
            new.labels = [str(source[0]) for _, source in pairs]
        elif opcode == "switch":
            cases = [value for value, after in pairwise(flat) if after == "label"][1:]
            new.operands = [self.operand(first), *(Operand(first[0], value) for value in cases)]
        elif opcode in ("call", "invoke", "callbr"):
            self.fill_call(new, (*first, *(node for part in others for node in part)))
        elif opcode == "fcmp":
            new.type = "i1" if isinstance(first[1], str) else "other"

    def fill_call(self, new: Instruction, part: Part) -> None:
        def is_callee(at: int) -> bool:
            is_list = isinstance(after := part[at + 1], Group) and after.bracket == "("
            return is_list and str(part[at])[0] in '@%"'

        at = max(filter(is_callee, range(len(part) - 1)), default=None)
        if at is None:
            return
        new.detail, new.parts = part[at], parts_of(part[at + 1])
        new.operands = list(map(self.operand, new.parts))
        new.type = next((node for node in part[:at] if self.module.bits(node)), "other")
        declaration = self.module.declarations.get(str(new.detail), "")
        groups = re.findall(r"#\d+", " ".join([*words(part[at + 2 :]), declaration]))
        attributes = " ".join(self.module.attributes.get(group, "") for group in groups)
        new.flags = {*words(part[:at]), *declaration.split("@")[0].split(), *re.findall(r"memory\(.*?\)|willreturn|nounwind", attributes)}
        if "range" in part[:at]:
            new.metadata["range"] = " ".join(words(part[part.index("range") + 1]))

"""What instructions touch, and which of them the IR itself promises to be apart."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from .flow import Flow, Loop
from .ir import Instruction, Operand, is_pointer, parse, parts_of, words

DERIVING = ("getelementptr", "phi", "select", "freeze", "bitcast", "addrspacecast")
WITHOUT_EFFECT = re.compile(r"@llvm\.(lifetime|assume|experimental\.(noalias|guard|widenable))")


class Access(NamedTuple):
    instruction: Instruction
    writes: bool
    address: Operand | None
    """None if it may be anywhere."""
    size: int | Operand | None
    """None if it may reach all of its object."""


class Aliases:
    def __init__(self, flow: Flow, root: Loop) -> None:
        self.flow, self.function, self.module = flow, flow.function, flow.function.module
        self.objects, self.escapes, self.accesses = cache(self.find_objects), cache(self.is_captured), cache(self.of)
        self.may_alias = cache(self.compare)
        declarations = [each for each in flow.instructions(root) if "noalias.scope.decl" in str(each.detail)]
        # These start anew in each iteration.
        self.inner_scopes = {scope for each in declarations for scope in self.module.node(each.operands[0].name)}

    def of(self, instruction: Instruction) -> list[Access]:
        opcode, operands, callee = instruction.opcode, instruction.operands, str(instruction.detail)
        if opcode in ("load", "store"):
            return [Access(instruction, opcode == "store", operands[-1], self.module.stored_bytes(instruction.type))]
        if re.match(r"@llvm\.mem(set|cpy|move)\.", callee):
            places = operands[: 1 if "memset" in callee else 2]
            return [Access(instruction, at == 0, place, operands[2]) for at, place in enumerate(places)]
        if opcode not in ("call", "invoke", "callbr", "atomicrmw", "cmpxchg", "fence") or WITHOUT_EFFECT.match(callee):
            return []
        reached = {"": {"read", "write"}, "argmem": {"read", "write"}}
        for attribute in (flag[7:-1] for flag in instruction.flags if flag.startswith("memory(")):
            given = {kind: effect for kind, _, effect in (each.rpartition(": ") for each in attribute.split(", "))}
            for kind, effects in reached.items():
                effects &= {effect for effect in effects if effect in given.get(kind, given.get("", ""))}
        anywhere = [Access(instruction, "write" in reached[""], None, None)] * bool(reached[""])
        return anywhere + [
            Access(
                instruction, "write" in reached["argmem"] and not self.promises(instruction, at, "readonly"), it, None
            )
            for at, it in enumerate(operands)
            if is_pointer(it.type) and reached["argmem"]
        ]

    def promises(self, call: Instruction, position: int, attribute: str) -> bool:
        header = parse(self.module.declarations.get(str(call.detail), "").removesuffix("{"))[0]
        declared = parts_of(header[header.index(call.detail) + 1]) if call.detail in header else ()
        return any(
            attribute in " ".join(words(part)) for part in (call.parts[position], *declared[position : position + 1])
        )

    def sources(self, name: str, seen: set[str]) -> Iterator[str]:
        instruction = self.function.values.get(name)
        if not instruction or instruction.opcode not in DERIVING:
            yield name
        elif name not in seen:
            seen.add(name)
            for operand in instruction.operands:
                yield from self.sources(operand.name, seen) if is_pointer(operand.type) else ()

    def find_objects(self, name: str) -> set[str]:
        return set(self.sources(name, set())) - {"null", "poison", "undef"}

    def is_captured(self, name: str) -> bool:
        def captures(user: Instruction, at: int) -> bool:
            if user.opcode in ("call", "invoke"):
                return not self.promises(user, at, "captures none") and not self.promises(user, at, "captures address")
            return user.opcode not in (*DERIVING, "load", "icmp", "ptrtoaddr") and (user.opcode, at) != ("store", 1)

        uses = ((user, at, it) for user in self.function.values.values() for at, it in enumerate(user.operands))
        return any(
            is_pointer(it.type) and name in self.objects(it.name) and captures(user, at) for user, at, it in uses
        )

    def kind(self, name: str) -> str:
        if not (value := self.function.values.get(name)):
            return (
                "global"
                if name[0] == "@" and " alias " not in " " + self.module.globals.get(name, "")[:60]
                else "other"
            )
        is_own = value.opcode == "alloca" or bool(value.flags & {"noalias", "byval"})
        return "own" if is_own else "argument" if value.opcode == "argument" else "other"

    def is_constant(self, name: str) -> bool:
        value = self.function.values.get(name)
        is_fixed = value and value.opcode == "argument" and {"noalias", "readonly"} <= value.flags
        return bool(is_fixed or re.match(r"[\w ()]*\bconstant ", self.module.globals.get(name, "")))

    def are_distinct(self, one: str, other: str) -> bool:
        kinds = {self.kind(one): one, self.kind(other): other}
        if kinds.keys() == {"own", "other"}:
            return not self.escapes(kinds["own"])
        return one != other and ("own" in kinds or kinds.keys() == {"global"})

    def types_differ(self, one: list[str], other: list[str]) -> bool:
        """By type-based alias analysis. A tag is a base type, the type that is accessed, and its offset."""

        def path(tag: list[str]) -> dict[str, int]:
            steps, node, offset = {}, tag[0], int(tag[2])
            while True:
                steps[node] = offset
                fields = self.module.node(node)[1:]
                if not fields:
                    return steps
                starts = zip(fields[::2], map(int, fields[1::2] or ["0"]), strict=False)
                node, start = [each for each in starts if each[1] <= offset][-1]
                offset -= start

        paths = path(one), path(other)
        for steps, tag in zip(paths, (other, one), strict=True):
            if tag[0] in steps:
                return tag[0] != tag[1] and steps[tag[0]] != int(tag[2])
        return list(paths[0])[-1] == list(paths[1])[-1]

    def scopes_differ(self, one: Instruction, other: Instruction) -> bool:
        scopes = self.module.node(one.metadata.get("!alias.scope", ""))
        apart = set(self.module.node(other.metadata.get("!noalias", ""))) - self.inner_scopes
        domains = {scope: self.module.node(scope)[1] for scope in scopes}
        return any(all(scope in apart for scope in scopes if domains[scope] == each) for each in domains.values())

    def compare(self, write: Access, other: Access) -> bool:
        one, two = write.instruction, other.instruction
        tags = [self.module.node(each.metadata["!tbaa"]) for each in (one, two) if "!tbaa" in each.metadata]
        if "!invariant.load" in two.metadata or (len(tags) == 2 and self.types_differ(*tags)):
            return False
        if self.scopes_differ(one, two) or self.scopes_differ(two, one):
            return False
        written, reached = (self.objects(each.address.name) if each.address else {"?"} for each in (write, other))
        return any(not self.is_constant(two) and not self.are_distinct(one, two) for one in written for two in reached)

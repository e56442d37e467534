#!/usr/bin/env python3
"""Checks the dependences of generated nests against a trace of their runs.

Exits 1 if a run shows a dependence that the rules deny. LOOPFACTS names the binary.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

from machine import OBJECT_SPACING, Dependence, Function, Iterations, Operand, Trace, Undefined, signed

BATCH = 100
RUNS = 6
#: Rules that compared no subscripts would never be wrong, but under 40% of their dependences would come about.
LEAST_SEEN = 0.45
DECLARATIONS = """
declare void @read(ptr) nounwind willreturn memory(argmem: read)
declare void @write(ptr) nounwind willreturn memory(argmem: write)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
"""
# Every answer in one shape, since JSON holds one relation.
QUERY = """
.decl answer(what: symbol, loop: Loop, inner: Loop, source: Thing, sink: Thing, kind: symbol, detail: symbol, condition: symbol)
answer("direction", loop, loop, source, sink, kind, direction, "") :- dependence(loop, source, sink, kind, direction).
answer("distance", loop, loop, source, sink, kind, to_string(distance), "") :- dependence_distance(loop, source, sink, kind, distance).
answer("carried", loop, loop, source, sink, kind, "", "") :- carried_dependence(loop, source, sink, kind).
answer("same iteration", loop, loop, source, sink, kind, "", "") :- loop_independent_dependence(loop, source, sink, kind).
answer("inner", loop, inner, source, sink, kind, direction, "") :- inner_direction(loop, inner, source, sink, kind, direction).
answer("removed if", loop, loop, source, sink, kind, "", condition) :- dependence_assumption(loop, source, sink, kind, "subscripts", condition).
answer("within if", loop, inner, source, sink, kind, cat(to_string(low), " ", to_string(high)), condition) :-
    assumed_distances(loop, inner, source, sink, kind, low, high, condition).
answer("checked", loop, loop, source, sink, kind, "", "") :- dependence_assumption(loop, source, sink, kind, _, _).
answer("counter", loop, loop, phi, phi, "", "", "") :- induction_variable(loop, phi, _, _).
answer("reduction", loop, loop, accumulator, accumulator, "", "", "") :- loop_reduction(loop, accumulator, _).
answer(analysis, loop, loop, loop, loop, "", "", "") :- (analysis = "parallel"; analysis = "vectorise"), accepted(loop, analysis).
answer("place", loop, loop, instruction, loop, function, name, header) :-
    innermost_loop(block, loop), instruction(instruction, block, _), ir_name(block, name),
    natural_loop(loop, owner), function_name(owner, function), loop_header(loop, first), ir_name(first, header).
"""
#: Rows by what they say, their loops, their ends and their kind.
Answers = dict[tuple[str, ...], list[tuple[str, str]]]


class Nest:
    """Generates an imperfect nest. Its accesses are variations on one shape, so that they come near each other."""

    def __init__(self, random: Random, name: str) -> None:
        self.random, self.code = random, Function(name, noalias=random.random() < 0.4)
        self.bits = random.choice([64, 64, 32])
        self.flags = random.choice(["nsw", "nsw", "nsw", ""])
        self.inbounds = random.choice(["inbounds", "inbounds", "inbounds", ""])
        self.size = random.choice([1, 2, 4, 4, 8])
        self.numbers = {name: self.code.convert(name, 64, self.bits) for name in "nms"}
        self.row = random.choice([2, 3, 4, 5, 8, *self.numbers.values()])
        self.dimensions = random.choice([1, 1, 2, 2, 2, 3])
        self.shape = [random.randrange(3) for _ in range(3)] if random.random() < 0.4 else [0, 1, 2]
        self.counters: list[str] = []
        self.pointers = ["a", "a", "a", "b"]
        self.data: list[Operand] = [1]
        self.loop(random.choice([1, 2, 2, 3]))
        self.code.emit("ret", [], "ret void")

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def operand(self, *choices: Operand) -> Operand:
        return self.random.choice(choices)

    def compute(self, opcode: str, left: Operand, right: Operand) -> str:
        return self.code.arithmetic(
            opcode, left, right, self.bits, self.flags if opcode in ("add", "sub", "mul") else ""
        )

    def subscript(self, dimension: int) -> Operand:
        pick = self.random.choice
        index: Operand = (
            pick(self.counters) if self.chance(0.2) else self.counters[self.shape[dimension] % len(self.counters)]
        )
        if self.chance(0.07):
            index = pick([0, 1, 2, *self.numbers.values()])
        if self.chance(0.15):
            index = self.compute("mul", index, pick([-1, -2, 2, 2, 3, self.numbers["s"]]))
        if self.chance(0.1):
            index = self.compute(pick(["add", "sub"]), index, pick([*self.counters, *self.numbers.values()]))
        if self.chance(0.45):
            index = self.compute("add", index, pick([-2, -1, -1, 1, 1, 2, 3]))
        if self.chance(0.04):
            index = self.compute(*pick([("and", index, 1), ("and", index, 3), ("sdiv", index, 2), ("xor", index, 1)]))
        if self.chance(0.03):
            index = self.compute("and", self.code.convert(pick(self.data), 64, self.bits), 3)
        if self.chance(0.04):
            narrow = self.code.convert(
                self.compute("mul", index, pick([1, 64, 128, 1 << 14, 1 << 15])), self.bits, bits := pick([8, 16])
            )
            index = self.code.convert(narrow, bits, self.bits, pick(["sext", "zext"]))
        return index

    def place(self) -> str:
        index = self.subscript(0)
        for dimension in range(1, self.dimensions):
            index = self.compute("add", self.compute("mul", index, self.row), self.subscript(dimension))
        index = self.code.convert(index, self.bits, 64, "zext" if self.chance(0.1) else "sext")
        if not self.inbounds and self.chance(0.1):
            # These bits leave the address as it is, or are shifted out of it.
            index = self.code.arithmetic("mul", index, signed(1 + (1 << 64) // self.size, 64))
        base = self.random.choice(self.pointers)
        pointer = self.code.address(
            base, index if base in "ab" else self.random.randint(-2, 2), self.size, self.inbounds
        )
        return (
            self.code.address(pointer, self.random.randint(-3, 3), 1, self.inbounds) if self.chance(0.06) else pointer
        )

    def load(self, pointer: str, size: int) -> Operand:
        return self.code.convert(
            self.code.emit("load", [pointer], f"load i{8 * size}, ptr {{}}, align 1", size).name, 8 * size, 64
        )

    def statement(self) -> None:
        code, kind, pointer = self.code, self.random.random(), self.place()
        size = self.random.choice([1, 2, 4, 8]) if self.chance(0.1) else self.size
        if kind < 0.02:
            mode = self.random.choice(["read", "write"])
            code.emit(mode, [pointer], f"call void @{mode}(ptr {{}})", size)
        elif kind < 0.06:
            text = "call void @llvm.memmove.p0.p0.i64(ptr {}, ptr {}, i64 {}, i1 false)"
            code.emit("copy", [pointer, self.place(), self.operand(size, 2 * size, "m")], text)
        elif kind < 0.45:
            self.data.append(self.load(pointer, size))
        else:
            value = code.convert(self.random.choice(self.data), 64, 8 * size)
            for _ in range(self.random.choice([1, 1, 1, 2]) if self.chance(0.2) else 0):
                old = code.emit("load", [pointer], f"load i{8 * size}, ptr {{}}, align 1", size).name
                value = code.arithmetic("add", old, value, 8 * size)
            code.emit("store", [value, pointer], f"store i{8 * size} {{}}, ptr {{}}, align 1", size)

    def condition(self) -> str:
        if self.chance(0.5):
            return self.code.compare("ne", self.code.arithmetic("and", self.random.choice(self.data), 3), 0)
        return self.code.compare(
            "slt", self.random.choice(self.counters), self.random.choice([1, 2, self.numbers["m"]]), self.bits
        )

    def statements(self, count: int, way_out: str) -> None:
        code = self.code
        for _ in range(count):
            if self.chance(0.04):
                code.branch(self.condition(), stay := code.fresh("stay"), way_out)
                code.start(stay, code.loops)
            if self.chance(0.12):
                data, then, join = list(self.data), code.fresh("then"), code.fresh("join")
                code.branch(self.condition(), then, join)
                code.start(then, code.loops)
                self.statement()
                code.jump(join)
                code.start(join, code.loops)
                self.data = data
            else:
                self.statement()

    def loop(self, depth: int) -> None:
        code, pick, bits = self.code, self.random.choice, self.bits
        start = self.operand(0, 0, 0, 1, *self.counters[-1:])
        limit = pick([2, 3, 4, self.numbers["n"], self.numbers["n"], self.numbers["m"], self.row, *self.counters[-1:]])
        step, predicate = pick([1, 1, 1, 1, 2]), "slt"
        if self.chance(0.15):
            start, limit, step, predicate = limit, start, -step, "sgt"
        before, header, done = code.fresh("before"), code.fresh("loop"), code.fresh("done")
        outside, saved, top_tested = code.loops, (list(self.data), list(self.pointers)), self.chance(0.15)
        if top_tested or self.chance(0.1):
            code.jump(before)
        else:
            code.branch(code.compare(predicate, start, limit, bits), before, done)
            predicate = "ne" if abs(step) == 1 and self.chance(0.4) else predicate
        code.start(before, outside)
        code.jump(header)
        code.start(header, (*outside, header))
        counter = code.phi(f"i{bits}", start, before)
        walker = code.phi("ptr", pick(self.pointers), before) if self.chance(0.15) else None
        carried = code.phi("i64", pick(self.data), before) if self.chance(0.2) else None
        self.counters.append(counter.name)
        self.pointers += [walker.name] * 6 if walker else []
        self.data += [carried.name] if carried else []
        if top_tested:
            code.branch(code.compare(predicate, counter.name, limit, bits), body := code.fresh("body"), done)
            code.start(body, code.loops)
        self.statements(pick([2, 2, 3]) if depth == 1 else pick([0, 0, 1]), done)
        for _ in range(pick([1, 1, 1, 2]) if depth > 1 else 0):
            self.loop(depth - 1)
            self.statements(pick([0, 0, 1]), done)
        counter.operands.append(following := self.compute("add", counter.name, step))
        if walker:
            walker.operands.append(code.address(walker.name, self.operand(-1, 1, 2, "s"), self.size, self.inbounds))
        if carried:
            carried.operands.append(code.arithmetic("add", pick([carried.name, *self.data]), pick(self.data)))
        for phi in filter(None, [counter, walker, carried]):
            phi.blocks.append(code.here)
        if top_tested:
            code.jump(header)
        else:
            code.branch(code.compare(predicate, following, limit, bits), header, done)
        code.start(done, outside)
        self.counters.pop()
        self.data, self.pointers = saved


def arguments_for(random: Random, function: Function) -> dict[str, int]:
    first = OBJECT_SPACING * 3 // 2
    second = first + (OBJECT_SPACING if function.noalias else random.randint(-12, 12))
    return {"a": first, "b": second, "n": random.randint(1, 5), "m": random.randint(0, 4), "s": random.randint(-2, 4)}


def ask(functions: dict[str, Function], options: list[str]) -> dict[str, Answers]:
    """What the rules say of each function, in the generator's names."""
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "nests.ll")
        module.write_text(DECLARATIONS + "".join(map(str, functions.values())))
        command = [
            os.environ.get("LOOPFACTS", "loopfacts"),
            "query",
            "--as-is",
            "--format=json",
            *options,
            str(module),
            "-e",
            QUERY,
        ]
        rows = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    names: dict[int, str] = {}
    owners: dict[int, str] = {}
    seen: Counter[tuple[str, str]] = Counter()
    # Instructions ascend within their block.
    for row in sorted((row for row in rows if row["what"] == "place"), key=lambda row: row["source"]):
        function, block = row["kind"], row["detail"]
        names[row["source"]] = functions[function].blocks[block].instructions[seen[function, block]].name
        names[row["loop"]], owners[row["loop"]] = row["condition"], function
        seen[function, block] += 1
    answers: dict[str, Answers] = {name: defaultdict(list) for name in functions}
    for row in rows:
        key = (row["what"], *(names[row[column]] for column in ("loop", "inner", "source", "sink")), row["kind"])
        answers[owners[row["loop"]]][key].append((row["detail"], row["condition"]))
    return answers


def holds(condition: str, arguments: dict[str, int], dependence: Dependence, function: Function) -> bool:
    """False too where the text leaves it open: a formula does not say whether it reads a number as signed."""
    known: dict[str, object] = {name: value for name, value in arguments.items() if value >= 0}
    for loop, iteration in dependence.outside:
        known[f"_{loop}"] = known[f"_{function.blocks[loop].instructions[0].name}"] = iteration
    for bits in range(1, 65):
        known[f"i{bits}"], known[f"u{bits}"] = partial(signed, bits=bits), (1 << bits).__rmod__
    formula = re.sub(r"(^|\(|, )-", r"\g<1>0 - ", condition).replace("/", "//").replace("#", "_")
    try:
        return bool(eval(formula, known) >= 0)
    except (NameError, ZeroDivisionError):
        return False


def direction(distance: int) -> str:
    return "<" if distance > 0 else ">" if distance < 0 else "="


def claims(
    found: Dependence, answers: Answers, arguments: dict[str, int], function: Function
) -> Iterator[tuple[str, bool]]:
    """Each thing that the rules say about a dependence of the trace, and whether it is true."""

    def rows(what: str, loop: str, inner: str = "") -> list[tuple[str, str]]:
        return answers.get((what, loop, inner or loop, found.source, found.sink, found.kind), [])

    def says(what: str, loop: str, thing: str) -> bool:
        return (what, loop, loop, thing, thing, "") in answers

    carrier, span = next((each for each in found.distances if each[1]), ("", 0))
    if says("counter", carrier, found.sink):
        return
    for loop, distance in found.distances:
        yield "direction", (direction(distance), "") in rows("direction", loop)
        yield from (("distance", int(said) == distance) for said, _ in rows("distance", loop))
    if not carrier:
        yield "same iteration", bool(rows("same iteration", found.distances[-1][0]))
        return
    yield "carried", bool(rows("carried", carrier))
    for loop, distance in found.distances[len(found.outside) :]:
        if loop != carrier:
            yield "inner direction", (direction(distance), "") in rows("inner", carrier, loop)
        for bounds, condition in rows("within if", carrier, loop):
            low, high = map(int, bounds.split())
            yield "assumption", low <= distance <= high or not holds(condition, arguments, found, function)
    for _, condition in rows("removed if", carrier):
        yield "assumption", not holds(condition, arguments, found, function)
    if says("parallel", carrier, carrier):
        # Only an accumulator may be read across iterations, and only its own store repeated.
        reader = {"flow": found.sink, "anti": found.source}.get(found.kind)
        reduces = any(key[:2] == ("reduction", carrier) for key in answers)
        yield "parallel", says("reduction", carrier, reader) if reader else reduces and found.source == found.sink
    if says("vectorise", carrier, carrier) and found.through_memory and span == 1:
        source, sink = (int(re.sub(r"\D", "", name)) for name in (found.source, found.sink))
        yield "vectorise", source <= sink or bool(rows("checked", carrier))


def doubled(trace: Trace, answers: Answers) -> Iterator[Dependence]:
    """Flows by which a parallel loop takes one stored value into two accumulators."""
    readers: dict[tuple[str, str], str] = {}
    for found in sorted(trace.dependences):
        loop = next((loop for loop, distance in found.distances if distance), "")
        is_parallel = ("parallel", loop, loop, loop, loop, "") in answers
        is_read = is_parallel and found.through_memory and found.kind == "flow"
        if is_read and readers.setdefault((loop, found.source), found.sink) != found.sink:
            yield found


def shows_partial_result(loop: str, accumulator: str, trace: Trace, function: Function) -> bool:
    """Whether the loop does more with what comes from the accumulator than add to it and store it in one place."""
    body = [each for block in function.blocks.values() if loop in block.loops for each in block.instructions]
    running = {accumulator}
    while grown := {each.name for each in body if running & set(each.operands)} - running:
        running |= grown
    users = [each for each in body if each.name in running - {accumulator}]
    if any(each.opcode not in ("add", "phi", "store") for each in users):
        return True
    sizes = {each.name: each.size for each in users if each.opcode == "store"}
    written: dict[tuple[str, Iterations], set[int]] = defaultdict(set)
    for place, touches in trace.touched.items():
        for name, _, then in touches:
            if name in sizes:
                written[name, then[: function.blocks[loop].loops.index(loop)]].add(place)
    return any(len(places) > sizes[name] for (name, _), places in written.items())


def check(seed: int, options: list[str]) -> tuple[Counter[str], list[str]]:
    """Figures for one batch, and its nests on which the rules are wrong."""
    random = Random(seed)
    functions = {name: Nest(random, name).code for name in (f"nest{index}" for index in range(BATCH))}
    figures: Counter[str] = Counter()
    wrong = []
    for name, answers in ask(functions, options).items():
        function, faults, carried = functions[name], [], set()
        for _ in range(RUNS):
            arguments = arguments_for(random, function)
            try:
                trace = Trace(function, arguments)
            except Undefined:
                continue
            figures["runs"] += 1
            faults += [f"seed {seed}: wrong reduction for {found}\n{function}" for found in doubled(trace, answers)]
            for _, loop, _, accumulator, *_ in (key for key in answers if key[0] == "reduction"):
                figures["reduction"] += 1
                if shows_partial_result(loop, accumulator, trace, function):
                    faults.append(f"seed {seed}: wrong reduction for {accumulator} in {loop}\n{function}")
            for found in sorted(trace.dependences):
                carried |= {
                    (loop, found.source, found.sink, found.kind) for loop, distance in found.distances if distance
                }
                for what, right in claims(found, answers, arguments, function):
                    figures[what] += 1
                    if not right:
                        faults.append(f"seed {seed}: wrong {what} for {found} with {arguments}\n{function}")
        reported = {(key[1], *key[3:]) for key in answers if key[0] == "carried"}
        figures.update(reported=len(reported), seen=len(reported & carried))
        wrong += faults[:1]
    return figures, wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nests", type=int, default=5000, help=f"rounded up to a multiple of {BATCH}")
    parser.add_argument("--seed", type=int, default=0, help="of the first batch")
    parser.add_argument("--rules", help="a folder of edited rules")
    arguments = parser.parse_args()
    options = ["--rules", arguments.rules] if arguments.rules else []
    results = [check(arguments.seed + batch, options) for batch in range(-(-arguments.nests // BATCH))]
    figures: Counter[str] = sum((each for each, _ in results), Counter())
    wrong = [text for _, texts in results for text in texts]
    runs, reported, seen = (figures.pop(name, 0) for name in ("runs", "reported", "seen"))
    print(*wrong[:3], sep="\n")
    print("claims checked:", ", ".join(f"{what} {count}" for what, count in sorted(figures.items())))
    print(f"{seen} of {reported} reported carried dependences came about in {runs} runs")
    print(f"{BATCH * len(results)} nests, {len(wrong)} wrong")
    sys.exit(bool(wrong) or seen <= LEAST_SEEN * reported)


if __name__ == "__main__":
    main()

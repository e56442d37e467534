"""What LLVM 22 and Polly say about each loop of a module.

The module must be in loop-simplify and LCSSA form with named blocks:
opt-22 -passes='function(loop-simplify,lcssa,instnamer)'.
"""

import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# A function's name and a block's.
Key = tuple[str, str]
Loops = dict[Key, dict[str, Any]]

NAME = r'(?:"[^"]*"|[-\w.$]+)'
ON_LOOP = re.compile(r"on loop %(.+) in function (.+?)(?: \*\*\*)?$")


def loop_of(line: str) -> Key:
    found = ON_LOOP.search(line)
    if not found:
        raise ValueError(f"opt-22 names no loop in: {line}")
    return found[2], found[1]


def opt(module: Path, *arguments: str) -> list[str]:
    done = subprocess.run(
        ["opt-22", *arguments, module],
        capture_output=True,
        text=True,
        errors="replace",
        check=True,
    )
    return (done.stdout + done.stderr).splitlines()


def printed(module: Path, passes: str, *arguments: str) -> list[str]:
    return opt(module, "-disable-output", f"-passes={passes}", *arguments)


def forest(module: Path) -> Loops:
    loops: Loops = {}
    open_loops: list[str] = []
    for line in printed(module, "print<loops>"):
        if found := re.match(r"Loop info for function '(.*)':", line):
            function, open_loops = found[1], []
        elif found := re.search(r"Loop at depth (\d+) containing: (.*)", line):
            depth = int(found[1])
            blocks = [name.strip('"') for name in re.findall(f"%({NAME})", found[2])]
            open_loops[depth - 1 :] = [blocks[0]]
            parent = open_loops[-2] if depth > 1 else None
            loops[function, blocks[0]] = {
                "parent": parent,
                "depth": depth,
                "blocks": sorted(blocks),
            }
    return loops


def perfect(module: Path) -> Iterator[Key]:
    for line in printed(module, "loop(print<loopnest>)", "-debug-pass-manager"):
        if line.startswith("Running pass: LoopNestPrinterPass"):
            function, header = loop_of(line)
        elif line.startswith("IsPerfect=true"):
            yield function, header


def backedge_counts(module: Path) -> Iterator[tuple[Key, str]]:
    """Yield each loop with an exact count, and that count: a decimal number, or LLVM's expression."""
    for line in printed(
        module,
        "print<scalar-evolution>",
        "-scalar-evolution-classify-expressions=false",
    ):
        if found := re.match(f"Determining loop execution counts for: @({NAME})", line):
            function = found[1].strip('"')
        elif found := re.match(
            f"Loop %({NAME}): (?:<multiple exits> )?backedge-taken count is (.*)", line
        ):
            count = found[2]
            if constant := re.fullmatch(r"i(\d+) (-?\d+|true|false)", count):
                value = {"true": "1", "false": "0"}.get(constant[2], constant[2])
                count = str(int(value) % 2 ** int(constant[1]))
            yield (function, found[1].strip('"')), count


def versioned(module: Path) -> Iterator[Key]:
    lines = printed(
        module,
        "loop(loop-versioning-licm)",
        "-debug-pass-manager",
        "-pass-remarks=loop-versioning-licm",
    )
    for line in lines:
        if line.startswith("Running pass: LoopVersioningLICMPass"):
            function, header = loop_of(line)
        elif "Versioned loop for LICM" in line:
            yield function, header


def predicated(module: Path, text: list[str]) -> Iterator[Key]:
    # -print-changed prints the function once per loop, so only modules with guards pay for it.
    if not any(
        re.match(r"declare .*@llvm.experimental.(guard|widenable)", line)
        for line in text
    ):
        return
    for line in printed(module, "loop(loop-predication)", "-print-changed=quiet"):
        if line.startswith("*** IR Dump After LoopPredicationPass"):
            function, header = loop_of(line)
            yield function, header


def successors(text: list[str]) -> dict[Key, list[str]]:
    edges: dict[Key, list[str]] = defaultdict(list)
    for line in text:
        if found := re.match(f"define [^@]*@({NAME})", line):
            function = found[1].strip('"')
        elif found := re.match(f"({NAME}):\\s+; preds = (.*)", line):
            for predecessor in re.findall(f"%({NAME})", found[2]):
                edges[function, predecessor.strip('"')].append(found[1].strip('"'))
    return edges


def vectorised(module: Path, loops: Loops) -> set[Key]:
    """The loops that LLVM vectorises when cost is no object, keeping floating-point order."""
    forced = [
        "-force-vector-width=4",
        "-force-vector-interleave=1",
        "-hints-allow-reordering=false",
    ]
    edges = successors(opt(module, "-S", "-passes=loop-vectorize", *forced))
    # A vectorised loop is gone, or is left to run the remaining iterations.
    scalar: set[Key] = set()
    remainders: set[Key] = set()
    for (function, source), targets in edges.items():
        into = remainders if source.startswith("scalar.ph") else scalar
        into.update((function, block) for block in targets)
    return {key for key in loops if key in remainders or key not in scalar}


def function_sizes(module: Path) -> Counter[str]:
    """Count each function's instructions, leaving out those that canonical form adds."""
    sizes: Counter[str] = Counter()
    for line in opt(module, "-S"):
        if found := re.match(f"define [^@]*@({NAME})", line):
            function = found[1].strip('"')
        elif re.match(r"  [%a-z]", line) and not re.search(
            r"= phi |^  br label ", line
        ):
            sizes[function] += 1
    return sizes


def in_scop(module: Path, text: list[str], loops: Loops) -> list[Key]:
    edges = successors(text)
    regions: dict[str, list[set[str]]] = defaultdict(list)
    for line in printed(
        module,
        "polly-custom<detect>",
        "-polly-print-detect",
        "-polly-process-unprofitable",
    ):
        if found := re.match(r"Detected Scops in Function (.*)", line):
            function = found[1]
        elif found := re.match(r"Valid Region for Scop: (.*) => (.*)", line):
            region: set[str] = set()
            todo = [found[1]]
            while todo:
                block = todo.pop()
                if block != found[2] and block not in region:
                    region.add(block)
                    todo += edges[function, block]
            regions[function].append(region)
    return [
        key
        for key, loop in loops.items()
        if any(r.issuperset(loop["blocks"]) for r in regions[key[0]])
    ]


def reference(module: Path) -> Loops:
    """Map (function, header) to the loop's shape and to LLVM's verdicts on it."""
    loops = forest(module)
    if not loops:
        return loops
    text, counts = opt(module, "-S"), dict(backedge_counts(module))
    for key, loop in loops.items():
        loop["backedge_count"] = counts.get(key)
    verdicts = {
        "perfect": set(perfect(module)),
        "counted": set(counts),
        "scop": set(in_scop(module, text, loops)),
        "version": set(versioned(module)),
        "predicate": set(predicated(module, text)),
        "vectorise": vectorised(module, loops),
    }
    return {
        key: loop | {name: key in hits for name, hits in verdicts.items()}
        for key, loop in loops.items()
    }

"""Time `loopfacts datalog` on transitive closure and points-to, beside compiled Ascent and crepe.

The inputs are seeded random graphs. Each time includes reading them, and leaves out the peers' compilation.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from .tools import LOOPFACTS, ROOT, Command, add_rounds, least_seconds, print_header, print_row, run

# By program: the number of nodes, and of rows in each input.
PROGRAMS = {
    "closure": (1500, {"edge": 3000}),
    "points-to": (8000, {"address": 1600, "assign": 6400, "load": 1200, "store": 1200}),
}


def build_peers() -> str:
    manifest = ROOT / "engines/Cargo.toml"
    messages = run("cargo", "build", "--release", "--example=peers", "--message-format=json", "--manifest-path", manifest)
    return str(next(filter(None, (json.loads(line).get("executable") for line in messages.splitlines()))))


def main(arguments: argparse.Namespace) -> bool:
    peers = build_peers()
    print_header("Program", "Rows", "`loopfacts datalog` (s)", "Ascent (s)", "crepe (s)", "Over Ascent", "Over crepe")
    for name, (nodes, inputs) in PROGRAMS.items():
        with tempfile.TemporaryDirectory() as folder:
            node = random.Random(1).randrange
            for relation, rows in inputs.items():
                pairs = sorted({f"{node(nodes)}\t{node(nodes)}\n" for _ in range(rows)})
                Path(folder, f"{relation}.facts").write_text("".join(pairs))
            commands: list[Command] = [
                [LOOPFACTS, "datalog", ROOT / f"engines/{name}.dl", "-F", folder, "--max-rows=0", "--timeout=0"],
                [peers, "ascent", folder],
                [peers, "crepe", folder],
            ]
            sizes = {int(run(*command).split()[1]) for command in commands}
            if len(sizes) > 1:
                print(f"{name}: the engines disagree: {sizes}")
                return False
            ours, ascent, crepe = least_seconds(commands, arguments.rounds)
        figures = (ours, ascent, crepe, ours / ascent, ours / crepe)
        print_row([name, f"{sizes.pop():,}", *(f"{figure:.2f}" for figure in figures)])
    return True


def configure(parser: argparse.ArgumentParser) -> None:
    add_rounds(parser)
    parser.set_defaults(run=main)

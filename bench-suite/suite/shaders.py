"""Peels shaders beside spirv-opt.

It validates each rewritten shader, runs compute shaders before and after on a Vulkan driver, and
fails where only spirv-opt peels.
"""

import argparse
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from . import glsl
from .tools import LOOPFACTS, ROOT, Figure, least_seconds, print_header, print_row, run

PEER = ["spirv-opt", "--eliminate-local-multi-store", "--eliminate-dead-code-aggressive", "--loop-peeling"]
# Flags for glslang, and for spirv-opt after it. The shaders take turns.
BUILDS: list[tuple[list[str], list[str]]] = [
    ([], []),
    (["-g"], []),
    ([], ["-O"]),
    (["-gVS"], []),
    (["--target-env", "vulkan1.3"], ["--ssa-rewrite", "--merge-blocks"]),
]


def generate(first_seed: int, count: int, folder: Path) -> list[Path]:
    """`count` compute shaders, and a tenth as many for each of two other stages."""
    sources = []
    for stage, shaders in [("comp", count), ("vert", count // 10), ("frag", count // 10)]:
        for seed in range(first_seed, first_seed + shaders):
            sources.append(folder / f"{seed}.{stage}")
            sources[-1].write_text(glsl.shader(seed, stage))
    return sources


def build(source: Path, folder: Path) -> Path:
    flags, passes = (
        BUILDS[int(source.stem) % len(BUILDS)] if source.stem.isdigit() else (["--target-env", "vulkan1.1"], [])
    )
    module = folder / f"{source.name}.spv"
    run("glslangValidator", "-V", *flags, source, "-o", module)
    if passes:
        run("spirv-opt", *passes, module, "-o", module)
    return module


def loops(module: Path) -> int:
    return run("spirv-dis", module).count(b"OpLoopMerge")


def peer_peels(module: Path) -> bool:
    output = module.with_suffix(".peer")
    done = subprocess.run([*PEER, module, "-o", output], capture_output=True, check=False)
    return done.returncode == 0 and loops(output) > loops(module)


def check_one(folder: Path, source: Path) -> list[str]:
    """What became of the shader. Failures are in capitals."""
    before = build(source, folder)
    after, runner = before.with_suffix(".after.spv"), folder / "run_shader"
    outcomes = ["shaders", *["peeled by spirv-opt"] * peer_peels(before)]
    try:
        run(LOOPFACTS, "rewrite", "--force", before, "-o", after)
        if before.read_bytes() == after.read_bytes():
            return outcomes + ["MISSED"] * ("peeled by spirv-opt" in outcomes)
        outcomes.append("peeled by loopfacts")
        run("spirv-val", "--target-env", "vulkan1.3", after)
    except subprocess.CalledProcessError as error:
        print(source.name, error.stderr.decode(errors="replace"))
        return [*outcomes, "INVALID"]
    if source.suffix == ".comp":
        outcomes.append("run before and after")
        if any(run(runner, before, seed) != run(runner, after, seed) for seed in "123"):
            outcomes.append("DIFFERENT")
    return outcomes


def check(arguments: argparse.Namespace, folder: Path) -> bool:
    run("cc", ROOT / "shaders/run_shader.c", "-lvulkan", "-o", folder / "run_shader")
    sources = arguments.files or generate(arguments.seed, arguments.count, folder)
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for source, outcomes in zip(sources, pool.map(partial(check_one, folder), sources), strict=True):
            totals.update(outcomes)
            for failure in filter(str.isupper, outcomes):
                print(f"{source.name}: {failure}", flush=True)
    print_header("Outcome", "Count")
    for outcome in [
        "shaders",
        "peeled by spirv-opt",
        "peeled by loopfacts",
        "run before and after",
        "MISSED",
        "INVALID",
        "DIFFERENT",
    ]:
        print_row([outcome.lower() if outcome.isupper() else outcome, totals[outcome]])
    return not any(map(str.isupper, totals))


def figures(_module: Path, rounds: int) -> Iterator[Figure]:
    peer = ours = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        modules = [build(source, folder) for source in generate(0, 100, folder)]
        for module in modules:
            files: list[str | Path] = [module, "-o", folder / "out.spv"]
            times = least_seconds([[*PEER, *files], [LOOPFACTS, "rewrite", *files]], rounds)
            peer, ours = peer + times[0], ours + times[1]
    each = 1000 / len(modules)
    yield Figure("`rewrite` a shader", "CPU (ms)", ours * each, "`spirv-opt --loop-peeling`", peer * each)


def main(arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        return check(arguments, folder)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, help="GLSL sources to check, in place of generated ones")
    parser.add_argument("--count", type=int, default=500, help="how many compute shaders to generate")
    parser.add_argument("--seed", type=int, default=0, help="that of the first")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to leave the shaders")
    parser.set_defaults(run=main)

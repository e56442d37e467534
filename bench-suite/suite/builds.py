"""Builds a library and its workload from nothing, plainly or through a wrapper."""

import os
import re
import shutil
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .corpus import Library, flat_name, manifest
from .tools import LOOPFACTS, ROOT, cpu_seconds, run

WORKLOADS = ROOT / "workloads"


def catalogue() -> dict[str, Library]:
    return manifest() | manifest(ROOT / "libraries.toml")


@dataclass
class Options:
    wrapper: Mapping[str, str] | None = None
    """The variables of the wrapper, or None for a plain build."""
    level: str | None = None
    """The level of x86-64 that the compiler may assume."""
    line_tables: bool = False
    one_unit: bool = False
    """Each crate is one codegen unit, as the wrapper makes those that it rewrites."""


@dataclass
class Build:
    program: Path
    seconds: float
    log: str

    def loops(self) -> str:
        counts = re.findall(r": (\d+) loops?, (\d+) rewritten(?:, at .*)?$", self.log, re.MULTILINE)
        return f"{sum(int(each[1]) for each in counts)} of {sum(int(each[0]) for each in counts)}"


def build_c(library: Library, root: Path, driver: Path, program: Path, options: Options, env: dict[str, str]) -> None:
    compiler = ["clang-22"] if options.wrapper is None else [LOOPFACTS, "cc"]
    sources = library.source_files(root)
    flags = ["-O3", "-w", *library.c_flags(root, program.parent), *["-gline-tables-only"] * options.line_tables]
    if options.level:
        # Fused multiplications and additions would change the results.
        flags += [f"-march={options.level}", "-ffp-contract=off"]

    def compile_one(source: Path) -> Path:
        output = program.parent / flat_name(source, ".o")
        run(*compiler, *flags, "-c", source, "-o", output, cwd=root, env=env)
        return output

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        objects = list(pool.map(compile_one, sources))
    # The workload's own loops stay out of the counts.
    run("clang-22", *flags, f"-I{sources[0].parent}", driver, *objects, "-lm", "-o", program, cwd=root)


def build_rust(library: Library, driver: Path, program: Path, options: Options, env: dict[str, str]) -> None:
    folder = program.parent
    library.write_host(folder, driver.read_text())
    if options.level:
        env = {**env, "RUSTFLAGS": f"-Ctarget-cpu={options.level}"}
    if options.line_tables:
        env = {**env, "CARGO_PROFILE_RELEASE_DEBUG": "line-tables-only"}
    if options.one_unit:
        env = {**env, "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "1"}
    cargo, target = (["cargo"], "target") if options.wrapper is None else ([LOOPFACTS, "cargo"], "target/loopfacts")
    run(*cargo, "build", "--release", "--target-dir=target", cwd=folder, env=env)
    shutil.copy(folder / target / "release/host", program)


def build(name: str, folder: Path, options: Options) -> Build:
    library, program, log = catalogue()[name], folder / "program", folder / "log"
    root = library.fetch()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    log.touch()
    env = {**(options.wrapper or {}), "LOOPFACTS_CC": "clang-22", "LOOPFACTS_LOG": str(log)}
    if library.rust:
        seconds = cpu_seconds(lambda: build_rust(library, WORKLOADS / f"{name}.rs", program, options, env))
    else:
        seconds = cpu_seconds(lambda: build_c(library, root, WORKLOADS / f"{name}.c", program, options, env))
    return Build(program, seconds, log.read_text())

"""Builds one program plainly and rewritten, and runs both."""

import os
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LOOPFACTS = os.environ.get("LOOPFACTS", "loopfacts")
STOPPED = "stopped"
# How `rewrite` tells of each.
REWRITES = {
    "version": "versioned",
    "predicate": "out of a fast copy",
    "peel": "peeled",
    "split": "into runs",
    "reorder": "in strips",
}


class Broken(Exception):
    """A compiler or loopfacts failed."""


@dataclass
class Way:
    """How to build a program."""

    bits: int
    is_forced: bool
    is_wrapped: bool
    first_level: str
    """Of the compilation before the rewrite. The wrappers have no other."""
    last_level: str
    c_flags: list[str]
    settings: dict[str, int]
    has_wide_copies: bool
    rules: str | None


def succeed(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, check=False, capture_output=True, text=True, timeout=900, cwd=cwd, env=os.environ | (env or {})
    )
    if done.returncode:
        raise Broken(f"{' '.join(map(str, command))}\n{done.stderr[-3000:]}")
    return done.stdout + done.stderr


@cache
def rust_libraries() -> list[str]:
    folder = succeed("rustc", "--print=target-libdir").strip()
    return ["-fPIC", *map(str, Path(folder).glob("libstd-*.so")), f"-Wl,-rpath,{folder}"]


def c_flags(way: Way) -> list[str]:
    return [f"-m{way.bits}", "-msse2", "-mfpmath=sse", "-w", way.first_level, *way.c_flags]


def link_flags(source: Path, way: Way) -> list[str]:
    return (
        rust_libraries()
        if source.suffix == ".rs"
        else [f"-m{way.bits}", "-lm", *["-lstdc++"] * (source.suffix == ".cpp")]
    )


def to_module(source: Path, way: Way) -> Path:
    module = source.with_name("plain.bc")
    if source.suffix == ".rs":
        flags = [
            "--edition=2021",
            "-O",
            "--cap-lints=allow",
            "-Ccodegen-units=1",
            "-Clinker-plugin-lto",
            "--emit=llvm-bc",
        ]
        succeed("rustc", *flags, source, "-o", module)
    else:
        succeed("clang-22", *c_flags(way), "-flto=thin", "-c", source, "-o", module)
    return module


def to_program(module: Path, source: Path, way: Way, level: str) -> Path:
    succeed("clang-22", level, "-w", module, *link_flags(source, way), "-o", module.with_suffix(""))
    return module.with_suffix("")


def through_rewrite(module: Path, source: Path, way: Way) -> tuple[Path, Counter[str]]:
    """With the number of functions that each rewrite changed, and that `any` and `several` did."""
    options = [f"--set={name}={value}" for name, value in way.settings.items()] + ["--force"] * way.is_forced
    options += ["--cpu=x86-64-v3"] * way.has_wide_copies + [f"--rules={way.rules}"] * bool(way.rules)
    told = succeed(LOOPFACTS, "rewrite", "-j1", *options, module, "-o", rewritten := module.with_name("rewritten.bc"))
    lines = re.findall(r" in (?:\w+::)?(k\d+|func_\d+|main)\b(.*)", told)
    changed = {(function, name) for function, text in lines for name, word in REWRITES.items() if word in text}
    by_function = Counter(function for function, _ in changed).values()
    counts = Counter(name for _, name in changed) + Counter(
        any=len(by_function), several=sum(each > 1 for each in by_function)
    )
    return to_program(rewritten, source, way, way.last_level), counts


def through_wrapper(source: Path, way: Way) -> tuple[Path, Counter[str]]:
    folder, log = source.parent, source.with_name("log")
    env = {
        "LOOPFACTS_LOG": str(log),
        "LOOPFACTS_SET": ",".join(f"{name}={value}" for name, value in way.settings.items()),
    }
    env |= {
        "LOOPFACTS_FORCE": "1" * way.is_forced,
        "LOOPFACTS_CPU": "x86-64-v3" * way.has_wide_copies,
        "LOOPFACTS_RULES": way.rules or "",
    }
    env = {name: value for name, value in env.items() if value}
    if source.suffix == ".rs":
        (folder / "Cargo.toml").write_text(
            f'package = {{ name = "loops", edition = "2021" }}\nbin = [{{ name = "loops", path = "{source.name}" }}]'
        )
        succeed(
            LOOPFACTS,
            "cargo",
            "build",
            "--release",
            "--target-dir=target",
            cwd=folder,
            env=env | {"RUSTFLAGS": "--cap-lints=allow"},
        )
        program = folder / "target/loopfacts/release/loops"
    else:
        command = "c++" if source.suffix == ".cpp" else "cc"
        succeed(LOOPFACTS, command, *c_flags(way), source, "-lm", "-o", program := folder / "wrapped", env=env)
    if "kept the original code" in (told := log.read_text()):
        raise Broken(told)
    return program, Counter(wrapped=sum(map(int, re.findall(r"(\d+) rewritten", told))))


def hashes(program: Path, seconds: int) -> list[str]:
    """One for each function, up to the first that crashes or hangs."""
    done = subprocess.run(
        ["timeout", str(seconds), program], check=False, capture_output=True, text=True, errors="replace"
    )
    return done.stdout.splitlines() + [STOPPED] * bool(done.returncode)

"""Compile the libraries of corpus.toml to LLVM bitcode.

Writes OUT/LIBRARY/*.bc: optimised but not vectorised or unrolled, with line tables, in
loop-simplify and LCSSA form, every block named. Libraries already built are kept.
"""

import argparse
import fnmatch
import json
import os
import shutil
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .tools import ROOT, run

CLANG = [
    "clang-22",
    "-O2",
    "-w",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-unroll-loops",
    "-gline-tables-only",
    "-fno-discard-value-names",
]
RUSTFLAGS = (
    "--emit=llvm-bc -Copt-level=2 -Ccodegen-units=1 -Cdebuginfo=line-tables-only "
    "-Cno-vectorize-loops -Cno-vectorize-slp "
    "-Cllvm-args=-unroll-threshold=0 -Cllvm-args=-unroll-runtime=false"
)


@dataclass
class Library:
    """An entry of the manifest."""

    crate: str
    version: str
    rust: bool = False
    features: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    skip: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    empty_headers: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    """A C library's own test programs. Each entry is a pattern for them, and then other sources of each."""

    def write_host(self, work: Path, main: str = "fn main() {}") -> None:
        """Write a package whose only dependency is the library's crate."""
        (work / "src").mkdir(parents=True, exist_ok=True)
        (work / "src/main.rs").write_text(main)
        (work / "Cargo.toml").write_text(
            '[package]\nname = "host"\nversion = "0.0.0"\nedition = "2021"\n[workspace]\n'
            f'[dependencies.{self.crate}]\nversion = "={self.version}"\n'
            f"default-features = false\nfeatures = {json.dumps(self.features)}\n"
        )

    def fetch(self) -> Path:
        """Return the folder of the crate's source."""
        with tempfile.TemporaryDirectory() as work:
            self.write_host(Path(work))
            metadata = run(
                "cargo", "metadata", "--quiet", "--format-version=1", cwd=Path(work)
            )
        packages = json.loads(metadata)["packages"]
        return next(
            Path(p["manifest_path"]).parent for p in packages if p["name"] == self.crate
        )

    def source_files(self, root: Path) -> list[Path]:
        return [
            path.relative_to(root)
            for pattern in self.sources
            for path in sorted(root.glob(pattern))
            if not any(fnmatch.fnmatch(path.name, skip) for skip in self.skip)
        ]

    def c_flags(self, root: Path, work: Path) -> list[str]:
        """For a compiler that runs in `root`. Writes the empty headers to `work`."""
        for header in self.empty_headers:
            (work / header).touch()
        folders = [path for pattern in self.includes for path in sorted(root.glob(pattern))]
        return [*self.flags, *(f"-I{folder.relative_to(root)}" for folder in folders), f"-I{work}"]


def manifest(path: Path = ROOT / "corpus.toml") -> dict[str, Library]:
    return {
        name: Library(**entry)
        for name, entry in tomllib.loads(path.read_text()).items()
    }


def flat_name(source: Path, suffix: str) -> str:
    return "_".join(source.with_suffix(suffix).parts[-2:])


def canonicalise(source: Path, target: Path) -> None:
    run(
        "opt-22",
        "-passes=function(loop-simplify,lcssa,instnamer)",
        source,
        "-o",
        target,
    )


def build_rust(library: Library, work: Path, out: Path) -> None:
    library.write_host(work)
    env = {"RUSTFLAGS": RUSTFLAGS, "CARGO_TARGET_DIR": str(work / "target")}
    run("cargo", "build", "--quiet", "--release", cwd=work, env=env)
    name = library.crate.replace("-", "_")
    (bitcode,) = (work / "target/release/deps").glob(f"{name}-*.bc")
    canonicalise(bitcode, out / f"{name}.bc")


def build_c(library: Library, work: Path, out: Path) -> None:
    root = library.fetch()
    flags = library.c_flags(root, work)

    def compile_one(source: Path) -> None:
        name = flat_name(source, ".bc")
        run(
            *CLANG,
            *flags,
            "-emit-llvm",
            "-c",
            source,
            "-o",
            work / name,
            cwd=root,
        )
        canonicalise(work / name, out / name)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, library.source_files(root)))


def main(arguments: argparse.Namespace) -> bool:
    out = arguments.out.resolve()
    for name, library in manifest(arguments.manifest).items():
        if not (out / name).exists():
            with tempfile.TemporaryDirectory() as folder:
                work, staged = Path(folder), Path(folder) / "out"
                staged.mkdir()
                (build_rust if library.rust else build_c)(library, work, staged)
                out.mkdir(parents=True, exist_ok=True)
                shutil.move(staged, out / name)
        print(f"{name}: {len(list((out / name).glob('*.bc')))} modules", flush=True)
    return True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--manifest", type=Path, default=ROOT / "corpus.toml")
    parser.set_defaults(run=main)

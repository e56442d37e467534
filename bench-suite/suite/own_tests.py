"""Runs the tests that a library ships, with every legal rewrite forced."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from .builds import Build, Options, build, catalogue
from .corpus import Library
from .tools import LOOPFACTS, Command, print_row

FORCED = {"LOOPFACTS_FORCE": "1", "LOOPFACTS_NO_OBSERVE": "1"}


def rust_tests(library: Library, folder: Path, env: dict[str, str] | None) -> dict[str, bool]:
    shutil.copytree(library.fetch(), folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("rust-toolchain*"))
    manifest = folder / "Cargo.toml"
    # These are for benchmarks and browsers, and take longer to build than all the rest.
    text = re.sub(
        r"^\[.*dev-dependencies\.(criterion|wasm-bindgen.*)\]\n(?:[^[\n].*\n|\n)*",
        "",
        manifest.read_text(),
        flags=re.MULTILINE,
    )
    manifest.write_text(text + "\n[workspace]\n")
    command = ["cargo"] if env is None else [LOOPFACTS, "cargo"]
    command += ["test", "--release", "--lib", "--no-default-features", f"--features={','.join(library.features)}"]
    done = subprocess.run(
        command, check=False, capture_output=True, text=True, cwd=folder, env=os.environ | (env or {})
    )
    if "\nrunning " not in done.stdout:
        raise OSError(f"{library.crate}: its tests do not build:\n{done.stderr[-2000:]}")
    results = {
        name: result == "ok"
        for name, result in re.findall(r"^test (.*) \.\.\. (ok|FAILED)$", done.stdout, re.MULTILINE)
    }
    return results if "\ntest result:" in done.stdout else results | {"the harness": False}


def c_tests(name: str, library: Library, folder: Path, env: dict[str, str] | None) -> dict[str, bool]:
    root, results = library.fetch(), {}
    build(name, folder, Options(env))
    subprocess.run(["ar", "rc", "library.a", *folder.glob("*.o")], check=True, cwd=folder)
    for pattern, *others in map(str.split, library.tests):
        for source in sorted(root.glob(pattern)):
            compiler = ["clang-22"] if env is None else [LOOPFACTS, "cc"]
            flags = ["-O3", "-w", *library.c_flags(root, folder), "-I.", f"-I{library.sources[0].split('/')[0]}"]
            compile_it: Command = [*compiler, *flags, source, *others, folder / "library.a", "-lm", "-o", folder / "test"]
            subprocess.run(compile_it, check=True, capture_output=True, cwd=root, env=os.environ | (env or {}))
            results[source.name] = not subprocess.run(
                [folder / "test"], check=False, capture_output=True, cwd=folder
            ).returncode
    return results


def own_tests(name: str, work: Path) -> bool:
    library, log = catalogue()[name], work / "forced/log"
    if not library.rust and not library.tests:
        return True

    def results(folder: Path, env: dict[str, str] | None) -> dict[str, bool]:
        return rust_tests(library, folder, env) if library.rust else c_tests(name, library, folder, env)

    forced = results(log.parent, FORCED | {"LOOPFACTS_LOG": str(log)})
    failed = {test for test, passed in forced.items() if not passed}
    anyway = {test for test, passed in results(work / "plain", None).items() if not passed} if failed else set()
    loops = Build(log, 0, log.read_text()).loops()
    print_row([name, loops, len(forced) - len(failed), len(failed & anyway), ", ".join(sorted(failed - anyway)) or 0])
    return failed <= anyway

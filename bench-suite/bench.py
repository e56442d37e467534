#!/usr/bin/env python3
"""Benchmarks and checks of loopfacts beside LLVM. LOOPFACTS names the binary."""

import argparse
import subprocess
import sys

from suite import (
    agree,
    corpus,
    engines,
    growth,
    guard_loops,
    kernels,
    libraries,
    mutants,
    nests,
    proofs,
    queries,
    report,
    robustness,
    shaders,
    speed,
    store,
    study,
)

COMMANDS = {
    "corpus": (corpus.__doc__, corpus.configure),
    "agree": (agree.__doc__, agree.configure),
    "guard-loops": (guard_loops.__doc__, guard_loops.configure),
    "kernels": (kernels.__doc__, kernels.configure),
    "nests": (nests.__doc__, nests.configure),
    "speed": (speed.__doc__, speed.configure),
    "growth": (growth.__doc__, growth.configure),
    "libraries": (libraries.__doc__, libraries.configure),
    "prove": (proofs.__doc__, proofs.configure),
    "mutants": (mutants.__doc__, mutants.configure),
    "shaders": (shaders.__doc__, shaders.configure),
    "report": (report.__doc__, report.configure),
    "robustness": (robustness.__doc__, robustness.configure),
    "queries": (queries.__doc__, queries.configure),
    "store": (store.__doc__, store.configure),
    "study": (study.__doc__, study.configure),
    "engines": (engines.__doc__, engines.configure),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (text, configure) in COMMANDS.items():
        summary = (text or "").splitlines()[0]
        configure(
            commands.add_parser(
                name,
                help=summary,
                description=text,
                formatter_class=argparse.RawDescriptionHelpFormatter,
            )
        )
    arguments = parser.parse_args()
    try:
        return 0 if arguments.run(arguments) else 1
    except subprocess.CalledProcessError as error:
        stderr = (
            error.stderr.decode(errors="replace")
            if isinstance(error.stderr, bytes)
            else error.stderr
        )
        print(f"{error}\n{stderr or ''}", file=sys.stderr)
    except OSError as error:
        print(error, file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())

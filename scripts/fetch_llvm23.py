"""Installs conda-forge's libLLVM 23 in the given folder."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def fetch(folder: str) -> None:
    packages = await solve(["conda-forge"], ["libllvm23"], virtual_packages=VirtualPackage.detect())
    await install(packages, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1]))

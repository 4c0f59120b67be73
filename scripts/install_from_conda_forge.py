"""python install_from_conda_forge.py FOLDER PACKAGE, for programs that pip cannot install, such as Java."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str, package: str) -> None:
    packages = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(packages, folder, show_progress=sys.stderr.isatty())


asyncio.run(main(*sys.argv[1:]))
os._exit(0)  # Rattler's threads can outlive the interpreter and crash it as it shuts down.

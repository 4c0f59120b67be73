"""Install conda-forge's OpenJDK 17 into the folder given."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(prefix: str) -> None:
    packages = await solve(["conda-forge"], ["openjdk 17.*"], virtual_packages=VirtualPackage.detect())
    await install(packages, prefix, show_progress=sys.stderr.isatty())


asyncio.run(main(sys.argv[1]))
os._exit(0)  # Rattler's threads can outlive the interpreter and crash it as it shuts down.

"""Installs the CPU runtimes that Cruller is compared with, from conda-forge, where no loader finds them by itself."""

import asyncio

import rattler
from runtimes import PEER_PACKAGES, PEERS


async def install(name: str, package: str) -> None:
    """Does nothing if the prefix has a record of the package."""
    prefix = PEERS / name
    if any(prefix.glob("conda-meta/" + package.replace("=", "-") + "*.json")):
        return
    print(f"Installing {package} in {prefix}", flush=True)
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    for peer, spec in PEER_PACKAGES.items():
        asyncio.run(install(peer, spec))

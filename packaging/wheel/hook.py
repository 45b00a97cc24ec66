"""Builds the library that goes into the wheel, with tools from conda-forge: they need no root, and have an old glibc.

`WHEEL_FROM` names a folder with a `cruller` command to take instead, built with Debian's packages.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

TOOLS = ["clangdev 22.1.*", "libffi", "llvmdev 22.1.*", "rust 1.96.*", "sysroot_linux-64 2.17.*", "zlib", "zstd-static"]


class Hook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            raise SystemExit("Cruller's wheel builds only on x86-64 Linux")
        root = Path(self.root)
        work, built = root / "target/wheel", os.environ.get("WHEEL_FROM")
        with_tools: list[str | Path] = [] if built else ["sh", root / "packaging/with-tools", work / "tools"]
        if not built:
            subprocess.run([sys.executable, root / "packaging/conda_prefix.py", work / "tools", *TOOLS], check=True)
            cargo = ["cargo", "build", "--release", "--locked", "--package=cruller", f"--target-dir={work}"]
            subprocess.run([*with_tools, *cargo], cwd=root, check=True)

        library, notices = work / "libcruller.so", work / "third-party"
        shutil.rmtree(notices, ignore_errors=True)
        subprocess.run([*with_tools, sys.executable, root / "packaging/notices.py", notices], check=True)
        subprocess.run([*with_tools, "strip", "-o", library, Path(built or work / "release", "cruller")], check=True)
        build_data["force_include"] = {
            str(library): "cruller/libcruller.so",
            str(notices): f"cruller-{self.metadata.version}.dist-info/licenses/third-party",
        }
        # `make wheel` has auditwheel work out the manylinux tag.
        build_data.update(tag="py3-none-linux_x86_64", pure_python=False)

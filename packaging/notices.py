"""Gathers the licences of all that is linked into Cruller, in a folder for each part."""

import argparse
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
# The static libraries, with the packages that hold their notices in Debian and in conda-forge.
LIBRARIES = [
    ("llvm", "Apache-2.0 WITH LLVM-exception", "llvm-22-dev", "llvmdev"),
    ("clang", "Apache-2.0 WITH LLVM-exception", "libclang-22-dev", "clangdev"),
    ("libstdc++", "GPL-3.0-or-later WITH GCC-exception-3.1", "libstdc++6", "libstdcxx"),
    ("zlib", "Zlib", "zlib1g-dev", "zlib"),
    ("zstd", "BSD-3-Clause", "libzstd-dev", "zstd-static"),
]
NOTICE_NAME = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


class Part(NamedTuple):
    name: str
    licence: str
    files: list[Path]


def output(*command: str) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout.strip()


def debian_files(package: str) -> list[Path]:
    """Debian's notices name the common licences, and do not hold them."""
    notice = Path("/usr/share/doc", package, "copyright")
    named = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text(errors="replace"))
    return [notice, *(path for path in map(Path, sorted(set(named))) if path.exists())]


def conda_files(prefix: Path, package: str) -> list[Path]:
    records = (json.loads(path.read_bytes()) for path in prefix.glob(f"conda-meta/{package}-*.json"))
    folder = next(Path(record["extracted_package_dir"]) for record in records if record["name"] == package)
    return sorted(path for path in folder.glob("*/licenses/**/*") if path.is_file())


def crates() -> Iterator[Part]:
    """All that the command depends on, but for build scripts' needs. The library's are among them."""
    target = os.environ.get("CARGO_BUILD_TARGET") or output("rustc", "--print", "host-tuple")
    metadata = json.loads(
        output("cargo", "--quiet", "metadata", "--locked", "--format-version=1", f"--filter-platform={target}")
    )
    tree = output("cargo", "--quiet", "tree", "--locked", "--package=cruller", "--edges=normal", "--prefix=none")
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    for crate in metadata["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in used:
            files = sorted(
                path for path in Path(crate["manifest_path"]).parent.iterdir() if NOTICE_NAME.match(path.name)
            )
            yield Part(f"{crate['name']}-{crate['version']}", crate["license"], files)


def parts(conda_prefix: Path | None) -> Iterator[Part]:
    rust = Path(output("rustc", "--print", "sysroot"), "share/doc/rust")

    def standard_texts(licence: str) -> list[Path]:
        return [path for name in re.findall(r"[\w.-]+", licence) if (path := rust / f"licenses/{name}.txt").exists()]

    for name, licence, debian, conda in LIBRARIES:
        files = conda_files(conda_prefix, conda) + standard_texts(licence) if conda_prefix else debian_files(debian)
        yield Part(name, licence, files)
    licence = "(MIT OR Apache-2.0) AND Unicode-3.0"
    yield Part("rust-std", licence, [rust / "COPYRIGHT-library.html", *standard_texts(licence)])
    for crate in crates():
        # Some crates name their licence, and have no file for it.
        yield crate._replace(files=crate.files or standard_texts(crate.licence))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where they go")
    folder, prefix = parser.parse_args().folder, os.environ.get("CONDA_TOOLS")
    index = []
    for name, licence, files in parts(Path(prefix) if prefix else None):
        if not files:
            raise SystemExit(f"{name} has no text of its licence, {licence}")
        (folder / name).mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(file, folder / name / file.name)
        index.append(f"{name:32}{licence}\n")
    (folder / "INDEX").write_text("".join(index))


if __name__ == "__main__":
    main()

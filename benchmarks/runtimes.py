"""Selects one OpenCL runtime for a child process, and sets the times of several side by side."""

import argparse
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

PEERS = Path(os.environ.get("OCL_PEERS", Path.home() / ".cache/ocl-peers")).resolve()
PEER_PACKAGES = {"intel": "intel-opencl-rt=2026.2", "pocl": "pocl-cpu=7.1"}

# The seconds that each runtime took, or None where it failed or gave a wrong result.
Times = Sequence[float | None]


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options that every comparison takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "runtimes",
        nargs="*",
        help="intel, pocl, nvidia or a driver's path; the first gives the reference results, and the last is rated. "
        "With @O0 or @O2 after it, a runtime gets its kernels as SPIR-V that is optimised so",
    )
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--scale", type=int, default=1, help="1 suits a CPU, and 16 a GPU")
    parser.add_argument("--rounds", type=int, default=3, help="the first has an empty kernel cache")
    parser.add_argument("--only", default="", help="a regular expression over the rows' names")
    parser.add_argument("--json", type=Path, help="also write the speed-ups to this file")
    return parser


def parse_for_one(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """For a benchmark that rates a single runtime, which is given as `runtime`."""
    args = parser.parse_args()
    if len(args.runtimes) != 1:
        parser.error("name one runtime")
    args.runtime = args.runtimes[0]
    return args


def environment(runtime: str, folder: Path) -> dict[str, str]:
    """A loader that sees only this runtime, and a kernel cache in `folder`."""
    env = dict(os.environ, XDG_CACHE_HOME=str(folder / "cache"), CUDA_CACHE_PATH=str(folder / "cuda"))
    env.pop("OCL_ICD_FILENAMES", None)
    runtime, _, env["SPIRV_LEVEL"] = runtime.partition("@O")
    if runtime in PEER_PACKAGES:
        env["OCL_ICD_VENDORS"] = f"{PEERS / runtime}/etc/OpenCL/vendors/"
        # The peers need a newer one than numpy loads.
        env["LD_PRELOAD"] = str(PEERS / runtime / "lib/libstdc++.so.6")
    else:
        library = "libnvidia-opencl.so.1" if runtime == "nvidia" else Path(runtime).resolve()
        (folder / "runtime.icd").write_text(f"{library}\n")
        env["OCL_ICD_VENDORS"] = f"{folder}/"
    return env


def speedup(times: Times) -> float:
    """The last runtime against the fastest of the others: 0 where it failed, and infinite where only they did."""
    return min((time or math.inf for time in times[:-1]), default=math.inf) / times[-1] if times[-1] else 0


def shown(seconds: float | None) -> str:
    if not seconds:
        return "WRONG"
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.2f} us"


def print_table(runtimes: Sequence[str], rows: Mapping[str, Times]) -> None:
    print(" " * 30 + "".join(f"{Path(runtime).name[-13:]:>14}" for runtime in runtimes) + "   speed-up")
    for row, times in rows.items():
        print(f"{row:30}" + "".join(f"{shown(time):>14}" for time in times) + f"{speedup(times):10.2f}x")

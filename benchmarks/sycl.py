"""Runs a SYCL program or a dpnp script on several runtimes, checks that their results agree, and prints the times."""

import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import runtimes

PRINTED = "printf says 7, 0.50 and text"

# For each row: the seconds of its first run and of its best, and its checksum. The row "start" has only the first.
Figures = dict[str, list[float]]


def measure(command: list[str], runtime: str, folder: Path) -> Figures:
    environment = runtimes.environment(runtime, folder) | {"SYCL_DEVICE_ALLOWLIST": "BackendName:opencl"}
    lines = subprocess.check_output(command, env=environment, text=True).splitlines()
    return {name: list(map(float, rest)) for name, *rest in (line.split() for line in lines if line != PRINTED)}


def main() -> None:
    parser = runtimes.parser(__doc__)
    parser.add_argument("--command", nargs="+", required=True, help="sycl.cpp's program, or python and dpnp_arrays.py")
    args = parser.parse_args()
    if not args.runtimes:
        parser.error("name at least one runtime")
    with tempfile.TemporaryDirectory() as scratch:
        places = [(runtime, Path(tempfile.mkdtemp(dir=scratch))) for runtime in args.runtimes]
        rounds = [[measure(args.command, *place) for place in places] for _ in range(args.rounds)]

    reference = rounds[0][0]
    names = [name for name in reference if name != "start" and re.search(args.only, name)]

    def best(own: tuple[Figures, ...], name: str) -> float | None:
        agrees = all(math.isclose(one[name][2], reference[name][2], rel_tol=1e-5) for one in own)
        return min(one[name][1] for one in own) if agrees else None

    rows: dict[str, runtimes.Times] = {name: [best(own, name) for own in zip(*rounds)] for name in names}
    for label, figures in (("cold", rounds[0]), ("cached", rounds[-1])):
        rows[f"first result, {label}"] = [own["start"][0] for own in figures]
        rows[f"all first runs, {label}"] = [sum(own[name][0] for name in names) for own in figures]
    runtimes.print_table(args.runtimes, rows)
    sys.exit(0 if all(times[-1] for times in rows.values()) else 1)


if __name__ == "__main__":
    main()

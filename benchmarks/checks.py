"""What the checks cost on a set of kernels, and their speed beside Oclgrind's with --data-races."""

import argparse
import json
import math
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import runtimes
from measure import best, seconds, waited
from ocl import Device
from workload import Workload

HERE = Path(__file__).resolve().parent
# Oclgrind runs at least this share of a kernel's groups.
SHARE = 1 / 256


def whole_launch(device: Device, job: Workload) -> float:
    kernel = device.build(job.source, "run")
    buffers = device.bind(kernel, job.args)
    time = best(waited(device, device.launcher(kernel, job.global_size, job.local_size)), 0.4)
    device.release(buffers)
    return time


def from_a_share(device: Device, job: Workload) -> float:
    """The time that a whole launch would take, without the part that does not grow with its size."""
    kernel, local = device.build(job.source, "run"), job.local_size or (64, 1)[: len(job.global_size)]
    buffers = device.bind(kernel, job.args)
    counts = [size // own for size, own in zip(job.global_size, local)]

    def launch(groups: int) -> tuple[int, float]:
        """Runs a block of about this many groups from the range's corner, as wide as it can be."""
        shape = [min(groups, counts[0]), math.ceil(groups / counts[0])][: len(counts)]
        size = [count * own for count, own in zip(shape, local)]
        return math.prod(shape), seconds(waited(device, device.launcher(kernel, size, local)))

    launch(2)
    few, least = launch(2)
    many, more = launch(max(round(math.prod(counts) * SHARE), 16))
    # With large buffers, the noise of the fixed part can hide the rest.
    while more < 1.5 * least and 2 * many <= math.prod(counts):
        many, more = launch(2 * many)
    device.release(buffers)
    return max(more - least, 1e-6) / (many - few) * math.prod(counts)


def measure(library: str, **settings: str) -> dict[str, float]:
    """Runs this script again, since a runtime reads its settings once. Findings go to standard error."""
    with tempfile.TemporaryDirectory() as folder:
        env = runtimes.environment(library, Path(folder)) | settings
        command = [sys.executable, "-B", __file__, "--child", *sys.argv[1:]]
        times: dict[str, float] = json.loads(
            subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE).stdout
        )
    return times


def main() -> None:
    parser = runtimes.parser(__doc__)
    parser.add_argument("--oclgrind", metavar="LIBRARY", help="the path of liboclgrind-rt-icd.so")
    parser.add_argument("--workloads", type=Path, default=HERE / "regular.py", help="a file of kernels")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = runtimes.parse_for_one(parser)
    names = re.findall(r"^def (\w+)\(s\b", args.workloads.read_text(), re.MULTILINE)
    if not (names := [name for name in names if re.search(args.only, name)]):
        parser.error(f"no kernel of {args.workloads.name} matches")
    if args.child:
        device, workloads = Device(args.device), runpy.run_path(args.workloads)
        time = from_a_share if "OCLGRIND_DATA_RACES" in os.environ else whole_launch
        print(json.dumps({name: time(device, workloads[name](args.scale)) for name in names}))
        return

    plain, bounds = (measure(args.runtime, CRULLER_CHECK=checks) for checks in ("0", "bounds"))
    columns = {"bounds": (bounds, plain)}
    if args.device == "cpu":
        every = measure(args.runtime, CRULLER_CHECK="1")
        columns["all checks"] = (every, plain)
        if args.oclgrind:
            columns["Oclgrind/all"] = (measure(args.oclgrind, OCLGRIND_DATA_RACES="1"), every)
    ratios = [{name: slow[name] / fast[name] for name in names} for slow, fast in columns.values()]
    print(f"{'':24}{'no checks':>14}" + "".join(f"{title:>14}" for title in columns))
    for name in names:
        print(f"{name:24}{runtimes.shown(plain[name]):>14}" + "".join(f"{ratio[name]:13.2f}x" for ratio in ratios))
    print(f"{'geomean':38}" + "".join(f"{geometric_mean(ratio.values()):13.2f}x" for ratio in ratios))


if __name__ == "__main__":
    main()

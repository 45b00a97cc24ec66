"""Rates the line profile on kernels with two loops, one of which makes nine times the trips of the other.

It shows the long loop's share in the profile, and how much longer a launch takes with it. Entering a loop has a cost
too, so the true share is found by timing each loop alone, with the profile off.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
import runtimes
from measure import best, seconds, waited
from ocl import Device, call, size
from workload import Array

TOLERANCE, MOST_SLOWDOWN = 10, 2.0
STEP = "x = x * 0.999f + 0.5f;"
HELPER = f"float spin(float x, int n) {{ for (int i = 0; i < n; i++) {STEP} return x; }}"
# The entries of the table that the memory-bound loops walk.
TABLE = 1 << 22
# A launch that times one loop gets more rounds, until the whole kernel would take about this long.
TIMED_SECONDS = 0.005
# Until the CPU's tuner has settled, the two processes may be running different variants.
TUNING_SECONDS = 1.0


@dataclass
class Case:
    """`loop` makes N trips. It is written twice, on lines that end in `// a` and `// b`."""

    name: str
    loop: str
    trips: tuple[int, int]
    items: int = 1 << 14
    rounds: int = 1
    before: str = ""
    scales: bool = True

    def source(self) -> str:
        first, second = (self.loop.replace("N", name) + f" // {name}" for name in "ab")
        return f"""{self.before}
kernel void {self.name}(global float *out, global const uint *table, int a, int b, int rounds) {{
    local float shared[64];
    uint id = get_global_id(0), own = get_local_id(0) % 64, at = id % {TABLE}u;
    float x = id;
    for (int round = 0; round < rounds; round++) {{
        {first}
        {second}
    }}
    out[id] = x + at;
}}"""


DEPENDENT = f"for (int i = 0; i < N; i++) {STEP}"
STREAM = f"for (int i = 0; i < N; i++) x += table[at = (at + 16400) % {TABLE}u];"
CASES = [
    Case("dependent", DEPENDENT, (4500, 500)),
    Case("short_first", DEPENDENT, (500, 4500)),
    Case("one_wave", DEPENDENT, (500, 4500), items=1 << 16, scales=False),
    Case("long_launch", DEPENDENT, (90_000, 10_000), items=1 << 12),
    Case("math", "for (int i = 0; i < N; i++) x = sin(x) + sqrt(x * x + 1);", (450, 50)),
    Case("streams", STREAM, (180, 20)),
    Case("chases", "for (int i = 0; i < N; i++) at = table[at];", (10, 90), items=1 << 13),
    Case("divergent", f"for (int i = 0, n = N * (1 + id * 7 % 10); i < n; i++) {STEP}", (360, 40)),
    Case("branchy", "for (int i = 0; i < N; i++) if ((id + i) % 3 == 0) x = x / (x + 1) + 2 / x;", (450, 50)),
    Case("inlined", "x = spin(x, N);", (500, 4500), before=HELPER),
    Case("nested", DEPENDENT, (90, 10), rounds=40),
    Case("nested_short", DEPENDENT, (3, 27), rounds=100),
    Case(
        "barriers_between",
        DEPENDENT + " shared[own] = x; barrier(1); x = shared[63 - own]; barrier(1);",
        (900, 100),
        rounds=4,
    ),
    Case(
        "barriers_inside",
        "for (int i = 0; i < N; i++) { shared[own] = x; barrier(1); x += shared[63 - own]; barrier(1); }",
        (450, 50),
    ),
    Case("tiny_items", DEPENDENT, (27, 3), items=1 << 20),
    Case("tiny_launch", DEPENDENT, (90, 10), items=256, scales=False),
]


def figures_of(case: Case, device: Device, items: int, table: Array, is_tuned: bool) -> dict[str, float]:
    """The seconds of an early launch and of a later one, and with the profile off the first loop's true share."""
    kernel, out = device.build(case.source(), case.name), np.zeros(items, np.float32)
    buffers = device.bind(kernel, [out, table])
    launch = waited(device, device.launcher(kernel, (items,), (64,)))

    def set_counts(*counts: int) -> None:
        for index, count in enumerate(counts, len(buffers)):
            call("clSetKernelArg", kernel, index, size(4), np.int32(count).tobytes())

    set_counts(*case.trips, case.rounds)
    launch()
    figures = {"early": min(seconds(launch) for _ in range(3))}
    if is_tuned:
        best(launch, TUNING_SECONDS)
    figures["later"] = min(mean(seconds(launch) for _ in range(32)) for _ in range(4))
    if not os.environ["CRULLER_PROFILE"]:
        rounds, times = case.rounds * math.ceil(TIMED_SECONDS / figures["later"]), []
        for trips in ((0, 0), (case.trips[0], 0), (0, case.trips[1])):
            set_counts(*trips, rounds)
            times.append(best(launch))
        figures["first"] = 100 * (times[1] - times[0]) / (times[1] + times[2] - 2 * times[0])
    device.release(buffers)
    return figures


def run_cases(kind: str, scale: int, cases: list[Case]) -> None:
    device = Device(kind)
    table = ((np.arange(TABLE, dtype=np.uint64) * 1664525 + 1013904223) % TABLE).astype(np.uint32)
    sizes = (case.items * (scale if case.scales else 1) for case in cases)
    print(json.dumps([figures_of(case, device, items, table, kind == "cpu") for case, items in zip(cases, sizes)]))


def share(report: str, kernel: str, loop: str) -> float:
    """The percentage that the profile gives to a loop's line, with its calls."""
    listing = report.split(f"lines of kernel {kernel}\n")[1]
    line = next(line for line in listing.splitlines() if line.endswith(f"// {loop}"))
    return sum(map(float, re.findall(r"([\d.]+\.\d)%", line.split("|")[0])))


def main() -> int:
    parser = runtimes.parser(__doc__)
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--show", action="store_true", help="also print the profile")
    args = runtimes.parse_for_one(parser)
    cases = [case for case in CASES if re.search(args.only, case.name)]
    if args.child:
        run_cases(args.device, args.scale, cases)
        return 0

    command = [sys.executable, "-B", __file__, "--child", *sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        env = runtimes.environment(args.runtime, Path(folder))
        plain, profiled = (
            subprocess.run(command, env=env | {"CRULLER_PROFILE": value}, capture_output=True, text=True, check=False)
            for value in ("", "lines")
        )
    if args.show or plain.returncode or profiled.returncode:
        print(plain.stderr + profiled.stderr)
    print(f"{'':18}{'long loop':>10}{'timed':>8}{'plain':>13}{'profiled':>13}{'slowdown':>11}{'at first':>11}")
    misses = 0
    for case, before, after in zip(cases, json.loads(plain.stdout), json.loads(profiled.stdout)):
        first, second = (share(profiled.stderr, case.name, name) for name in "ab")
        shares = [100 * first / (first + second), before["first"]]
        long, timed = (own if case.trips[0] > case.trips[1] else 100 - own for own in shares)
        slowdown, at_first = (after[when] / before[when] for when in ("later", "early"))
        is_miss = abs(long - timed) > TOLERANCE or slowdown > MOST_SLOWDOWN
        times = "".join(f"{runtimes.shown(own['later']):>13}" for own in (before, after))
        print(f"{case.name:18}{long:9.1f}%{timed:7.1f}%{times}{slowdown:10.2f}x{at_first:10.2f}x{'  MISS' * is_miss}")
        misses += is_miss
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())

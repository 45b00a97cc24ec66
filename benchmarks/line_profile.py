"""Rates the line profile on kernels with two loops, one of which does nine times the work of the other.

It shows how the profile divides the time of the two, and how much longer a launch takes with it.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import runtimes

TOLERANCE, MOST_SLOWDOWN = 10, 2.0
STEP = "x = x * 0.999f + 0.5f;"
HELPER = f"float spin(float x, int n) {{ for (int i = 0; i < n; i++) {STEP} return x; }}"
# The entries of the table that the memory-bound loops walk.
TABLE = 1 << 22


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


def run_cases(kind: str, cases: list[Case]) -> None:
    """Prints each case's least time for a launch."""
    import ocl

    device, times = ocl.Device(kind), {}
    table = ((np.arange(TABLE, dtype=np.uint64) * 1664525 + 1013904223) % TABLE).astype(np.uint32)
    for case in cases:
        items = case.items * (16 if kind == "gpu" and case.scales else 1)
        kernel = device.build(case.source(), case.name)
        buffers = device.bind(kernel, [np.zeros(items, np.float32), table, *map(np.int32, (*case.trips, case.rounds))])
        launch, launches, seconds = device.launcher(kernel, (items,), (64,)), 64 if items < 1024 else 1, []
        for _ in range(8):
            start = time.perf_counter()
            for _ in range(launches):
                launch()
                device.finish()
            seconds.append((time.perf_counter() - start) / launches)
        times[case.name] = min(seconds)
        device.release(buffers)
    print(json.dumps(times))


def share(report: str, kernel: str, loop: str) -> float:
    """The percentage that the profile gives to a loop's line, with its calls."""
    listing = report.split(f"lines of kernel {kernel}\n")[1]
    line = next(line for line in listing.splitlines() if line.endswith(f"// {loop}"))
    return sum(map(float, re.findall(r"([\d.]+\.\d)%", line.split("|")[0])))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", help="the path of libcruller.so")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--only", default="", help="a regular expression over the rows' names")
    parser.add_argument("--show", action="store_true", help="also print the profile")
    args = parser.parse_args()
    cases = [case for case in CASES if re.search(args.only, case.name)]
    if not args.library:
        run_cases(args.device, cases)
        return 0

    command = [sys.executable, "-B", __file__, "--device", args.device, "--only", args.only]
    with tempfile.TemporaryDirectory() as folder:
        env = runtimes.environment(args.library, Path(folder))
        plain, profiled = (
            subprocess.run(command, env=env | {"CRULLER_PROFILE": value}, capture_output=True, text=True, check=False)
            for value in ("", "lines")
        )
    if args.show or plain.returncode or profiled.returncode:
        print(plain.stderr + profiled.stderr)
    before, after = json.loads(plain.stdout), json.loads(profiled.stdout)
    print(f"{'':18}{'long loop':>10}{'short loop':>12}{'plain':>13}{'profiled':>13}   slowdown")
    misses = 0
    for case in cases:
        long, short = (share(profiled.stderr, case.name, name) for _, name in sorted(zip(case.trips, "ab"))[::-1])
        long, short = (100 * own / (long + short) for own in (long, short))
        slowdown = after[case.name] / before[case.name]
        is_miss = abs(long - 90) > TOLERANCE or slowdown > MOST_SLOWDOWN
        times = "".join(f"{runtimes.shown(times[case.name]):>13}" for times in (before, after))
        print(f"{case.name:18}{long:9.1f}%{short:11.1f}%{times}{slowdown:10.2f}x{'  MISS' * is_miss}")
        misses += is_miss
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Times launches of several sizes with 2, 16 and 128 worker threads, to show what idle workers cost."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import runtimes
from measure import seconds, waited
from ocl import Device

THREADS = ["2", "16", "128"]
SOURCE = """kernel void run(global float *p, int rounds) {
    float x = p[get_global_id(0)];
    for (int i = 0; i < rounds; i++) x = x * x + 0.25f;
    p[get_global_id(0)] = x;
}"""


def times(items: int) -> list[float]:
    device = Device()
    kernel = device.build(SOURCE, "run")
    device.bind(kernel, [np.zeros(items, np.float32), np.int32(16)])
    work = waited(device, device.launcher(kernel, (items,), (64,)))
    return [seconds(work) for _ in range(2000)]


def main() -> None:
    if sys.argv[1:] == ["--child"]:
        print(json.dumps({f"{items} items": median(times(items)) for items in (64, 1 << 14, 1 << 17, 1 << 20)}))
        return
    args = runtimes.parse_for_one(runtimes.parser(__doc__))
    with tempfile.TemporaryDirectory() as scratch:
        environment = runtimes.environment(args.runtime, Path(scratch))

        def measure(threads: str) -> dict[str, float]:
            command, env = [sys.executable, "-B", __file__, "--child"], environment | {"CRULLER_THREADS": threads}
            return dict(json.loads(subprocess.check_output(command, env=env)))

        rounds = [[measure(threads) for threads in THREADS] for _ in range(args.rounds)]
    names = [name for name in rounds[0][0] if re.search(args.only, name)]
    rows = {name: [min(one[name] for one in own) for own in zip(*rounds)] for name in names}
    runtimes.print_table([f"{threads} threads" for threads in THREADS], rows)


if __name__ == "__main__":
    main()

"""Shows how a runtime's costs grow with size: the processor time of a small input and a large one of each shape."""

import argparse
import ctypes as c
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import ocl
import runtimes
from ocl import Device, call, create, size

HEAD = "kernel void run(global uint *p, global uint *q) { uint i = get_global_id(0), x = q[i], y = i;\n"
TAIL = "p[i] = x + y; }\n"


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def first_result(device: Device, source: str) -> float:
    def work() -> None:
        kernel = device.build(source, "run")
        device.bind(kernel, [np.zeros(64, np.uint32), np.arange(64, dtype=np.uint32)])
        device.launcher(kernel, (64,), (64,))()
        device.finish()

    return seconds(work)


def kernels_on_one_line(device: Device, n: int) -> float:
    kernels = "".join(HEAD.replace("run", f"k{k}") + f"x *= {k};" + TAIL for k in range(n))
    return first_result(device, (kernels + HEAD + TAIL).replace("\n", " "))


def guarded_printfs(device: Device, n: int) -> float:
    body = "".join(f'if (x == {k + 999}) printf("a{k} %d %f\\n", x, (float)y);\n' for k in range(n))
    return first_result(device, HEAD + body + TAIL)


def goto_state_machine(device: Device, n: int) -> float:
    states = (f"L{k}: x = x * 5 + {k}; if (--f < 0) goto E; if (x & 64) goto L{(k * 7 + 3) % n};\n" for k in range(n))
    return first_result(device, HEAD + "int f = 50;\n" + "".join(states) + "E:" + TAIL)


def switch_falling_through(device: Device, n: int) -> float:
    cases = "".join(f"case {k}: y = y * y + q[(y + {k}) & 63];\n" for k in range(n))
    return first_result(device, HEAD + "switch (x) {\n" + cases + "}" + TAIL)


def run_of_many_loops(device: Device, n: int) -> float:
    """The kernel's own time, not its build's."""
    loops = "".join(f"for (int t = 0; t < m; t++) x = x * 0.5f + p[(t + {k}) & 63];\n" for k in range(n))
    head = "kernel void run(global float *p, int m) { int i = get_global_id(0); float x = p[i + 64];\n"
    kernel = device.build(head + loops + "p[i + 64] = x; }", "run")
    device.bind(kernel, [np.zeros(1 << 15, np.float32), np.int32(20)])
    launch = device.launcher(kernel, (16384,), (64,))
    return min(seconds(launch) + seconds(device.finish) for _ in range(6))


def maps_of_one_buffer(device: Device, n: int) -> float:
    buffer = create("clCreateBuffer", device.context, c.c_ulong(1), size(128 * n), None)

    def work() -> None:
        places = ((size(128 * i), size(128), *ocl.NO_EVENTS) for i in range(n))
        for pointer in [create("clEnqueueMapBuffer", device.queue, buffer, 1, c.c_ulong(1), *at) for at in places]:
            call("clEnqueueUnmapMemObject", device.queue, buffer, pointer, *ocl.NO_EVENTS)
        device.finish()

    return seconds(work)


@dataclass
class Shape:
    cost: Callable[[Device, int], float]
    small: int
    large: int


SHAPES = [
    Shape(kernels_on_one_line, 70, 700),
    Shape(guarded_printfs, 20, 200),
    Shape(goto_state_machine, 20, 120),
    Shape(switch_falling_through, 100, 1000),
    # Either side of the most loops that get the optimising code generator.
    Shape(run_of_many_loops, 190, 195),
    Shape(maps_of_one_buffer, 8000, 80000),
]


def measure(kind: str, only: str) -> None:
    device = Device(kind)
    first_result(device, HEAD + TAIL)
    print(f"{'':26}{'size':>8}{'time':>13}{'size':>8}{'time':>13}   over linear")
    for shape in (shape for shape in SHAPES if re.search(only, shape.cost.__name__)):
        small, large = (shape.cost(device, n) for n in (shape.small, shape.large))
        figures = f"{shape.small:8}{runtimes.shown(small):>13}{shape.large:8}{runtimes.shown(large):>13}"
        print(f"{shape.cost.__name__:26}{figures}{large / small * shape.small / shape.large:13.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runtime", nargs="?", help="intel, pocl, nvidia or a driver's path; by default, the loader's first"
    )
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--only", default="", help="a regular expression over the rows' names")
    args = parser.parse_args()
    if not args.runtime:
        return measure(args.device, args.only)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-B", __file__, "--device", args.device, "--only", args.only]
        subprocess.run(command, env=runtimes.environment(args.runtime, Path(folder)), check=True)


if __name__ == "__main__":
    main()

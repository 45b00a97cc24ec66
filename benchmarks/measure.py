"""One runtime's figures, taken in a process of its own; yardstick.py starts it."""

import ctypes
import json
import os
import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import ocl
from ocl import Device
from workload import Workload

Work = Callable[[], object]


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best(work: Work, budget: float = 0.15) -> float:
    times = [seconds(work), seconds(work)]
    spent = sum(times)
    while spent < budget:
        times.append(seconds(work))
        spent += times[-1]
    return min(times)


def waited(device: Device, launch: Work, count: int = 1) -> Work:
    def work() -> None:
        for _ in range(count):
            launch()
        device.finish()

    return work


def kernel_figures(device: Device, job: Workload, result_file: Path) -> dict[str, float]:
    start = time.perf_counter()
    kernel = device.build(job.source, "run")
    build = time.perf_counter() - start
    buffers = device.bind(kernel, job.args)
    work = waited(device, device.launcher(kernel, job.global_size, job.local_size))
    first = seconds(work)
    np.save(result_file, device.read(buffers[0], np.asarray(job.args[0])))
    run = best(work)
    device.release(buffers)
    # Some runtimes compile at the first launch, so that launch's excess counts as build time.
    return {"run": run, "build": build + max(0, first - run), "tolerance": job.tolerance}


def tiny_launcher(device: Device) -> Work:
    kernel = device.build("kernel void run(global int *p) { p[get_global_id(0)]++; }", "run")
    device.bind(kernel, [np.zeros(64, np.int32)])
    launch = device.launcher(kernel, (64,), (64,))
    waited(device, launch)()
    return launch


def printf_seconds_per_line(device: Device, path: Path, lines: int = 16384) -> float | None:
    kernel = device.build(
        "kernel void run(float k) { int i = get_global_id(0);"
        ' printf("item %d: %.3f %v2hld\\n", i, i * k, (int2)(i, -i)); }',
        "run",
    )
    device.bind(kernel, [np.float32(0.25)])
    work = waited(device, device.launcher(kernel, (lines,), (64,)))
    with open(path, "w") as sink:
        os.dup2(sink.fileno(), 1)
    work()
    ctypes.CDLL(None).fflush(None)
    expected = [f"item {i}: {i / 4:.3f} {i},{-i}" for i in range(lines)]
    if sorted(path.read_text().splitlines()) != sorted(expected):
        return None
    return best(work) / lines


def main(folder: Path, kind: str, scale: str, workloads_file: str, *names: str) -> None:
    start = time.perf_counter()
    device = ocl.Device(kind)
    launch = tiny_launcher(device)
    host: dict[str, float | None] = {"first result": time.perf_counter() - start}
    host["launch and wait"] = best(lambda: [waited(device, launch)() for _ in range(200)]) / 200
    host["launch, queued"] = best(waited(device, launch, 1000)) / 1000
    kernels, workloads = {}, runpy.run_path(workloads_file)
    for name in names:
        try:
            kernels[name] = kernel_figures(device, workloads[name](int(scale)), folder / name)
        except ocl.Error as error:
            print(f"{name}: {error}", file=sys.stderr)
    host["printf, per line"] = printf_seconds_per_line(device, folder / "printf.txt")
    (folder / "figures.json").write_text(json.dumps({"host": host, "kernels": kernels}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])

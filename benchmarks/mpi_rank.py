"""One MPI rank's work: a PyOpenCL reduction. It then shows which CPUs the rank and its threads may use."""

import os

import numpy as np
import pyopencl as cl
from pyopencl import array

COUNT = 1 << 20

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
total = int(array.sum(array.arange(queue, COUNT, dtype=np.int64) * 3).get())
if total != 3 * COUNT * (COUNT - 1) // 2:
    raise SystemExit(f"the sum is wrong: {total}")

used = set().union(*(os.sched_getaffinity(int(thread)) for thread in os.listdir("/proc/self/task")))
print(f"bound to {os.sched_getaffinity(0)}, threads on {used}, {context.devices[0].max_compute_units} compute units")

"""Runs a kernel from Python with PyOpenCL, on the first OpenCL platform.

cruller exec -- python3 examples/host.py
"""

import numpy as np
import pyopencl as cl

SOURCE = r"""
kernel void square(global int *values) {
    int i = get_global_id(0);
    printf("work-item %d squares %d\n", i, values[i]);
    values[i] *= values[i];
}
"""


def main() -> None:
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, SOURCE).build()

    values = np.array([3, 5, 7, 9], dtype=np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Kernel(program, "square")(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    print("result:", *values)


if __name__ == "__main__":
    main()

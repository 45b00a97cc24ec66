"""Compares the kernels that PyOpenCL generates with NumPy: element-wise, reduction, scan and radix sort."""

import numpy as np
import pyopencl as cl
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import array, clmath
from pyopencl.algorithm import RadixSort


def main() -> None:
    platform = cl.get_platforms()[0]
    assert platform.name == "Cruller", platform.name
    context = cl.Context(platform.get_devices(cl.device_type.CPU))
    queue = cl.CommandQueue(context)
    keys = np.random.default_rng(1).integers(0, 256, 10_007, dtype=np.int32)
    reals = keys.astype(np.float32) / 16
    device_keys, device_reals = array.to_device(queue, keys), array.to_device(queue, reals)

    assert_allclose(clmath.sin(device_reals * 2 + 1).get(), np.sin(reals * 2 + 1), atol=1e-6)
    assert_array_equal(array.dot(device_keys, device_keys).get(), keys @ keys)
    assert_array_equal(array.cumsum(device_keys).get(), np.cumsum(keys))
    sort = RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    (in_order,), _ = sort(device_keys, key_bits=8)
    assert_array_equal(in_order.get(), np.sort(keys))
    print("PyOpenCL: passed")


if __name__ == "__main__":
    main()

"""Array operations in dpnp, each checked against numpy. `sycl.py` runs it, and reads the lines as sycl.cpp's."""

import time
from collections.abc import Callable
from typing import Any

import dpnp
import numpy as np

COUNT = 1 << 20

# Each takes numpy or dpnp, an array of floats and an array of indices into it.
OPERATIONS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "arithmetic": lambda xp, x, at: x * x + 2 * x,
    "functions": lambda xp, x, at: xp.exp(x) * xp.sin(x),
    "where": lambda xp, x, at: xp.where(x > 0.5, x, -x),
    "sum": lambda xp, x, at: xp.sum(x),
    "column_maxima": lambda xp, x, at: xp.max(x.reshape(1024, -1), axis=0),
    "argmin": lambda xp, x, at: xp.argmin(x),
    "cumsum": lambda xp, x, at: xp.cumsum(at),
    "sort": lambda xp, x, at: xp.sort(x),
    "argsort": lambda xp, x, at: xp.argsort(at, kind="stable"),
    "take": lambda xp, x, at: x[at],
    "mask": lambda xp, x, at: x[x > 0.5],
    "transpose": lambda xp, x, at: xp.ascontiguousarray(x.reshape(1024, -1).T),
}


def main() -> None:
    start = time.perf_counter()
    queue = dpnp.get_normalized_queue_device(device="cpu")
    dpnp.asnumpy(dpnp.arange(64, sycl_queue=queue))
    print("start", time.perf_counter() - start)

    random = np.random.default_rng(1)
    inputs = random.random(COUNT, np.float32), random.integers(0, COUNT, COUNT)
    arrays = [dpnp.asarray(array, sycl_queue=queue) for array in inputs]
    for name, operation in OPERATIONS.items():
        times: list[float] = []
        while len(times) < 3 or sum(times[1:]) < 0.3:
            start = time.perf_counter()
            result = operation(dpnp, *arrays)
            queue.wait()
            times.append(time.perf_counter() - start)
        result, expected = dpnp.asnumpy(result), operation(np, *inputs)
        np.testing.assert_allclose(result, expected, rtol=1e-4 if result.dtype.kind == "f" else 0, err_msg=name)
        print(name, times[0], min(times[1:]), result.sum(dtype=float), flush=True)


if __name__ == "__main__":
    main()

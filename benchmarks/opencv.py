"""Times OpenCV's UMat operations on the first OpenCL device, and compares their results with its own CPU code."""

import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

RUNS = 6
SIZE = (1920, 1080)

Operation = Callable[[Any], Any]


def operations() -> dict[str, tuple[Any, Operation]]:
    noise = np.random.default_rng(1).integers(0, 256, (68, 120, 3), np.uint8)
    colour = cv2.resize(noise, SIZE, interpolation=cv2.INTER_CUBIC)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    rotation = cv2.getRotationMatrix2D((960, 540), 20, 1.1)
    perspective = np.vstack([rotation, [1e-5, 2e-5, 1]])
    return {
        "grey": (colour, lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)),
        "hsv": (colour, lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2HSV)),
        "gaussian": (grey, lambda image: cv2.GaussianBlur(image, (7, 7), 1.5)),
        "blur": (grey, lambda image: cv2.blur(image, (5, 5))),
        "resize": (colour, lambda image: cv2.resize(image, (1280, 720))),
        "affine": (colour, lambda image: cv2.warpAffine(image, rotation, SIZE)),
        "perspective": (grey, lambda image: cv2.warpPerspective(image, perspective, SIZE)),
        "canny": (grey, lambda image: cv2.Canny(image, 20, 60)),
    }


def measure(name: str, image: Any, operation: Operation) -> None:
    on_device, times = cv2.UMat(image), []
    for _ in range(RUNS):
        start = time.perf_counter()
        result = operation(on_device)
        cv2.ocl.finish()
        times.append((time.perf_counter() - start) * 1e3)
    difference = np.abs(result.get().astype(np.int16) - operation(image)).max()
    print(f"{name:12} first {times[0]:7.1f} ms, best {min(times):6.2f} ms, largest difference {difference}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    if not cv2.ocl.useOpenCL():
        raise SystemExit("OpenCV found no device: set OPENCV_OPENCL_DEVICE=:CPU:")
    print(cv2.ocl.Device_getDefault().name())
    for name, (image, operation) in operations().items():
        measure(name, image, operation)

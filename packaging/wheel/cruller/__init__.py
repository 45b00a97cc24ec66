"""Cruller, an OpenCL runtime. PyOpenCL finds it by itself, so there is no need to import this."""

import os
import signal
import sys


def main() -> None:
    """The `cruller` command. The library is also an executable."""
    # Python ignores these, and a program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "libcruller.so"), sys.argv)

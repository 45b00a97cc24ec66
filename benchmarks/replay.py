"""Times 100 small launches on one driver, enqueued one by one and replayed from a command buffer."""

import re
import subprocess
import tempfile
from pathlib import Path

import runtimes


def main() -> None:
    args = runtimes.parse_for_one(runtimes.parser(__doc__))
    with tempfile.TemporaryDirectory() as scratch:
        program, source = Path(scratch) / "replay", Path(__file__).with_suffix(".c")
        subprocess.run(["cc", "-O2", "-o", program, source, "-lOpenCL"], check=True)
        environment = runtimes.environment(args.runtime, Path(scratch))
        lines = subprocess.check_output([program, args.device], env=environment, text=True).splitlines()
    rows = {name: list(map(float, times)) for name, *times in map(str.split, lines) if re.search(args.only, name)}
    runtimes.print_table(["enqueued", "replayed"], rows)


if __name__ == "__main__":
    main()

"""Takes a simulated program and files of counts, and fails unless those files cover all its kernels."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def kernels_in(counts):
    return json.loads(Path(counts).read_text())["kernels"]


def is_covered(name, launched):
    """CUB compiles several kernels for one call, and picks among them by the size of the data.

    So one of CUB's kernels counts as covered if another has been launched with all the same types of ours.
    """
    if name in launched or "cub::" not in name:
        return name in launched
    ours = set(re.findall(r"gpuseg::[\w:]+", name))
    algorithm = re.search(r"Device(Reduce|Scan|Histogram)", name)
    return algorithm is not None and any(
        algorithm[0] in other and all(word in other for word in ours) for other in launched
    )


def main(program, *files):
    with tempfile.NamedTemporaryFile() as counts:
        subprocess.run(
            [program, "--version"], env=os.environ | {"GPUSEG_SIMULATOR_COUNTS": counts.name}, check=True
        )
        # Our probe and CUB's are never launched, since they are only asked for their attributes.
        names = [name for name in kernels_in(counts.name) if not re.search("probe_kernel|EmptyKernel", name)]
    launched = {name for file in files for name, counts in kernels_in(file).items() if counts["launches"]}
    unlaunched = [name for name in names if not is_covered(name, launched)]
    for name in unlaunched:
        print("No test launches", name)
    print(f"{len(names) - len(unlaunched)} of {len(names)} kernels are covered")
    return 0 if names and not unlaunched else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

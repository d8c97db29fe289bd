"""Prints the time and peak memory of `gpuseg brain --template`, and ANTs' time if it is on PATH.

Give a template and a scan, or else two simulated heads at 1 mm are taken. ANTs gets only the brains.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scans import gpuseg, seconds_and_gib

RUNS = 3
PEER = "antsRegistrationSyNQuick.sh"


def peer_seconds(template: Path, scan: Path, folder: Path) -> float:
    brains = []
    for name, head in (("fixed", template), ("moving", scan)):
        gpuseg("brain", head, "--probabilities", "-o", folder / name)
        brains.append(next((folder / name).glob("*_desc-biascorr_T1w.nii.gz")))
    options = {
        "-d": 3,
        "-f": brains[0],
        "-m": brains[1],
        "-o": folder / "ants",
        "-n": len(os.sched_getaffinity(0)),
    }
    start = time.perf_counter()
    subprocess.run(
        [PEER, *(str(word) for pair in options.items() for word in pair)],
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return time.perf_counter() - start


def main(given: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed in () if given else (1, 2):
            gpuseg("phantom", "head", "--seed", seed, "-o", folder / str(seed))
        template, scan = given or (folder / f"{seed}/head.nii.gz" for seed in (1, 2))
        seconds, gib = min(
            seconds_and_gib("brain", scan, "--template", template, "-o", folder / f"run{run}")
            for run in range(RUNS)
        )
        print(f"A head to a template: {seconds:.2f} s and {gib:.2f} GiB, with both labelled")
        if not shutil.which(PEER):
            print(f"{PEER} is not on PATH; conda-forge's package ants has it")
            return
        peer = peer_seconds(template, scan, folder)
        print(f"{PEER}: {peer:.0f} s, which is {peer / seconds:.0f} times as long")


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:]])

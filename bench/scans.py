"""Helpers with which the benchmark scripts run gpuseg, and read and score its labels."""

import os
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.nifti1 import Nifti1Image
from numpy.typing import NDArray

Volume = NDArray[Any]
PROGRAM = Path(__file__).resolve().parent.parent / "build/gpuseg"


def gpuseg(*words: object) -> None:
    done = subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)


def seconds_and_gib(*words: object) -> tuple[float, float]:
    """Runs gpuseg on the CPU, and returns its time and its peak memory."""
    start = time.perf_counter()
    process = subprocess.Popen([PROGRAM, *map(str, words), "--quiet", "--device", "cpu"])
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit("gpuseg failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def load(path: Path) -> Volume:
    return np.asarray(Nifti1Image.from_filename(path).dataobj)


def label(job: str, scan: Path, *options: object) -> Volume:
    out = scan.parent / "results"
    gpuseg(job, scan, "-o", out, "--force", *options)
    return load(out / f"{scan.name.split('.')[0]}_dseg.nii.gz")


def dice(labels: Volume, truth: Volume) -> Volume:
    """Returns the Dice scores of labels 1, 2 and 3. A label that the truth lacks scores NaN."""
    counts = np.bincount((labels * 5 + truth).ravel(order="F"), minlength=25).reshape(5, 5)
    found, true = counts.sum(1)[1:4], counts.sum(0)[1:4]
    return np.where(true > 0, 2 * counts.diagonal()[1:4] / np.maximum(found + true, 1), np.nan)

"""Measures the scans a second, from files to results, and the peak memory of studies of real-sized scans.

On the CPU, the rate is compared with the most that the cores allow, which is reached when every core labels
its own study with one thread, all at the same time. The bundle times studies on a GPU.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from scans import PROGRAM, gpuseg

SCANS = 40
# Each study has a job, a phantom, and its voxel size in mm.
STUDIES = (("brain", "head", 1), ("tooth", "tooth", 0.08))


def run(job: str, studies: list[list[Path]], *options: str) -> tuple[float, float]:
    """Runs the studies side by side. Returns their total scans a second, and the highest peak in MiB."""
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        commands: list[list[str | Path]] = [
            [PROGRAM, job, *scans, "--quiet", "--device", "cpu", *options] for scans in studies
        ]
        # A child's peak memory starts at its parent's size, but this script is far smaller than gpuseg.
        processes = [subprocess.Popen([*words, "-o", f"{out}/{i}"]) for i, words in enumerate(commands)]
        ends = [os.wait4(process.pid, 0) for process in processes]
        seconds = time.perf_counter() - start
    if any(status != 0 for _, status, _ in ends):
        raise SystemExit("gpuseg failed")
    return sum(map(len, studies)) / seconds, max(usage.ru_maxrss for _, _, usage in ends) / 1024


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    print(f"| {SCANS} gzipped scans | Scans a second | In {cores} separate processes | Peak MiB |")
    print("| --- | --- | --- | --- |")
    for job, kind, spacing in STUDIES:
        with tempfile.TemporaryDirectory() as folder:
            gpuseg("phantom", kind, "--spacing", spacing, "-o", folder)
            scans = [Path(folder, f"scan{i}.nii.gz") for i in range(SCANS)]
            for scan in scans:
                scan.hardlink_to(Path(folder, f"{kind}.nii.gz"))
            limit, _ = run(job, [scans[i::cores] for i in range(cores)], "--threads", "1")
            rate, peak = run(job, [scans])
        print(f"| A simulated {kind} at {spacing} mm | {rate:.1f} | {limit:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()

"""Prints the time and peak memory of `gpuseg change` on scans of 100 million and a billion voxels."""

import gzip
import shutil
import tempfile
from pathlib import Path

from scans import gpuseg, seconds_and_gib

SPACINGS_MM = (0.044, 0.0204)
RUNS = 3


def prepared_pair(folder: Path, spacing: float) -> list[Path]:
    """Returns a simulated molar before and after its preparation, as plain NIfTI files."""
    scans = []
    for name, condition in (("before", "clean"), ("after", "prepared")):
        gpuseg("phantom", "tooth", "--spacing", spacing, "--with", condition, "-o", folder / name)
        scans.append(folder / f"{name}.nii")
        with gzip.open(folder / name / "tooth.nii.gz") as packed, scans[-1].open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        shutil.rmtree(folder / name)
    return scans


def main() -> None:
    print("| Million voxels in each scan | Seconds | Peak GiB |\n| --- | --- | --- |")
    for spacing in SPACINGS_MM:
        with tempfile.TemporaryDirectory() as folder:
            scans = prepared_pair(Path(folder), spacing)
            seconds, gib = min(
                seconds_and_gib("change", *scans, "-o", Path(folder, str(run))) for run in range(RUNS)
            )
            print(f"| {scans[0].stat().st_size / 2e6:,.0f} | {seconds:.2f} | {gib:.2f} |", flush=True)


if __name__ == "__main__":
    main()

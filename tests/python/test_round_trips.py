"""Writes and reads seeded random volumes in every format, type and byte order."""

import json

import nibabel as nib
import numpy as np
import pytest
from writers import FORMATS, SPACING, nifti

CASES = [
    (write, order + kind, sized)
    for write, kinds, sized in FORMATS
    for kind in kinds
    for order in ("<" if kind[1] == "1" else "<>")
]


def random_volume(rng, dtype):
    shape = rng.integers([2, 5, 5], [7, 40, 40])
    if dtype.kind == "f":
        return (rng.standard_normal(shape) * 10.0 ** rng.integers(-6, 7)).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype.name).astype(dtype)


@pytest.mark.parametrize(
    ("write", "dtype", "sized"), CASES, ids=lambda value: getattr(value, "__name__", value)
)
def test_values_size_and_spacing(gpuseg, tmp_path, write, dtype, sized):
    volume = random_volume(np.random.default_rng(list((write.__name__ + dtype).encode())), np.dtype(dtype))
    info = gpuseg.info(*write(tmp_path, volume))
    assert info["size"] == list(volume.shape[::-1])
    assert info["spacing_mm"] == (pytest.approx(SPACING) if sized else None)
    expected = volume.astype(np.float32).astype(float)
    assert (info["min"], info["max"]) == (expected.min(), expected.max())
    assert info["mean"] == pytest.approx(expected.mean(), rel=1e-9)


@pytest.mark.parametrize(
    "write",
    [write for write, _, _ in FORMATS if write.__name__ not in ("raw", "nifti")],
    ids=lambda write: write.__name__,
)
def test_every_voxel_is_in_its_place(gpuseg, tmp_path, write):
    volume = np.random.default_rng(1).integers(1, 6, (5, 19, 37), np.uint8)
    (tmp_path / "scan").mkdir()
    (scan,) = write(tmp_path / "scan", volume)
    # A truth with no orientation is compared voxel by voxel.
    (truth,) = nifti(tmp_path, volume, "truth.nii")
    truth.write_bytes(truth.read_bytes()[:252] + bytes(4) + truth.read_bytes()[256:])
    labels = json.loads(gpuseg.run("compare", scan, truth, "--json").stdout)["labels"]
    assert [label["dice"] for label in labels.values()] == [1] * 5


@pytest.mark.parametrize("write", [write for write, _, _ in FORMATS], ids=lambda write: write.__name__)
def test_threads_read_what_one_reads_from_nifti(gpuseg, tmp_path, tooth, write):
    def labels(words, threads):
        results = gpuseg.label(*words, "--spacing", 0.25, "--threads", threads)
        return np.asarray(nib.load(results + ".nii.gz").dataobj)

    volume = np.interp(tooth[0], (tooth[0].min(), tooth[0].max()), (0, 255)).astype(np.uint8)
    (tmp_path / "scan").mkdir()
    expected = labels(nifti(tmp_path, volume, "plain.nii"), 1)
    assert (labels(write(tmp_path / "scan", volume), 4) == expected).all()


@pytest.mark.parametrize("write", [write for write, _, _ in FORMATS], ids=lambda write: write.__name__)
def test_a_file_that_is_cut_short_is_refused(gpuseg, tmp_path, write):
    rng = np.random.default_rng(2)
    (tmp_path / "scan").mkdir()
    words = write(tmp_path / "scan", rng.integers(256, size=(4, 30, 30), dtype=np.uint8))
    largest = max(sorted((tmp_path / "scan").iterdir()), key=lambda file: file.stat().st_size)
    whole = largest.read_bytes()
    for share in (0.85, 0.5, 0.15):
        largest.write_bytes(whole[: int(share * len(whole))])
        done = gpuseg.run("info", *words)
        assert (done.returncode, done.stdout) == (1, ""), share
        assert words[0].name in done.stderr

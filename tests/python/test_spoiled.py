"""Tests scans and labels that other programs have spoiled: the numbers are right, or the cause is named."""

import json
import re
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk


def save(path, voxels, mm=0.25):
    nib.save(nib.Nifti1Image(voxels.T, np.diag([mm, mm, mm, 1])), path)
    return path


def results_of(gpuseg, scan, *words):
    results = gpuseg.label(scan, *words)
    labels = np.asarray(nib.load(results + ".nii.gz").dataobj).T
    return labels, json.loads(Path(results + ".json").read_text())


@pytest.mark.parametrize(
    ("low", "high", "spoil"),
    [
        (0, 48000, lambda values: values.astype(np.int16)),
        (0, 48000, lambda values: values.astype(np.int16).astype(np.float32)),
        (-6000, 24000, lambda values: values.astype(np.uint16)),
        (-6000, 44000, lambda values: values.astype(np.int16)),
        (0, 3900, lambda values: ((values + 2048) % 4096 - 2048).astype(np.int16)),
        (0, 250, lambda values: values.astype(np.int8)),
    ],
    ids=["as signed", "then as floats", "as unsigned", "overflow", "12 bits", "8 bits"],
)
def test_values_that_wrap_around_are_mended(gpuseg, tmp_path, tooth, low, high, spoil):
    values = np.interp(tooth[0], (tooth[0].min(), tooth[0].max()), (low, high)).astype(np.int32)
    expected, clean = results_of(gpuseg, save(tmp_path / "clean.nii", values))
    labels, sidecar = results_of(gpuseg, save(tmp_path / "wrapped.nii.gz", spoil(values)))
    assert np.count_nonzero(labels != expected) < 0.001 * np.count_nonzero(expected)
    found, right = (own["estimated"]["levels"]["enamel"] for own in (sidecar, clean))
    assert found == pytest.approx(right, rel=0.01)
    assert sidecar["status"] == clean["status"]
    assert "wrap around" in sidecar["warnings"][0]
    assert "wrap around" not in str(clean["warnings"])


def test_padding_at_the_end_of_the_range_is_not_taken_for_wrapping(gpuseg, tmp_path, tooth):
    values = np.interp(tooth[0], (tooth[0].min(), tooth[0].max()), (20000, 32767)).astype(np.int16)
    scan = save(tmp_path / "scan.nii", np.pad(values, 3, constant_values=-32768))
    assert "wrap around" not in str(results_of(gpuseg, scan)[1]["warnings"])


@pytest.mark.parametrize(("axis", "overlap"), [("x", 8), ("y", 12), ("z", 8), ("z", 3)])
def test_parts_joined_with_their_overlap_are_to_be_checked(gpuseg, phantoms, tmp_path, axis, overlap):
    voxels = np.asarray(nib.load(phantoms / "tooth.nii.gz").dataobj).T
    seam = len(voxels) // 2
    joined = np.moveaxis(np.concatenate([voxels[: seam + overlap], voxels[seam:]]), 0, "zyx".index(axis))
    sidecar = results_of(gpuseg, save(tmp_path / "scan.nii", joined, 0.2))[1]
    assert sidecar["status"] == "check"
    found = re.search(rf"(\d+) slices are repeated from slice (\d+) along {axis}", str(sidecar["warnings"]))
    assert int(found[1]) == pytest.approx(overlap, abs=1)
    assert int(found[2]) == pytest.approx(seam + overlap, abs=3)


def test_a_gap_is_a_seam_and_a_flat_cut_is_not(gpuseg, phantoms, tmp_path):
    truth = np.asarray(nib.load(phantoms / "tooth_truth.nii.gz").dataobj).T
    middle = len(truth) // 2
    cut = truth.copy()
    cut[middle:, : truth.shape[1] // 2] = 0
    for labels, is_seam in ((np.delete(truth, np.s_[middle : middle + 10], 0), True), (cut, False)):
        done = gpuseg.run("measure", save(tmp_path / "labels.nii", labels, 0.2), "--kind", "tooth")
        assert ("seam" in done.stderr) == is_seam, done.stderr


@pytest.mark.parametrize(("degrees", "zoom"), [(20, 1), (0, 1.6)])
def test_interpolated_labels_are_named(gpuseg, tmp_path, tooth, degrees, zoom):
    labels = sitk.GetImageFromArray(tooth[1].astype(np.float32))
    turn = sitk.Euler3DTransform(np.divide(labels.GetSize(), 2), 0, np.radians(degrees), 0)
    size = [int(zoom * side) for side in labels.GetSize()]
    for interpolator in (sitk.sitkNearestNeighbor, sitk.sitkLinear):
        values = sitk.GetArrayFromImage(
            sitk.Resample(labels, size, turn, interpolator, (0,) * 3, (1 / zoom,) * 3)
        )
        done = gpuseg.run("measure", save(tmp_path / "a.nii", values.round(), 0.25 / zoom), "--kind", "tooth")
        assert done.returncode == 0
        assert ("interpolation" in done.stderr) == (interpolator == sitk.sitkLinear)
    assert "nearest neighbour" in gpuseg.run("measure", save(tmp_path / "a.nii", values)).stderr

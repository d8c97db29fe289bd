"""Tests `--cracks` on the cracked phantom: its files, its numbers, and how they follow a study's life."""

import base64
import json
import zlib

import gpuseg as package
import nibabel as nib
import numpy as np
import pytest
from test_batch import rows
from test_corrections import label

MM = 0.12
MASK = "a_desc-cracks_mask.nii.gz"


def load(path):
    return np.asarray(nib.load(path).dataobj)


@pytest.fixture(scope="module")
def cracked(tmp_path_factory):
    """Returns a cracked tooth's voxels, the same tooth's without the crack, and the crack's true voxels."""
    folder = tmp_path_factory.mktemp("cracked")
    broken = package.phantom("tooth", folder / "broken", MM, conditions=["cracked"])
    whole = package.phantom("tooth", folder / "whole", MM)
    return load(broken.scan), load(whole.scan), load(broken.truth) != load(whole.truth)


def test_a_crack_has_one_area_however_it_is_stored(cracked):
    voxels, whole, crack = cracked
    found = package.tooth(voxels, MM, cracks=True)
    measures = found.measurements["measures"]
    assert measures["cracks"] == 1
    assert np.mean(crack[found.cracks]) > 0.6
    # The crack is 0.18 mm thick. Its part in the enamel is not searched, and its blind end is pulp.
    assert measures["crack_area_mm2"] == pytest.approx(crack.sum() * MM**3 / 0.18, rel=0.3)
    for other in (
        voxels[::-1],
        np.pad(voxels, ((7, 0), (0, 3), (2, 0)), "reflect"),
        voxels.transpose(2, 0, 1),
    ):
        again = package.tooth(np.ascontiguousarray(other), MM, cracks=True).measurements["measures"]
        assert again["cracks"] == 1
        assert again["crack_area_mm2"] == pytest.approx(measures["crack_area_mm2"], rel=0.05)

    sound = package.tooth(whole, MM, cracks=True)
    assert sound.measurements["measures"]["cracks"] == sound.measurements["measures"]["crack_area_mm2"] == 0
    assert not sound.cracks.any()


def test_each_tooth_gets_its_own_cracks(cracked):
    voxels, whole, _ = cracked
    teeth = package.tooth(np.concatenate([whole, voxels]), MM, cracks=True).measurements["teeth"]
    teeth.sort(key=lambda tooth: tooth["bounding_box"]["first"])
    assert [tooth["measures"]["cracks"] for tooth in teeth] == [0, 1]


def test_cracks_are_added_to_results_and_follow_a_correction(cracked, phantoms, tmp_path):
    scan, out = tmp_path / "a.nii", tmp_path / "out"
    nib.save(nib.Nifti1Image(cracked[0], np.diag([MM, MM, MM, 1])), scan)
    label(out, scan)
    assert rows(out)["a"]["cracks"] == rows(out)["a"]["crack_area_mm2"] == ""
    assert not (out / MASK).exists()

    label(out, scan, "--cracks", "--update")
    assert rows(out)["a"]["cracks"] == "1"
    area = json.loads((out / "a_dseg.json").read_text())["measures"]["crack_area_mm2"]
    assert float(rows(out)["a"]["crack_area_mm2"]) == pytest.approx(area, rel=1e-3)
    mask = load(out / MASK)
    drawn = zlib.decompress(base64.b64decode((out / "a_report.js").read_text().split('"')[-2]), -15)
    assert drawn.count(5) > 100

    # A user decides that the crack's upper half is a fin of the pulp.
    image = nib.load(out / "a_dseg.nii.gz")
    labels = np.asarray(image.dataobj).copy()
    upper = np.arange(mask.shape[2]) > np.median(np.nonzero(mask)[2])
    labels[(cracked[2] | (mask == 1)) & upper] = 3
    nib.save(nib.Nifti1Image(labels, image.affine), out / "a_dseg.nii.gz")
    label(out, phantoms / "tooth.nii.gz")
    assert rows(out)["a"]["crack_area_mm2"] == ""
    assert "stale" in rows(out)["a"]["message"]

    label(out, scan, "--cracks")
    assert "stale" not in rows(out)["a"]["message"]
    assert float(rows(out)["a"]["crack_area_mm2"]) == pytest.approx(area / 2, rel=0.25)
    assert not load(out / MASK)[labels == 3].any()
    assert np.array_equal(load(out / "a_dseg.nii.gz"), labels)

"""Brains in a template's space, the regions of an atlas, fMRIPrep's files, and the manual's VBM study."""

import csv
import json
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import gpuseg as package
import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from conftest import PROGRAM, Gpuseg
from scipy import ndimage
from scipy.spatial.transform import Rotation

MM = 2
PEOPLE = 14
MANUAL = Path(__file__).parents[2] / "docs/templates.md"
# The atrophy lies at these shares of the grid's sides, in the cortex of one temporal lobe.
ATROPHY, ATROPHY_MM = (0.78, 0.5, 0.45), 16


def voxels(path):
    return np.asarray(nib.load(path).dataobj)


def rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def run(*words):
    done = Gpuseg.run("brain", *words)
    assert done.returncode == 0, done.stderr


def distance_from_atrophy(shape):
    axes = zip(np.indices(shape, sparse=True), ATROPHY, shape, strict=True)
    return MM * np.sqrt(sum((axis - share * side) ** 2 for axis, share, side in axes))


def label(image, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return package.brain(image, **options)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A template, an atlas of its octants, and a BIDS dataset in which every other head has an atrophy."""
    folder = tmp_path_factory.mktemp("study")
    made = package.phantom("head", folder / "phantom", MM, seed=100)
    template = nib.load(Path(made.scan).rename(folder / "tpl-Study_T1w.nii.gz"))
    x, y, z = (
        axis > 0.55 * side for axis, side in zip(np.indices(template.shape), template.shape, strict=True)
    )
    octants = (300 + x + 2 * y + 4 * z) * (voxels(made.truth) > 0)
    nib.Nifti1Image(octants.astype(np.int16), template.affine).to_filename(
        folder / "tpl-Study_res-02_dseg.nii.gz"
    )
    (folder / "tpl-Study_dseg.tsv").write_text(
        "\ufeffName\tIndex\r\n=A1, x\t300\r\nTwin\t301\r\ntwin\t302\r\n"
    )

    groups = ["participant_id\tgroup"]
    for number in range(PEOPLE):
        made = package.phantom("head", folder / "phantom", MM, seed=number, force=True)
        scan, truth = voxels(made.scan).astype(np.float32), voxels(made.truth)
        if number % 2:
            lost = (truth == 2) & (distance_from_atrophy(scan.shape) < ATROPHY_MM)
            lost &= ndimage.binary_dilation(truth == 1)
            scan[lost] = np.median(scan[truth == 1])
        name = f"sub-{number:02}"
        (folder / "bids" / name / "anat").mkdir(parents=True)
        nib.Nifti1Image(scan, template.affine).to_filename(folder / f"bids/{name}/anat/{name}_T1w.nii")
        groups.append(f"{name}\t{'patient' if number % 2 else 'control'}")
    (folder / "bids/participants.tsv").write_text("\n".join(groups))
    (folder / "bids/dataset_description.json").write_text('{"Name": "Heads", "BIDSVersion": "1.10.0"}')
    return folder


@pytest.fixture(scope="module")
def files(study):
    return {"template": study / "tpl-Study_T1w.nii.gz", "atlas": study / "tpl-Study_res-02_dseg.nii.gz"}


@pytest.fixture(scope="module")
def head(study):
    return nib.load(study / "bids/sub-00/anat/sub-00_T1w.nii")


@pytest.fixture(scope="module")
def plain(head, files):
    return label(head, smooth=6, **files)


def regions(result):
    return [region["grey_mm3"] for region in result.measurements["atlas"]]


def test_the_manuals_vbm_finds_the_atrophy_and_nothing_else(study):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    subprocess.run(blocks["sh"], shell=True, cwd=study, env=os.environ | {"PATH": path}, check=True)
    subprocess.run([sys.executable, "-c", blocks["python"]], cwd=study, check=True)
    assert [row["status"] for row in rows(study / "derivatives/volumes.csv")] == ["ok"] * PEOPLE
    found = voxels(study / "atrophy.nii.gz") > 2
    distances = distance_from_atrophy(found.shape)[found]
    # The heads differ by a few millimetres, and the smoothing spreads the loss by a few more.
    assert len(distances) > 50 and np.median(distances) < ATROPHY_MM and distances.max() < ATROPHY_MM + 12


def test_the_maps_keep_each_tissues_volume(plain):
    assert plain.status == "ok" and plain.measurements["measures"]["template_overlap"] > 0.9
    for tissue in "GM", "WM":
        volume = plain.measurements["tissues"][tissue]["partial_volume_mm3"]
        for maps in plain.template.modulated, plain.template.smoothed:
            assert maps[tissue].sum(dtype=float) * MM**3 == pytest.approx(volume, rel=0.005)
    assert sum(regions(plain)) == pytest.approx(
        plain.measurements["tissues"]["GM"]["partial_volume_mm3"], rel=0.01
    )
    assert plain.template.to_scan.shape == (*plain.labels.shape, 3) and plain.atlas.max() == 307


def test_the_order_of_the_voxels_and_their_place_change_nothing(head, files, plain):
    stored = head.as_reoriented([[2, -1], [0, 1], [1, -1]])
    moved = nib.affines.from_matvec(np.eye(3), [40, -70, 15]) @ stored.affine
    found = label(nib.Nifti1Image(np.asarray(stored.dataobj), moved), **files)
    assert regions(found) == pytest.approx(regions(plain), rel=1e-4)
    assert abs(found.template.modulated["GM"] - plain.template.modulated["GM"]).max() < 0.05


def test_a_head_that_is_mirrored_with_its_template_or_turned_keeps_its_regions(head, files, plain):
    def mirrored(image):
        return nib.Nifti1Image(np.asarray(image.dataobj)[::-1], image.affine)

    found = label(mirrored(head), **{name: mirrored(nib.load(path)) for name, path in files.items()})
    assert regions(found) == pytest.approx(regions(plain), rel=0.02)

    scan = np.pad(np.asarray(head.dataobj), 10)
    turn, middle = Rotation.from_rotvec([0.35, 0.2, -0.15]).as_matrix(), np.array(scan.shape) / 2
    found = label(
        nib.Nifti1Image(ndimage.affine_transform(scan, turn, middle - turn @ middle), head.affine), **files
    )
    assert found.status == "ok" and regions(found) == pytest.approx(regions(plain), rel=0.03)


def test_a_brain_that_fits_poorly_or_is_not_recognised_is_to_be_checked(head, files, phantoms):
    scan = np.asarray(head.dataobj).copy()
    scan[
        np.isin(label(head, regions=True).regions, (2, 4))
        & (np.arange(len(scan)) > len(scan) / 2)[:, None, None]
    ] = 0
    found = label(nib.Nifti1Image(scan, head.affine), **files)
    assert found.status == "check" and "fits the template poorly" in str(found.measurements["warnings"])

    found = label(phantoms / "brain.nii.gz", **files)
    assert found.template is None and "not registered" in str(found.measurements["warnings"])


def test_itk_reads_the_fields_and_a_study_follows_its_settings(study, files, plain, tmp_path):
    words = (study / "bids", tmp_path, "participant", "--participant_label", "00", "--update")
    run(*words)
    run(*words, "--template", files["template"], "--atlas", files["atlas"])
    start = f"{tmp_path}/sub-00/anat/sub-00_"

    def pulled(image, field):
        vectors = sitk.ReadImage(start + field + "_mode-image_xfm.nii.gz", sitk.sitkVectorFloat64)
        transform = sitk.DisplacementFieldTransform(sitk.Image(vectors))
        return sitk.GetArrayFromImage(
            sitk.Resample(sitk.ReadImage(image), vectors, transform, sitk.sitkNearestNeighbor)
        ).T

    assert np.array_equal(voxels(start + "desc-atlas_dseg.nii.gz"), plain.atlas)
    assert np.mean(pulled(files["atlas"], "from-Study_to-T1w") == plain.atlas) > 0.99
    white = pulled(start + "dseg.nii.gz", "from-T1w_to-Study") == 3
    assert voxels(start + "space-Study_label-WM_probseg.nii.gz")[white].mean() > 0.8
    (row,) = rows(tmp_path / "atlas.csv")
    assert list(row)[2:6] == ["'=A1, x_GM_mm3", "Twin#301_GM_mm3", "twin#302_GM_mm3", "label303_GM_mm3"]
    assert (
        float(row["label303_GM_mm3"]) == pytest.approx(regions(plain)[3])
        and row["participant_id"] == "sub-00"
    )

    run(*words)
    assert not list(tmp_path.rglob("*Study*")) and not rows(tmp_path / "atlas.csv")


def test_a_doubt_about_the_maps_comes_and_goes_with_them(head, tmp_path):
    unplaced = nib.Nifti1Image(np.asarray(head.dataobj), None)
    unplaced.header.set_zooms([MM] * 3)
    unplaced.to_filename(tmp_path / "scan.nii")
    for words, status in ([], "ok"), (["--structures"], "check"), ([], "ok"):
        run(tmp_path / "scan.nii", "-o", tmp_path / "out", "--update", *words)
        assert rows(tmp_path / "out/volumes.csv")[0]["status"] == status
    assert not rows(tmp_path / "out/structures.csv")


def test_unusable_settings_are_refused_before_any_scan(head, files, phantoms):
    atlas = nib.load(files["atlas"])
    elsewhere = nib.affines.from_matvec(np.eye(3), [150, 0, 0]) @ atlas.affine
    for options, cause in (
        ({"atlas": atlas}, "needs a `template`"),
        ({"template": phantoms / "brain.nii.gz"}, "no whole human brain"),
        (files | {"smooth": 0}, "smooth"),
        (files | {"atlas": nib.Nifti1Image(atlas.get_fdata() / 7, atlas.affine)}, "whole numbers"),
        (
            files | {"atlas": nib.Nifti1Image(np.asarray(atlas.dataobj), elsewhere)},
            "outside the template's brain",
        ),
    ):
        with pytest.raises(package.Error, match=cause):
            package.brain(head, **options)


def test_fmripreps_files_follow_a_correction(study, head, tmp_path):
    words = (study / "bids", "-o", tmp_path, "--participant-label", "00")
    run(*words)
    run(*words, "--format", "fmriprep")
    own, theirs = tmp_path / "sub-00/anat/sub-00_dseg.nii.gz", f"{tmp_path}/fmriprep/sub-00/anat/sub-00_"
    labels = voxels(own).copy()
    labels[:, :, 60:63][labels[:, :, 60:63] == 2] = 3
    nib.Nifti1Image(labels, head.affine).to_filename(own)
    run(*words)

    assert np.array_equal(voxels(theirs + "dseg.nii.gz"), np.uint8([0, 3, 1, 2])[labels])
    assert np.array_equal(voxels(theirs + "desc-brain_mask.nii.gz"), labels > 0)
    shares = [voxels(f"{theirs}label-{tissue}_probseg.nii.gz") for tissue in ("CSF", "GM", "WM")]
    assert np.allclose(sum(shares), labels > 0, atol=0.01) and shares[1][:, :, 60:63].mean() < 0.02
    scan, corrected = head.get_fdata(), voxels(theirs + "desc-preproc_T1w.nii.gz")
    assert np.allclose(
        corrected[labels > 1], label(head, probabilities=True).corrected[labels > 1], rtol=0.01
    )
    assert np.allclose(corrected, scan, rtol=0.4, atol=1)
    assert (
        json.loads((tmp_path / "fmriprep/dataset_description.json").read_text())["DatasetType"]
        == "derivative"
    )

    done = Gpuseg.run("brain", head.get_filename(), "-o", tmp_path / "loose", "--format", "fmriprep")
    assert done.returncode != 0 and "BIDS dataset" in done.stderr

"""`gpuseg measure` repeats a run's measurements, follows corrections, and depends on the tooth alone."""

import json

import nibabel as nib
import numpy as np
import pytest
import tifffile
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

MM = 0.1
TILTED = np.array([[1, 0, 0], [0, 1, np.tan(np.radians(25))], [0, 0, 1]])
TURNED = Rotation.from_rotvec([0.5, -0.9, 0.4]).as_matrix()


def measure(gpuseg, *words):
    done = gpuseg.run("measure", *words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_tooth(gpuseg, tmp_path, results):
    sidecar = json.loads((results / "tooth_dseg.json").read_text())
    again = measure(gpuseg, results / "tooth_dseg.nii.gz", "--canals", tmp_path / "canals.csv")
    assert again["teeth"] == sidecar["teeth"]
    assert (tmp_path / "canals.csv").read_bytes() == (results / "tooth_canals.csv").read_bytes()

    image = nib.load(results / "tooth_dseg.nii.gz")
    nib.Nifti1Image(np.minimum(image.dataobj, 2), image.affine).to_filename(tmp_path / "corrected.nii")
    corrected = measure(gpuseg, tmp_path / "corrected.nii")
    assert corrected["tissues"]["pulp"]["voxels"] == 0
    assert corrected["measures"]["thinnest_wall_mm"] is None
    assert corrected["measures"]["length_mm"] == pytest.approx(sidecar["measures"]["length_mm"])


def test_a_brain(gpuseg, phantoms, results):
    sidecar = json.loads((results / "brain_dseg.json").read_text())
    again = measure(gpuseg, results / "brain_dseg.nii.gz", "--scan", phantoms / "brain.nii.gz")
    assert (again["tissues"], again["measures"]) == (sidecar["tissues"], sidecar["measures"])
    assert measure(gpuseg, results / "brain_dseg.nii.gz")["measures"]["noise_percent"] is None


def test_no_voxel_size_is_made_up(gpuseg, tmp_path, tooth):
    labels = tmp_path / "labels.tif"
    tifffile.imwrite(labels, tooth[1], photometric="minisblack")
    assert measure(gpuseg, labels)["measures"]["length_mm"] is None
    assert measure(gpuseg, labels, "--spacing", 0.25)["measures"]["length_mm"] > 10
    refused = gpuseg.run("mesh", labels, "-o", tmp_path / "t.stl")
    assert refused.returncode == 1 and "--spacing" in refused.stderr


def rough_molar(axes):
    """Draws a molar with no symmetry on a grid with these axes, and returns its labels and their affine.

    One root is curved and has a round canal. The other has two flat, rough canals that join.
    """
    corners = np.array(np.meshgrid([-5.5, 5.5], [-4.5, 4.5], [-11.5, 5])).reshape(3, -1)
    voxels = np.linalg.solve(axes, corners)
    first = np.floor(voxels.min(1))
    indices = np.indices(np.ceil(voxels.max(1) - first).astype(int), np.float32)
    x, y, z = np.einsum("ij,j...->i...", np.float32(axes), indices + np.float32(first)[:, None, None, None])
    rough = 0.06 * np.sin(5 * x + 3 * z) * np.sin(4 * y - 2.3 * z)
    crown = np.sqrt((x / 4.8) ** 2 + ((y - 0.05 * x * x) / 3.6) ** 2 + (z / np.where(z > 0, 4.4, 3)) ** 2)
    wide, curved = x + 2.1, np.hypot(x - 2 - 0.012 * z * z, y - 0.4)
    roots = (np.hypot(wide / 1.4, y / 2.4) < 1 + 0.025 * z) & (z > -11) | (curved < 1.6 + 0.05 * z) & (
        z > -9.5
    )
    labels = np.where((crown < 1) | roots & (z < 0), 2, 0).astype(np.uint8)
    labels[(crown < 1) & (crown > 0.8) & (z > 0.3 + 0.05 * x)] = 1
    apart = np.clip((z + 8.5) / 2, 0, 1.1)
    flat = np.hypot(wide / 0.28, (abs(y) - apart) / np.where(y > 0, 0.55, 0.42)) < 1 + 3 * rough
    chamber = np.sqrt((x / 2.9) ** 2 + (y / 1.9) ** 2 + ((z - 0.3) / 1.3) ** 2) < 1 + rough
    labels[(labels == 2) & (chamber | (flat | (curved < 0.42 + rough)) & (z < 0.3))] = 3
    return labels, nib.affines.from_matvec(axes, axes @ first)


def save(path, labels, affine):
    image = nib.Nifti1Image(labels, affine)
    image.set_sform(affine, "scanner")
    image.to_filename(path)
    return path


def numbers(value, name=""):
    """Flattens a record into its numbers by path, without the indices of voxels."""
    if not isinstance(value, dict | list):
        return {name: value} if isinstance(value, int | float) else {}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    kept = [
        (key, item) for key, item in items if key not in ("bounding_box", "thinnest_wall_voxel", "spacing_mm")
    ]
    return {path: leaf for key, item in kept for path, leaf in numbers(item, f"{name}/{key}").items()}


@pytest.fixture(scope="module")
def molar():
    return rough_molar(np.eye(3) * MM)


def test_the_storage_of_the_labels_changes_no_number(gpuseg, tmp_path, molar):
    labels, affine = molar
    expected = measure(gpuseg, save(tmp_path / "plain.nii", labels, affine), "--kind", "tooth")
    assert [root["configuration"] for root in expected["teeth"][0]["roots"]] == ["2-1", "1"]
    mirror = nib.affines.from_matvec(np.diag([-1, 1, 1]), [labels.shape[0] - 1, 0, 0])
    for copy, to_original in (
        (np.pad(labels, [(1, 0), (2, 0), (3, 0)]), nib.affines.from_matvec(np.eye(3), [-1, -2, -3])),
        (labels[::-1], mirror),
        (labels.transpose(2, 0, 1), np.eye(4)[:, [2, 0, 1, 3]]),
    ):
        found = measure(gpuseg, save(tmp_path / "copy.nii", copy, affine @ to_original), "--kind", "tooth")
        assert numbers(found) == pytest.approx(numbers(expected), rel=1e-3, abs=1e-3)
        assert [root["configuration"] for root in found["teeth"][0]["roots"]] == ["2-1", "1"]


def headline(record):
    """Returns the sizes and the angles that a study would publish for the first tooth."""
    tooth = record["teeth"][0]
    canals = [canal for root in tooth["roots"] for canal in root["canals"]]
    sizes = [
        tooth["measures"][name]
        for name in ("length_mm", "outer_enamel_area_mm2", "junction_area_mm2", "crown_core_mm3")
    ]
    sizes += [root["length_mm"] for root in tooth["roots"]]
    sizes += [canal[name] for canal in canals for name in ("length_mm", "volume_mm3", "surface_mm2")]
    sizes.append(sum(row["area_mm2"] or 0 for row in record["canals"] if 2 <= row["from_apex_mm"] <= 8))
    return (
        sizes,
        [canal["schneider_degrees"] for canal in canals],
        [canal["thinnest_wall_mm"] for canal in canals],
    )


@pytest.mark.parametrize(
    "axes", [TILTED, TURNED, TURNED @ TILTED * [1, -1, 1]], ids=["tilted", "turned", "all"]
)
def test_a_turned_or_sheared_grid_measures_the_same_tooth(gpuseg, tmp_path, molar, axes):
    expected = measure(gpuseg, save(tmp_path / "plain.nii", *molar), "--kind", "tooth")
    found = measure(gpuseg, save(tmp_path / "other.nii", *rough_molar(axes * MM)), "--kind", "tooth")
    assert [root["configuration"] for root in found["teeth"][0]["roots"]] == ["2-1", "1"]
    (sizes, angles, walls), (true_sizes, true_angles, true_walls) = headline(found), headline(expected)
    assert sizes[0] == pytest.approx(true_sizes[0], rel=0.01)
    assert sizes == pytest.approx(true_sizes, rel=0.05)
    assert angles == pytest.approx(true_angles, abs=3)
    assert walls == pytest.approx(true_walls, abs=MM)


@pytest.mark.parametrize("shift", [(1, 2, -1), (2, -11, 9)], ids=["near", "far"])
def test_distances_are_exact_on_a_sheared_grid(gpuseg, tmp_path, shift):
    affine = nib.affines.from_matvec(TURNED @ np.array([[0.2, 0.07, -0.13], [0, 0.25, 0.1], [0, 0, 0.3]]))
    noise = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(24, 24, 24)), 2)
    labels = np.pad(noise > 0.05, 12).astype(np.uint8)
    maps = labels, np.roll(labels, shift, (0, 1, 2))
    paths = [save(tmp_path / f"{i}.nii", voxels, affine) for i, voxels in enumerate(maps)]
    found = json.loads(gpuseg.run("compare", *paths, "--json").stdout)["labels"]["1"]
    one, other = (nib.affines.apply_affine(affine, np.argwhere(m > ndimage.binary_erosion(m))) for m in maps)
    distances = np.concatenate([KDTree(other).query(one)[0], KDTree(one).query(other)[0]])
    assert found["mean_distance"] == pytest.approx(distances.mean(), rel=1e-3)

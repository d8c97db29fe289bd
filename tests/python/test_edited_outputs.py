"""Tests what becomes of a scan's files when editors save them, and when a run would replace them."""

import json
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from conftest import Gpuseg
from test_batch import rows
from test_corrections import TISSUES, counts_in, counts_of, label, write_segments

HEAD = Path(__file__).parents[1] / "stored/head/scan.nii.gz"
MM = 0.2


def load(path):
    return np.asarray(nib.load(path).dataobj)


def save(path, voxels, affine=None):
    """Saves a map, by default with the header that it has, and returns the file's bytes."""
    affine = nib.load(path).affine if affine is None else affine
    nib.save(nib.Nifti1Image(voxels.astype(np.uint8), affine), path)
    return path.read_bytes()


def kept(out):
    return {path.read_bytes() for path in out.glob("edited/**/*.*")}


def sidecar(out):
    return json.loads((out / "a_dseg.json").read_text())


def as_released(out):
    """Takes from a sidecar all that the first release of format 2 did not write."""
    record = sidecar(out)
    del record["own_digest"]
    maps = {key: record["label_maps"][key] for key in ("id", "corrected", "tiff_is_reversed")}
    maps["written"] = {
        ending: digest
        for ending, digest in record["label_maps"]["written"].items()
        if ending in ("dseg.nii.gz", "dseg.seg.nrrd")
    }
    (out / "a_dseg.json").write_text(json.dumps(record | {"label_maps": maps | {"conflict": ""}}))


@pytest.fixture(scope="module")
def labelled_tooth(tmp_path_factory, phantoms):
    folder = tmp_path_factory.mktemp("labelled")
    image = nib.load(phantoms / "tooth.nii.gz")
    affine = nib.affines.from_matvec(MM * np.eye(3), (3, -2, 7))
    nib.save(nib.Nifti1Image(np.asarray(image.dataobj), affine), folder / "a.nii")
    label(folder / "out", folder / "a.nii", "--format", "nrrd")
    assert rows(folder / "out")["a"]["status"] == "ok"
    return folder


@pytest.fixture
def study(labelled_tooth, tmp_path):
    """Returns a tooth's scan, its result folder, and its labels with some of their pulp made dentine."""
    folder = shutil.copytree(labelled_tooth, tmp_path / "study")
    labels = load(folder / "out/a_dseg.nii.gz").copy()
    first = np.nonzero(labels == 3)[2].min() + 10
    labels[:, :, :first][labels[:, :, :first] == 3] = 2
    return folder / "a.nii", folder / "out", labels


def reoriented(labels, affine):
    image = nib.Nifti1Image(labels, affine).as_reoriented([[2, -1], [0, -1], [1, 1]])
    return np.asarray(image.dataobj), image.affine


def padded(labels, affine):
    return np.pad(labels, 3), affine @ nib.affines.from_matvec(np.eye(3), (-3, -3, -3))


def finer(labels, affine):
    return labels.repeat(2, 2), affine @ nib.affines.from_matvec(np.diag([1, 1, 0.5]), (0, 0, -0.25))


WAYS_TO_SAVE = {
    "with 1 mm": lambda labels, affine: (labels, np.diag([-1, -1, 1, 1])),
    "without its origin": lambda labels, affine: (labels, np.diag([MM, MM, MM, 1])),
    "with a shifted origin": lambda labels, affine: (labels, padded(labels, affine)[1]),
    "mirrored with its header": lambda labels, affine: (
        labels[::-1],
        affine @ nib.affines.from_matvec(np.diag([-1, 1, 1]), (len(labels) - 1, 0, 0)),
    ),
    "cropped with 1 mm": lambda labels, affine: (
        labels[:, :, 2:],
        np.diag([1 / MM] * 3 + [1]) @ affine @ nib.affines.from_matvec(np.eye(3), (0, 0, 2)),
    ),
    "reoriented": reoriented,
    "padded": padded,
    "finer": finer,
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_a_correction_gives_the_same_numbers_however_it_is_saved(study, way):
    scan, out, labels = study
    path = out / "a_dseg.nii.gz"
    affine = nib.load(path).affine
    save(path, labels)
    label(out, scan)
    expected = rows(out)["a"]
    assert (expected["status"], counts_in(expected)) == ("ok", counts_of(labels))
    save(path, *WAYS_TO_SAVE[way](labels, affine))
    measured = json.loads(Gpuseg.run("measure", path, "--json").stdout)
    assert measured["tissues"]["pulp"]["volume_mm3"] == pytest.approx(float(expected["pulp_mm3"]))
    label(out, scan)
    assert rows(out)["a"] == expected


@pytest.mark.parametrize(
    ("mistake", "reason"),
    [
        (lambda labels: labels[:, :, ::-1], "neither mirrored"),
        (lambda labels: np.roll(labels, 8, 0), "this scan's"),
        (lambda labels: np.array([0, 2, 1, 3])[labels], "numbered otherwise"),
        (lambda labels: np.minimum(labels, 2), "no pulp cavity"),
    ],
)
def test_implausible_corrections_need_a_check_until_they_are_mended(study, mistake, reason):
    scan, out, labels = study
    save(out / "a_dseg.nii.gz", mistake(labels))
    label(out, scan)
    assert rows(out)["a"]["status"] == sidecar(out)["status"] == "check"
    assert reason in rows(out)["a"]["message"]
    save(out / "a_dseg.nii.gz", labels)
    label(out, scan)
    assert rows(out)["a"]["status"] == "ok" and reason not in rows(out)["a"]["message"]


def test_labels_that_lie_outside_the_scan_are_refused(study):
    scan, out, labels = study
    save(out / "a_dseg.nii.gz", labels[1:], nib.affines.from_matvec(MM * np.eye(3), (40, 0, 0)))
    assert "does not place its labels within the scan" in label(out, scan, status=1).stderr
    assert rows(out)["a"]["status"] == "failed"
    assert Gpuseg.run("measure", out / "a_dseg.nii.gz").returncode == 1


def test_a_cropped_segmentation_that_has_lost_the_scans_unit_is_placed(tmp_path, tooth):
    scan, out = tmp_path / "a.nrrd", tmp_path / "out"
    depth, height, width = tooth[0].shape
    header = (
        f"NRRD0004\ntype: int16\ndimension: 3\nsizes: {width} {height} {depth}\nendian: little\n"
        "encoding: raw\nspace: left-posterior-superior\nspace directions: (250,0,0) (0,250,0) (0,0,250)\n"
        'space origin: (0,0,0)\nspace units: "um" "um" "um"\n\n'
    )
    scan.write_bytes(header.encode() + tooth[0].astype("<i2").tobytes())
    label(out, scan, "--format", "nrrd")
    whole = sitk.ReadImage(out / "a_dseg.seg.nrrd")
    sitk.WriteImage(whole[:, :, 20:], out / "a_dseg.seg.nrrd")
    label(out, scan)
    assert counts_in(rows(out)["a"]) == counts_of(sitk.GetArrayFromImage(whole)[20:])
    assert sidecar(out)["spacing_mm"] == [0.25] * 3


def test_every_command_follows_a_correction_in_slicers_file(study, tmp_path):
    _, out, labels = study
    image = sitk.ReadImage(out / "a_dseg.seg.nrrd")
    edited = sitk.GetImageFromArray(labels.T)
    edited.CopyInformation(image)
    sitk.WriteImage(edited[::-1, :, :], out / "a_dseg.seg.nrrd")
    original, clean = out / "a_dseg.nii.gz", tmp_path / "clean.nii"
    save(clean, labels, nib.load(original).affine)

    def dices(*maps):
        compared = json.loads(Gpuseg.run("compare", *maps, "--json").stdout)["labels"]
        return [agreement["dice"] for agreement in compared.values()]

    done = Gpuseg.run("measure", original, "--json")
    assert json.loads(done.stdout)["tissues"]["pulp"]["voxels"] == counts_of(labels)[2]
    assert "corrected in" in done.stderr
    assert dices(original, clean) == [1, 1, 1]
    assert dices(original, out / "a_dseg.seg.nrrd")[2] < 1
    for path, name in (original, "a"), (clean, "b"):
        assert Gpuseg.run("mesh", path, "-o", tmp_path / f"{name}.stl").returncode == 0
    assert (tmp_path / "a_pulp.stl").stat().st_size == (tmp_path / "b_pulp.stl").stat().st_size


def test_a_stale_label_map_is_named_and_made_again_once_it_is_deleted(study):
    scan, out, labels = study
    segments = [(name, value, 0) for value, name in enumerate(TISSUES, 1)]
    write_segments(out / "a_dseg.seg.nrrd", [labels], segments)
    label(out, scan)
    assert "stale until you delete them: dseg.nii.gz" in rows(out)["a"]["message"]
    (out / "a_dseg.nii.gz").unlink()
    label(out, scan)
    assert np.array_equal(load(out / "a_dseg.nii.gz"), labels)
    assert (rows(out)["a"]["message"], rows(out)["a"]["corrected"]) == ("", "yes")


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("cause", ["a correction", "--force"])
def test_every_edited_file_is_kept(study, cause, released):
    scan, out, labels = study
    if released:
        as_released(out)
    edits = set()
    for path in out.glob("a_*"):
        if path.suffix not in (".gz", ".nrrd") and path.name != "a_dseg.json":
            path.write_bytes(path.read_bytes() + b"mine")
            edits.add(path.read_bytes())
    if cause == "a correction":
        save(out / "a_dseg.nii.gz", labels)
    assert "kept as" in label(out, scan, *[cause] * (cause == "--force")).stderr
    assert len(edits) == 7 and edits <= kept(out) | {path.read_bytes() for path in out.glob("a_*")}
    assert not (out / "a_profiles.csv").read_bytes().endswith(b"mine")


@pytest.mark.parametrize("released", [False, True])
def test_a_note_in_the_sidecar_outlives_a_correction_and_force(study, released):
    scan, out, labels = study
    if released:
        as_released(out)
    (out / "a_dseg.json").write_text(json.dumps(sidecar(out) | {"note": "from the museum"}))
    save(out / "a_dseg.nii.gz", labels)
    label(out, scan)
    assert sidecar(out)["note"] == "from the museum"
    label(out, scan, "--force")
    assert sum(b"from the museum" in content for content in kept(out)) == 1


def test_a_deleted_file_is_made_again_and_no_other_is_touched(study):
    scan, out, _ = study
    picture = (out / "a_slices.jpg").read_bytes()
    (out / "a_slices.jpg").unlink()
    (out / "a_profiles.csv").write_text("mine")
    before = (out / "a_dseg.nii.gz").stat().st_ino, rows(out)["a"] | {"input": str(scan)}
    label(out, scan)
    assert ((out / "a_slices.jpg").read_bytes(), (out / "a_profiles.csv").read_text()) == (picture, "mine")
    assert ((out / "a_dseg.nii.gz").stat().st_ino, rows(out)["a"]) == before and not kept(out)


def test_a_correction_that_the_first_release_measured_wrongly_is_measured_again(study):
    scan, out, labels = study
    save(out / "a_dseg.nii.gz", labels, np.eye(4))
    label(out, scan)
    expected = rows(out)["a"]["pulp_mm3"]
    as_released(out)
    record = sidecar(out) | {"spacing_mm": [1, 1, 1]}
    record["tissues"]["pulp"]["volume_mm3"] = record["tissues"]["pulp"]["voxels"]
    (out / "a_dseg.json").write_text(json.dumps(record))
    label(out, scan)
    assert rows(out)["a"]["pulp_mm3"] == expected


@pytest.mark.parametrize("words", [[], ["--update"], ["--force"]])
def test_results_of_a_later_format_are_left_alone(study, words):
    scan, out, labels = study
    (out / "a_dseg.json").write_text(json.dumps(sidecar(out) | {"format": 99, "method": "tooth-99"}))
    save(out / "a_dseg.nii.gz", labels)
    before = {path: path.read_bytes() for path in out.glob("a_*")}
    assert "a later version" in label(out, scan, *words, status=1).stderr
    assert {path: path.read_bytes() for path in out.glob("a_*")} == before
    assert rows(out)["a"]["status"] == "check"


def label_head(folder, *words):
    done = Gpuseg.run("brain", folder / "a.nii.gz", "-o", folder / "out", *words)
    assert done.returncode == 0, done.stderr
    return rows(folder / "out")["a"]


@pytest.fixture(scope="module")
def labelled_head(tmp_path_factory):
    folder = tmp_path_factory.mktemp("head")
    shutil.copy(HEAD, folder / "a.nii.gz")
    label_head(folder)
    return folder


@pytest.fixture
def head(labelled_head, tmp_path):
    return shutil.copytree(labelled_head, tmp_path / "head")


def test_a_brains_maps_follow_its_correction(head, phantoms):
    out = head / "out"
    labels = load(out / "a_dseg.nii.gz").copy()
    height = np.arange(labels.shape[2]) - np.nonzero(labels)[2].max()
    whitened = (labels == 2) & (height == -8)
    labels[whitened], labels[:, :, height > -4] = 3, 0
    edited = save(out / "a_dseg.nii.gz", labels)
    label(out, phantoms / "tooth.nii.gz")
    assert "stale" in rows(out)["a"]["message"] and rows(out)["a"]["WM_partial_mm3"] == ""

    row = label_head(head, "--probabilities", "--regions", "--update")
    assert (row["status"], row["message"], row["corrected"]) == ("ok", "", "yes")
    assert (out / "a_dseg.nii.gz").read_bytes() == edited
    assert float(row["intracranial_mm3"]) == pytest.approx(2.5**3 * np.count_nonzero(labels))
    regions = load(out / "a_desc-regions_dseg.nii.gz")
    assert np.array_equal(regions > 0, labels > 0) and np.all(regions[whitened] == 6)
    assert float(row["cortex_mm3"]) == pytest.approx(2.5**3 * np.sum(regions == 3))
    assert np.array_equal(load(out / "a_desc-brain_mask.nii.gz"), labels > 0)
    for kind in ("probseg", "desc-pve_probseg"):
        grey, white = (load(out / f"a_label-{tissue}_{kind}.nii.gz") for tissue in ("GM", "WM"))
        assert np.allclose(white[whitened], 1) and not grey[whitened].any() and not grey[labels == 0].any()


def test_a_brain_is_as_it_was_once_a_correction_is_taken_back(head):
    path = head / "out/a_dseg.nii.gz"
    row, original = label_head(head, "--regions", "--update"), path.read_bytes()
    save(path, load(path)[::-1])
    assert label_head(head, "--regions")["status"] == "check"
    save(path, load(path) > 0)
    assert "no grey or no white matter" in label_head(head, "--regions")["message"]
    save(path, np.array([0, 1, 2, 4])[load(HEAD.with_name("labels.nii.gz"))])
    assert "no regions" in label_head(head, "--regions")["message"]
    path.write_bytes(original)
    assert label_head(head, "--regions") == row


def test_maps_that_are_added_or_made_again_equal_those_of_a_first_run(head):
    def results():
        return {path.name: path.read_bytes() for path in head.glob("out/a_*") if path.name != "a_dseg.json"}

    row, added = label_head(head, "--probabilities", "--regions", "--update"), results()
    (head / "out/a_label-GM_probseg.nii.gz").unlink()
    assert (label_head(head, "--probabilities", "--regions"), results()) == (row, added)
    assert (label_head(head, "--probabilities", "--regions", "--force"), results()) == (row, added)


@pytest.mark.parametrize("where", ["out/a_desc-brain_mask.nii.gz", "elsewhere.nii"])
def test_a_repair_with_a_mask_lasts_until_force(head, where):
    out = head / "out"
    before = label_head(head)["intracranial_mm3"]
    mask = load(out / "a_desc-brain_mask.nii.gz").copy()
    mask[:, :, np.nonzero(mask)[2].max() - 3 :] = 0
    edited = save(head / where, mask, nib.load(HEAD).affine)
    repaired = label_head(head, "--mask", head / where, "--update")
    assert (head / where).read_bytes() == edited
    assert float(repaired["intracranial_mm3"]) == pytest.approx(2.5**3 * mask.sum())
    assert label_head(head, "--mask", head / where) == repaired
    (head / "elsewhere.nii").unlink(missing_ok=True)
    assert label_head(head) == label_head(head, "--update") == repaired
    (out / "a_dseg.nii.gz").unlink()
    assert label_head(head) == repaired
    label_head(head, "--spacing", 2.4, "--update")
    assert np.array_equal(load(out / "a_dseg.nii.gz") > 0, mask)
    assert label_head(head, "--force")["intracranial_mm3"] == before
    assert kept(out) == ({edited} if where.startswith("out") else set())

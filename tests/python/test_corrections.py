"""Tests a study whose users correct its labels, move it, replace its scans and add to its table."""

import csv
import gzip
import json
import os
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from conftest import Gpuseg
from test_batch import rows
from writers import nifti, pictures

TISSUES = ("enamel", "dentine", "pulp", "filling")


def new_scan(path, tooth, extra_slices=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    return nifti(path.parent, np.pad(tooth[0], ((0, extra_slices), (0, 0), (0, 0)), "edge"), path.name)[0]


def label(out, *words, status=0):
    done = Gpuseg.run("tooth", *words, "-o", out)
    assert done.returncode == status, done.stderr
    return done


def voxels(path):
    """Returns an image's voxels as an array indexed by z, y and x."""
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


def save_like(image, labels, path):
    """Saves labels with an image's geometry and segments, as an editor does."""
    edited = sitk.GetImageFromArray(labels)
    edited.CopyInformation(image)
    for key in image.GetMetaDataKeys():
        if key.startswith("Segment"):
            edited.SetMetaData(key, image.GetMetaData(key))
    sitk.WriteImage(edited, path, useCompression=True)


def edit(path, slices=30):
    """Turns the pulp of the first slices into dentine, saves the file with ITK and returns the labels."""
    image = sitk.ReadImage(path)
    labels = sitk.GetArrayFromImage(image)
    labels[:slices][labels[:slices] == 3] = 2
    labels[labels.shape[0] // 2, :2, : slices % labels.shape[2]] = 2
    save_like(image, labels, path)
    return labels


def counts_in(row):
    return [int(row[f"{tissue}_voxels"]) for tissue in TISSUES]


def counts_of(labels):
    return np.bincount(labels.ravel(), minlength=5)[1:].tolist()


@pytest.fixture
def study(tmp_path, tooth):
    scan, out = new_scan(tmp_path / "study/a.nii", tooth), tmp_path / "study/out"
    label(out, scan, "--format", "nrrd,tiff")
    return scan, out


@pytest.mark.parametrize("ending", ["nii.gz", "seg.nrrd"])
def test_a_correction_reaches_every_result_and_outlives_force(study, tooth, ending):
    scan, out = study
    before = {name: (out / f"a_{name}").read_bytes() for name in ("canals.csv", "report.js", "shaded.png")}
    labels = edit(out / f"a_dseg.{ending}")
    edited = (out / f"a_dseg.{ending}").read_bytes()
    # A correction is picked up even by a call that does not name the corrected scan.
    label(out, new_scan(scan.with_name("b.nii"), tooth, 1))
    row = rows(out)["a"]
    assert (counts_in(row), row["corrected"], rows(out)["b"]["corrected"]) == (counts_of(labels), "yes", "no")
    assert json.loads((out / "a_dseg.json").read_text())["tissues"]["pulp"]["voxels"] == counts_of(labels)[2]
    assert all((out / f"a_{name}").read_bytes() != content for name, content in before.items())
    assert "corrected  (done before)" in label(out, scan, "--update").stdout.replace("  CHECK", "")

    assert "kept as" in label(out, scan, "--force").stderr
    assert [path.read_bytes() for path in (out / "edited").iterdir()] == [edited]
    assert rows(out)["a"]["corrected"] == "no"


def test_a_stack_from_fiji_is_a_correction(study):
    scan, out = study
    labels = tifffile.imread(out / "a_dseg.tif")
    labels[labels == 1] = 4
    tifffile.imwrite(out / "a_dseg.tif", labels)
    label(out, scan)
    assert counts_in(rows(out)["a"]) == counts_of(labels)


def test_two_corrections_that_differ_are_named(study):
    scan, out = study
    edit(out / "a_dseg.nii.gz", 20)
    os.utime(out / "a_dseg.nii.gz", (1, 1))
    labels = edit(out / "a_dseg.seg.nrrd", 30)
    assert "both the dseg.seg.nrrd and the dseg.nii.gz were edited" in label(out, scan).stderr
    assert counts_in(rows(out)["a"]) == counts_of(labels)
    (out / "a_dseg.seg.nrrd").unlink()
    label(out, scan, "--format", "nrrd")
    assert "both" not in rows(out)["a"]["message"]
    assert np.array_equal(voxels(out / "a_dseg.seg.nrrd"), voxels(out / "a_dseg.nii.gz"))


def write_segments(path, layers, segments, origin=(0, 0, 0)):
    """Writes a segmentation as Slicer does. Layers are indexed x first; a segment is (name, value, layer)."""
    lines = [
        "NRRD0004",
        "type: unsigned char\ndimension: 4\nspace: right-anterior-superior\nencoding: gzip",
        f"sizes: {len(layers)} {' '.join(map(str, layers[0].shape))}\nkinds: list domain domain domain",
        "space directions: none (0.25,0,0) (0,0.25,0) (0,0,0.25)\nspace origin: ({},{},{})".format(*origin),
    ]
    for i, (name, value, layer) in enumerate(segments):
        lines += [f"Segment{i}_Name:={name}", f"Segment{i}_LabelValue:={value}", f"Segment{i}_Layer:={layer}"]
    data = np.stack(layers).astype(np.uint8).tobytes("F")
    path.write_bytes("\n".join([*lines, "", ""]).encode() + gzip.compress(data))
    return path


def test_segments_go_by_their_names_in_every_command(tmp_path, tooth):
    truth = tooth[1].T
    nib.save(nib.Nifti1Image(truth, np.diag([0.25, 0.25, 0.25, 1])), tmp_path / "truth.nii")
    layers = [np.array([0, 7, 1, 1, 0])[truth], truth == 3]  # The pulp's layer overlaps the dentine.
    segments = [("Dentin", 1, 0), ("ENAMEL", 7, 0), ("pulp", 1, 1), ("Segment_4", 2, 1)]
    path = write_segments(tmp_path / "a.seg.nrrd", layers, segments)
    measured = json.loads(Gpuseg.run("measure", path, "--json").stdout)["tissues"]
    assert [measured[tissue]["voxels"] for tissue in TISSUES] == counts_of(truth)
    compared = json.loads(Gpuseg.run("compare", tmp_path / "truth.nii", path, "--json").stdout)["labels"]
    assert [agreement["dice"] for agreement in compared.values()] == [1, 1, 1]
    for labels, name in (path, "a"), (tmp_path / "truth.nii", "b"):
        assert Gpuseg.run("mesh", labels, "-o", tmp_path / f"{name}.stl").returncode == 0
    assert (tmp_path / "a_pulp.stl").stat().st_size == (tmp_path / "b_pulp.stl").stat().st_size

    write_segments(path, [layers[0], 2 * layers[1]], segments)
    assert "a segment named 'Segment_4'" in Gpuseg.run("measure", path).stderr


def test_a_cropped_segmentation_is_put_back_on_the_grid(tmp_path, tooth):
    scan, out = tmp_path / "a.nii", tmp_path / "out"
    nib.save(nib.Nifti1Image(tooth[0].T, np.diag([0.25, 0.25, 0.25, 1])), scan)
    label(out, scan)
    part = voxels(out / "a_dseg.nii.gz").T[2:, :, 20:]
    write_segments(out / "a_dseg.seg.nrrd", [part], [(TISSUES[i], i + 1, 0) for i in range(3)], (0.5, 0, 5))
    label(out, scan)
    assert counts_in(rows(out)["a"]) == counts_of(part)
    assert json.loads((out / "a_dseg.json").read_text())["teeth"][0]["bounding_box"]["first"][2] == 20


def test_a_corrected_brain_keeps_its_partial_volumes_while_its_scan_is_at_hand(tmp_path, phantoms):
    scan, out = shutil.copy(phantoms / "brain.nii.gz", tmp_path), tmp_path / "out"
    assert Gpuseg.run("brain", scan, "-o", out).returncode == 0
    labels = edit(out / "brain_dseg.nii.gz")
    assert Gpuseg.run("brain", scan, "-o", out).returncode == 0
    row = rows(out)["brain"]
    assert int(row["WM_voxels"]) == counts_of(labels)[2] and row["WM_partial_mm3"]
    edit(out / "brain_dseg.nii.gz", 40)
    os.remove(scan)
    label(out, phantoms / "tooth.nii.gz")
    assert rows(out)["brain"]["WM_partial_mm3"] == ""


def test_damaged_labels_fail_and_missing_ones_are_made_again(study):
    scan, out = study
    labels = out / "a_dseg.nii.gz"
    whole = labels.read_bytes()
    labels.write_bytes(whole[:400])
    assert "a_dseg.nii.gz" in label(out, scan, status=1).stderr
    assert rows(out)["a"]["status"] == "failed" and "pulp_mm3" not in rows(out)["a"]
    for damage in (lambda: labels.write_bytes(b""), labels.unlink):
        damage()
        assert "done before" not in label(out, scan).stdout
        assert labels.read_bytes() == whole


@pytest.mark.parametrize("how", ["moved", "copied", "results moved", "scans moved", "renamed"])
def test_a_study_resumes_wherever_it_goes(tmp_path, tooth, how):
    old, new = tmp_path / "old", tmp_path / "new"
    names = ["p1/scan.nii", "p2/scan.nii", "slices"]  # The first two scans have the same content.
    for name in names[:2]:
        new_scan(old / "in" / name, tooth)
    (old / "in/slices").mkdir()
    pictures("png")(old / "in/slices", (tooth[0] + 2000).astype(np.uint16))
    for called in names[:1], names:
        label(old / "out", *(old / "in" / name for name in called))
    edit(old / "out/p2_scan_dseg.nii.gz")
    scans, out = new / "in", new / "out"
    if how in ("moved", "copied"):
        (
            shutil.move
            if how == "moved"
            else lambda *paths: shutil.copytree(*paths, copy_function=shutil.copy)
        )(old, new)
    elif how == "results moved":
        scans, out = old / "in", Path(shutil.move(old / "out", tmp_path / "elsewhere"))
    else:
        scans, out = Path(shutil.move(old / "in", tmp_path / "elsewhere")), old / "out"
    (scans / "slices/Thumbs.db").write_text("litter")
    if how == "renamed":
        names[2] = (scans / "slices").rename(scans / "better name").name
    assert "0 labelled, 3 done before" in label(out, *(scans / name for name in reversed(names))).stderr
    assert [(name, row["input"], row["corrected"]) for name, row in rows(out).items()] == [
        ("p2_scan", str(scans / names[1]), "yes"),
        ("scan", str(scans / names[0]), "no"),
        ("slices", str(scans / names[2]), "no"),
    ]


def test_one_changed_voxel_shows_whatever_the_files_time(study):
    scan, out = study
    times = scan.stat().st_atime_ns, scan.stat().st_mtime_ns
    scan.write_bytes(scan.read_bytes()[:-2] + b"\1\1")
    os.utime(scan, ns=times)
    assert "--update" in label(out, scan, status=1).stderr
    assert rows(out)["a"]["status"] == "failed"
    assert "done before" not in label(out, scan, "--update").stdout
    assert rows(out)["a"]["status"] != "failed"


def test_a_model_goes_by_its_content(tmp_path, phantoms):
    stored = Path(__file__).parents[1] / "stored/format-1"
    model, out = Path(shutil.copy(stored / "bayes.json", tmp_path / "model.json")), tmp_path / "out"

    def run(*words):
        return Gpuseg.run("brain", phantoms / "brain.nii.gz", "-o", out, "--model", model, *words)

    run()
    method = rows(out)["brain"]["method"]
    model = model.rename(tmp_path / "moved.json")
    assert "done before" in run().stdout
    shutil.copy(stored / "mlp.json", model)
    assert "other settings" in run().stderr and rows(out)["brain"]["method"] == method
    assert run("--update").returncode == 0 and rows(out)["brain"]["method"] != method


def test_names_that_are_not_utf8_stay_apart(tmp_path, tooth):
    scans = [new_scan(tmp_path / f"{n}/scan.nii", tooth, n) for n in range(2)]
    for n, name in enumerate((b"Z\xe4hne", b"Z\xf6hne")):
        scans[n] = scans[n].parent.rename(tmp_path / os.fsdecode(name)) / "scan.nii"
    label(tmp_path / "out", *scans)
    assert "2 done before" in label(tmp_path / "out", *reversed(scans)).stderr
    assert [
        len(voxels(tmp_path / f"out/Z%{byte}hne_scan_dseg.nii.gz")) - len(tooth[0]) for byte in ("E4", "F6")
    ] == [0, 1]


def test_results_among_the_paths_are_no_scans(tmp_path, tooth):
    new_scan(tmp_path / "a.nii.gz", tooth)
    for _ in range(2):
        label(tmp_path, *tmp_path.glob("[!.]*"), "--format", "nrrd")
    assert list(rows(tmp_path)) == ["a"]


@pytest.mark.parametrize("separator", [",", ";"])
def test_columns_that_a_user_adds_stay_with_their_rows(study, tooth, separator):
    scan, out = study
    label(out, new_scan(scan.with_name("007.nii"), tooth, 1))
    table = list(rows(out).values())
    with open(out / "volumes.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, ["Group, age", *table[0]], delimiter=separator)
        writer.writeheader()
        writer.writerows([table[1] | {"Group, age": 'x;"y"\nz'}, table[0] | {"Group, age": "-1.5"}])
    edited = (out / "volumes.csv").read_bytes()
    for name in "bc":
        label(out, new_scan(scan.with_name(f"{name}.nii"), tooth))
    assert [row["Group, age"] for row in rows(out).values()] == ["-1.5", 'x;"y"\nz', "", ""]
    assert [path.read_bytes() for path in (out / "edited").iterdir()] == [edited]


def test_cached_rows_follow_the_columns_and_equal_those_made_afresh(study, tooth, phantoms):
    scan, out = study

    def gathered():
        return [
            (out / name).read_bytes() for name in ("volumes.csv", "teeth.csv", "canals.csv", "index.html")
        ]

    teeth_alone = gathered()
    assert Gpuseg.run("brain", phantoms / "brain.nii.gz", "-o", out).returncode == 0
    table = rows(out)
    assert table["a"]["pulp_voxels"] and table["brain"]["GM_voxels"]
    assert table["a"]["GM_voxels"] == table["brain"]["pulp_voxels"] == ""
    (out / "brain_dseg.json").unlink()
    label(out, scan)
    assert gathered() == teeth_alone

    label(out, new_scan(scan.with_name("b.nii"), tooth, 1))
    cached = gathered()
    (out / ".gpuseg.index").unlink()
    label(out, scan)
    assert gathered() == cached


@pytest.mark.parametrize(
    "damage",
    [
        lambda index: b"gpuseg index 2 0.1.0\n" + bytes(range(256)),
        lambda index: index[: len(index) // 2],
        lambda index: index.replace(b'"no"', b'"on"'),
    ],
    ids=["earlier version", "cut short", "changed"],
)
def test_an_unusable_index_is_ignored_and_the_users_columns_stay(study, damage):
    scan, out = study
    row = rows(out)["a"] | {"group": "treated"}
    with open(out / "volumes.csv", "w", newline="") as file:
        csv.writer(file).writerows([row.keys(), row.values()])
    index = out / ".gpuseg.index"
    assert damage(index.read_bytes()) != index.read_bytes()
    index.write_bytes(damage(index.read_bytes()))
    assert "done before" in label(out, scan).stdout
    assert rows(out) == {"a": row}

"""Tests that each scan has one row, wherever it is copied to, and while it is out of reach."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from test_batch import rows
from test_corrections import label, new_scan
from writers import pictures


@pytest.fixture
def study(tmp_path, tooth):
    scan, out = new_scan(tmp_path / "disk/a.nii", tooth), tmp_path / "out"
    label(out, scan)
    return scan, out


@pytest.mark.parametrize("words", [[], ["--update"], ["--force"]])
def test_a_scan_that_is_offline_keeps_its_row(study, tmp_path, words):
    scan, out = study
    before = rows(out)
    (tmp_path / "link").symlink_to(scan.parent)
    scan.parent.rename(tmp_path / "unplugged")
    for path in scan, tmp_path / "link/a.nii":
        assert "its results and its row are kept" in label(out, path, *words, status=1).stderr
        assert rows(out) == before


def test_a_staged_copy_is_its_scan_but_two_files_of_a_call_are_two(study, tmp_path):
    scan, out = study
    before = rows(out)
    (tmp_path / "node").mkdir()
    staged = shutil.copy(scan, tmp_path / "node")
    assert "done before" in label(out, staged).stdout
    assert rows(out) == before
    label(out, staged, scan)
    label(out, shutil.copy(scan, scan.with_name("b.nii")))
    assert list(rows(out)) == ["a", "b", "node_a"]


def test_a_scratch_path_that_is_used_again_replaces_no_other_scan(study, tmp_path, tooth):
    scan, out = study
    scratch = new_scan(tmp_path / "scratch/a.nii", tooth, 1)
    label(out, scratch)
    before = rows(out)
    assert "done before" in label(out, shutil.copy(scan, scratch), "--update").stdout
    assert rows(out) == before and len(before) == 2


def test_two_series_of_one_archive_are_two_scans(tmp_path, tooth):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for n, series in enumerate(("first", "second")):
            (tmp_path / series).mkdir()
            pictures("png")(tmp_path / series, (tooth[0][n:, n:] + 2000).astype(np.uint16))
            for path in (tmp_path / series).iterdir():
                archive.write(path, f"{series}_{path.name}")
    for n in (1, 2):
        assert "done before" not in label(tmp_path / "out", f"{tmp_path}/a.zip#{n}").stdout
    assert list(rows(tmp_path / "out")) == ["a_series-1", "a_series-2"]


@pytest.mark.parametrize("how", ["copied", "copied and removed", "staged", "another scan"])
def test_a_copy_of_a_study_of_format_1_is_not_counted_twice(tmp_path, tooth, how):
    old, new = tmp_path / "old", tmp_path / "new"
    scan = new_scan(old / "p1/tooth.nii", tooth)
    (old / "out").mkdir()
    for path in (Path(__file__).parents[1] / "stored/format-1/results").glob("tooth_*"):
        shutil.copy(path, old / "out")
    sidecar = old / "out/tooth_dseg.json"
    stamp = {"path": str(scan), "bytes": scan.stat().st_size, "modified_us": scan.stat().st_mtime_ns // 1000}
    sidecar.write_text(json.dumps(json.loads(sidecar.read_text()) | {"input": stamp}))
    shutil.copytree(old, new, copy_function=shutil.copyfile)
    copy = new / "p1/tooth.nii"
    if how in ("staged", "another scan"):
        copy = (new / "p1").rename(new / "p2") / "tooth.nii"
    if how in ("copied and removed", "another scan"):
        shutil.rmtree(old)
    label(new / "out", copy)
    assert list(rows(new / "out")) == (["p2_tooth", "tooth"] if how == "another scan" else ["tooth"])


@pytest.mark.parametrize("length", [0, 500])
def test_a_damaged_sidecar_keeps_its_row(study, tooth, length):
    scan, out = study
    (out / "a_dseg.json").write_bytes((out / "a_dseg.json").read_bytes()[:length])
    (out / "other_dseg.json").write_text('{"Description": "The sidecar of another program"}')
    label(out, new_scan(scan.with_name("b.nii"), tooth, 1))
    table = rows(out)
    assert (list(table), table["a"]["status"], table["a"]["input"]) == (["a", "b"], "failed", str(scan))
    assert "a_dseg.json is damaged" in table["a"]["message"]
    assert "a_dseg.json is damaged" in label(out, scan, status=1).stderr
    label(out, scan, "--force")
    assert list(rows(out)) == ["a", "b"] and rows(out)["a"]["pulp_voxels"]


def test_result_folders_are_no_scans_unless_they_hold_their_own(tmp_path, tooth):
    (tmp_path / "a").mkdir()
    pictures("png")(tmp_path / "a", (tooth[0] + 2000).astype(np.uint16))
    for name in ("out", "out", "again", "a", "a"):
        (tmp_path / name).mkdir(exist_ok=True)
        label(tmp_path / name, *tmp_path.iterdir())
        assert list(rows(tmp_path / name)) == ["a"]

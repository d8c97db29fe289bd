"""Tests whole studies: lists of scans, BIDS datasets, shards, killed runs and the table."""

import csv
import json
import shutil
import signal
import subprocess
import time

import nibabel as nib
import pytest
from conftest import PROGRAM
from writers import nifti


@pytest.fixture
def copies(tmp_path, tooth):
    (first,) = nifti(tmp_path, tooth[0], "first.nii")

    def make(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(first, tmp_path / name)
        return [tmp_path / name for name in names]

    return make


def rows(folder):
    with open(folder / "volumes.csv", encoding="utf-8-sig", newline="") as table:
        return {row["name"]: row for row in csv.DictReader(table)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_from_windows(gpuseg, tmp_path, copies, encoding):
    scans = copies("Zähne/a b.nii", "c.nii")
    (tmp_path / "list.txt").write_text(f'Zähne\\a b.nii \r\n\r\n"{scans[1]}"\r\n{scans[1]}', encoding)
    done = gpuseg.run("tooth", "--list", tmp_path / "list.txt", "-o", gpuseg.out, "--quiet")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert list(rows(gpuseg.out)) == ["a b", "c"]


def test_the_table_keeps_names_as_text_and_follows_a_failure(gpuseg, tmp_path, copies):
    scans = copies("=1+1.nii", "007.nii", "MAR1.nii", 'a;@b,"c".nii', "<b>x.nii", "bad.nii")
    scans[-1].write_text("not a scan")
    done = gpuseg.run("tooth", *scans, "-o", gpuseg.out)
    assert done.returncode == 1
    assert "5 labelled, 0 done before, 1 failed" in done.stderr.splitlines()[-2]
    table = rows(gpuseg.out)
    assert set(table) == {"'=1+1", "'007", "'MAR1", 'a;\'@b,"c"', "<b>x", "bad"}
    assert (table["bad"]["status"], table["bad"]["pulp_mm3"]) == ("failed", "")
    assert "in no format" in table["bad"]["message"]
    sidecar = json.loads((gpuseg.out / "007_dseg.json").read_text())
    assert float(table["'007"]["pulp_mm3"]) == pytest.approx(sidecar["tissues"]["pulp"]["volume_mm3"])

    assert gpuseg.run("tooth", *copies("bad.nii"), "-o", gpuseg.out).returncode == 0
    assert [row["status"] for row in rows(gpuseg.out).values()] == [
        "check"
    ] * 6  # The scans' voxels are too coarse.


@pytest.mark.parametrize("name", ["index.html", "a_dseg.tsv"])
def test_other_peoples_files_are_kept(gpuseg, copies, name):
    gpuseg.out.mkdir()
    (gpuseg.out / name).write_text("mine")
    done = gpuseg.run("tooth", *copies("a.nii"), "-o", gpuseg.out)
    assert (done.returncode, (gpuseg.out / name).read_text()) == (1, "mine")
    assert "--force" in done.stderr


def test_shards_leave_one_table(gpuseg, copies):
    scans = copies(*[f"{i}/scan.nii" for i in "abcde"])
    shards = [
        subprocess.Popen([PROGRAM, "tooth", *scans, "-o", gpuseg.out, "--quiet", "--shard", f"{i}/3"])
        for i in (1, 2, 3)
    ]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    assert list(rows(gpuseg.out)) == [f"{i}_scan" for i in "abcde"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_goes_on_where_it_was(gpuseg, copies, stop):
    words = ["tooth", *copies(*[f"s{i}.nii" for i in range(60)]), "-o", gpuseg.out, "--threads", "2"]
    # A shell makes background jobs ignore SIGINT, and CI may be one, so the default handler is restored.
    with subprocess.Popen(
        [PROGRAM, *words, "--quiet"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as run:
        while run.poll() is None and not list(gpuseg.out.glob("*_dseg.json")):
            time.sleep(0.001)
        run.send_signal(stop)
    assert run.returncode == -stop
    early = len(list(gpuseg.out.glob("*_dseg.json")))
    assert f"{60 - early} labelled, {early} done before, 0 failed" in gpuseg.run(*words).stderr
    assert not list(gpuseg.out.glob(".*.part"))


def test_a_bids_dataset_gives_a_derivative(gpuseg, tmp_path):
    assert gpuseg.run("phantom", "brain", "--spacing", 3, "-o", tmp_path).returncode == 0
    dataset = tmp_path / "bids"
    scans = ["sub-01/anat/sub-01", "sub-02/ses-a/anat/sub-02_ses-a_run-1"]
    for name in [
        *(f"{scan}_T1w" for scan in scans),
        "sub-01/anat/sub-01_T2w",
        "derivatives/x/sub-01/anat/sub-01_T1w",
    ]:
        (dataset / name).parent.mkdir(parents=True, exist_ok=True)
        (dataset / f"{name}.nii.gz").symlink_to(tmp_path / "brain.nii.gz")  # git-annex stores links.
    (dataset / "dataset_description.json").write_text('{"Name": "A study", "BIDSVersion": "1.10.0"}')
    assert "folder of its own" in gpuseg.run("brain", dataset, "-o", dataset).stderr

    out = dataset / "derivatives/gpuseg"
    assert gpuseg.run("brain", dataset, "-o", out, "--probabilities").returncode == 0
    assert json.loads((out / "dataset_description.json").read_text())["DatasetType"] == "derivative"
    for scan in scans:
        assert nib.load(out / f"{scan}_dseg.nii.gz").get_fdata().max() == 3
        assert json.loads((out / f"{scan}_desc-biascorr_T1w.json").read_text()) == {"SkullStripped": True}
    assert list(rows(out)) == ["sub-01", "sub-02_ses-a_run-1"]
    assert "2 done before" in gpuseg.run("brain", f"{dataset}/", "-o", out, "--probabilities").stderr


def test_subjects_are_run_alone_and_keep_valid_names(gpuseg, tmp_path):
    assert gpuseg.run("phantom", "brain", "--spacing", 4, "-o", tmp_path).returncode == 0
    dataset, out = tmp_path / "bids", gpuseg.out
    for name in ("1_desc-preproc", "2_run-1_desc-a", "2_run-1_desc-b", "3", "4"):
        (folder := dataset / f"sub-{name[0]}/anat").mkdir(parents=True, exist_ok=True)
        shutil.copy(tmp_path / "brain.nii.gz", folder / f"sub-{name}_T1w.nii.gz")
    (dataset / "dataset_description.json").write_text('{"Name": "A study", "BIDSVersion": "1.10.0"}')
    assert "no T1w scan of sub-9" in gpuseg.run("brain", dataset, "-o", out, "--participant-label", 9).stderr
    assert gpuseg.run("brain", dataset, "-o", out, "--participant-label", "1", "sub-2").returncode == 0
    for scan in ("sub-3", "sub-4/anat/sub-4_T1w.nii.gz", "sub-1/anat/sub-1_desc-preproc_T1w.nii.gz"):
        assert gpuseg.run("brain", dataset / scan, "-o", out, "--force").returncode == 0
    names = ["sub-1", "sub-2_rec-a_run-1", "sub-2_rec-b_run-1", "sub-3", "sub-4"]
    assert sorted(out.rglob("*_dseg.nii.gz")) == [
        out / f"{name[:5]}/anat/{name}_dseg.nii.gz" for name in names
    ]
    assert "5 done before" in gpuseg.run("brain", dataset, "-o", out).stderr


def test_calls_side_by_side_keep_scans_of_one_name_apart(gpuseg, copies):
    scans = copies(*[f"{i}/scan.nii" for i in "abcdef"])
    for n, scan in enumerate(scans):
        scan.write_bytes(scan.read_bytes()[:-1] + bytes([n]))
    scans[0].write_text("not a scan")
    gpuseg.out.mkdir()
    calls = [subprocess.Popen([PROGRAM, "tooth", scan, "-o", gpuseg.out, "--quiet"]) for scan in scans]
    assert [call.wait() for call in calls] == [1, 0, 0, 0, 0, 0]
    assert sorted(row["input"] for row in rows(gpuseg.out).values()) == list(map(str, scans))

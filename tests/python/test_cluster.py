"""Tests studies on a real Dask cluster of two worker processes."""

import json
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from gpuseg import Error, cluster
from test_batch import rows

DIE_AT_THE_THIRD_SCAN = """
import os
from gpuseg._study import Study

def label_or_die(study, shard, shards, options, give_up, label=Study.label):
    if (3 - shard) % shards == 0 and not give_up:
        os._exit(1)
    return label(study, shard, shards, options, give_up=give_up)

Study.label = label_or_die
"""


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as local,
        Client(local) as connected,
    ):
        yield connected


def contents(folder):
    """Returns a folder's files by path, without the index and without the sidecars' times and devices."""
    files = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        if path.name == ".gpuseg.index":
            continue
        content = path.read_bytes()
        if path.name.endswith("_dseg.json"):
            content = json.loads(content) | {"seconds": None, "device": None, "own_digest": None}
        files[path.relative_to(folder)] = content
    return files


def test_a_worker_is_killed_midway(client, gpuseg, tmp_path, phantoms, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scans = [Path(f"{i}/scan.nii.gz") for i in range(40)]
    for scan in scans:
        scan.parent.mkdir()
        shutil.copy(phantoms / "tooth.nii.gz", scan)
    scans[5].write_text("not a scan")
    workers = client.run(os.getpid)
    victim = min(workers)

    with ThreadPoolExecutor() as pool:
        run = pool.submit(
            cluster.run, client, "tooth", scans, "spread", formats=["nrrd"], spacing=0.1, shards=8
        )
        while not run.done() and not (
            client.processing()[victim] and list(tmp_path.glob("spread/*_dseg.json"))
        ):
            time.sleep(0.005)
        os.kill(workers[victim], signal.SIGKILL)
        assert len(list(tmp_path.glob("spread/*_dseg.json"))) < 39
        with pytest.raises(
            cluster.ScansFailed, match="1 of 40 scans failed:\n.*5/scan.nii.gz: is in no format"
        ):
            run.result()

    assert gpuseg.run("tooth", *scans, "-o", "local", "--format", "nrrd", "--spacing", 0.1).returncode == 1
    assert contents(tmp_path / "spread") == contents(tmp_path / "local")
    again = cluster.run(client, "tooth", scans[:5], "spread", formats=["nrrd"], spacing=0.1)
    assert [scan["status"] for scan in again] == ["done before"] * 5


def test_a_scan_that_kills_its_workers_fails_alone(tmp_path, phantoms):
    scans = [shutil.copy(phantoms / "tooth.nii.gz", tmp_path / f"{name}.nii.gz") for name in "abcd"]
    (tmp_path / "preload.py").write_text(DIE_AT_THE_THIRD_SCAN)
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "preload": [str(tmp_path / "preload.py")],
    }
    with (
        LocalCluster(
            n_workers=1, threads_per_worker=1, scheduler_kwargs={"allowed_failures": 0}, **options
        ) as local,
        Client(local, set_as_default=False) as own,
        pytest.raises(cluster.ScansFailed, match="1 of 4 scans failed:\n.*c.nii.gz: it killed each worker"),
    ):
        cluster.run(own, "tooth", scans, tmp_path / "out", shards=2)
    assert [row["status"] == "failed" for row in rows(tmp_path / "out").values()] == [
        False,
        False,
        True,
        False,
    ]


def test_a_bids_dataset(client, gpuseg, tmp_path, phantoms):
    for subject in "123":
        (folder := tmp_path / f"bids/sub-{subject}/anat").mkdir(parents=True)
        shutil.copy(phantoms / "brain.nii.gz", folder / f"sub-{subject}_T1w.nii.gz")
    (tmp_path / "bids/dataset_description.json").write_text('{"Name": "A study", "BIDSVersion": "1.10.0"}')
    assert len(cluster.run(client, "brain", tmp_path / "bids", tmp_path / "spread", probabilities=True)) == 3
    assert gpuseg.run("brain", tmp_path / "bids", "-o", gpuseg.out, "--probabilities").returncode == 0
    assert contents(tmp_path / "spread") == contents(gpuseg.out)


def test_mistakes_are_named(client, tmp_path):
    with pytest.raises(Error, match="tooth or brain"):
        cluster.run(client, "teeth", ["a.nii"], tmp_path)
    with pytest.raises(TypeError, match="mask"):
        cluster.run(client, "tooth", ["a.nii"], tmp_path, mask="m.nii")
    with pytest.raises(Error, match="missing.json"):
        cluster.run(client, "brain", ["a.nii"], tmp_path, model="missing.json")
    assert not list(tmp_path.iterdir())

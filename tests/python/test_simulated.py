"""The program, Dask and the GPU bundle on the CUDA simulator."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from conftest import PROGRAM
from distributed import Client, LocalCluster
from gpuseg import cluster

ROOT = Path(__file__).parents[2]
SIMULATED = PROGRAM.with_name("gpuseg-simulated")
pytestmark = pytest.mark.skipif(not SIMULATED.exists(), reason="this build has no CUDA")


def simulate(*words, counts=os.devnull, **settings):
    variables = {"GPUSEG_SIMULATOR_SETTINGS": json.dumps(settings), "GPUSEG_SIMULATOR_COUNTS": str(counts)}
    return subprocess.run(
        [SIMULATED, *map(str, words)], capture_output=True, text=True, env=os.environ | variables
    )


def program(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_a_command_runs_on_the_device_that_it_is_given(gpuseg, tmp_path, phantoms, results):
    words = ["measure", results / "brain_dseg.nii.gz", "--scan", phantoms / "brain.nii.gz", "--json"]
    expected = gpuseg.run(*words, "--device", "cpu").stdout
    for device in ("cpu", "cuda"):
        assert simulate(*words, "--device", device, counts=tmp_path / "counts").stdout == expected
        counts = json.loads((tmp_path / "counts").read_text())
        assert (counts["sector_bytes"] > 0) == (device == "cuda")
        for key in ("launches", "warp_instructions", "sector_bytes"):
            assert counts[key] == sum(kernel[key] for kernel in counts["kernels"].values())
    refused = simulate(*words, "--device", "cuda", devices=0)
    assert refused.returncode == 1 and "driver" in refused.stderr


def test_auto_starts_a_gpu_only_for_enough_work(tmp_path, phantoms):
    def devices(scans, out, **settings):
        done = simulate(
            "brain", *scans, "-o", tmp_path / out, "--threads", 1, counts=tmp_path / "counts", **settings
        )
        assert done.returncode == 0
        return done.stderr, {
            json.loads(path.read_text())["device"] for path in (tmp_path / out).glob("*_dseg.json")
        }

    scans = [shutil.copy(phantoms / "brain.nii.gz", tmp_path / f"{name}.nii.gz") for name in "ab"]
    assert "before a GPU would have started" in devices(scans[:1], "one")[0]
    assert json.loads((tmp_path / "counts").read_text())["allocations"] == 0
    # The CPU may take a scan while CUDA starts.
    log, used = devices(scans, "two")
    assert "Running on cuda:0" in log and "cuda:0 (Simulated NVIDIA H100)" in used
    assert all(device.startswith("cuda") or device.endswith("as CUDA was still starting") for device in used)
    log, used = devices(scans, "busy", busy_devices=[0])
    assert "Running on cpu" in log and "busy" in log and any("busy" in device for device in used)


def test_arrays_on_a_gpu_go_in_and_out_by_dlpack(tmp_path, phantoms):
    scan = np.asarray(nib.load(phantoms / "brain.nii.gz").dataobj)[::2, ::2, ::2]
    np.save(tmp_path / "brain.npy", np.ascontiguousarray(scan, np.float64))
    subprocess.run(
        [
            sys.executable,
            "-W",
            "ignore",
            Path(__file__).with_name("simulated_arrays.py"),
            tmp_path / "brain.npy",
        ],
        env=os.environ | {"LD_LIBRARY_PATH": str(PROGRAM.parent / "simulated")},
        check=True,
    )


def test_a_dask_worker_goes_on_after_its_gpu_has_faulted(gpuseg, tmp_path):
    # The fault is planted in the upload of a whole scan, and one this small goes up in one piece.
    assert gpuseg.run("phantom", "tooth", "--spacing", 0.36, "-o", tmp_path).returncode == 0
    scans = [shutil.copy(tmp_path / "tooth.nii.gz", tmp_path / f"{name}.nii.gz") for name in "abc"]
    x, y, z = gpuseg.info(scans[0])["size"]
    variables = {
        "LD_LIBRARY_PATH": str(PROGRAM.parent / "simulated"),
        "GPUSEG_SIMULATOR_SETTINGS": json.dumps({"faulting_upload_bytes": 2 * x * y * z}),
    }
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local,
        Client(local) as client,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name, value in variables.items():
            patch.setenv(name, value)
        client.restart()  # the loader reads its path when the worker starts
        assert [
            scan["status"] for scan in cluster.run(client, "tooth", scans, gpuseg.out, device="cuda")
        ] == ["labelled"] * 3
    assert gpuseg.run("tooth", scans[0], "--device", "cpu", "-o", tmp_path / "cpu").returncode == 0
    for name in "abc":
        assert "a planted fault" in json.loads((gpuseg.out / f"{name}_dseg.json").read_text())["device"]
        found, expected = gpuseg.out / f"{name}_dseg.nii.gz", tmp_path / "cpu/a_dseg.nii.gz"
        assert found.read_bytes() == expected.read_bytes()


def test_the_bundle_runs_every_step_and_goes_on_after_a_failure(gpuseg, tmp_path):
    """NVIDIA's tools need a GPU, so stand-ins run the program that they are given. One of them fails."""
    subprocess.run(
        [ROOT / "bench/bundle_pack.sh", tmp_path / "bundle.tar.gz", PROGRAM.parent, SIMULATED.name],
        check=True,
    )
    subprocess.run(["tar", "-xf", "bundle.tar.gz"], cwd=tmp_path, check=True)
    (tools := tmp_path / "tools").mkdir()
    wrapper = 'while [ ! -x "$1" ]; do shift; done; exec "$@"'
    program(tools / "nvidia-smi", "echo A stand-in")
    program(tools / "compute-sanitizer", f'[ "$2" != initcheck ] || exit 1; {wrapper}')
    program(tools / "ncu", wrapper)
    program(tools / "python3", f'[ "$1" = -c ] || exec "{sys.executable}" "$@" --numpy')
    assert gpuseg.run("phantom", "tooth", "--spacing", 0.36, "-o", tmp_path / "my scans").returncode == 0

    done = subprocess.run(
        ["gpuseg-bundle/run", "--rehearse", "--out", "back", "--tooth", "my scans/tooth.nii.gz"],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{tools}:{os.environ['PATH']}"},
    )
    with tarfile.open(tmp_path / "back/gpuseg-logs.tar.gz") as archive:
        logs = {
            Path(file.name).stem: archive.extractfile(file).read().decode()
            for file in archive
            if file.isfile()
        }
    verdicts = {line.split()[0]: line.split()[-1] for line in logs["summary"].splitlines()}
    steps = (
        "machine devices tests resident phantoms from-files studies cupy memcheck racecheck synccheck ncu"
        " real-teeth"
    )
    assert verdicts == dict.fromkeys(steps.split(), "ok") | {"initcheck": "FAILED"}, logs
    assert done.returncode == 1
    assert "cuda:0 (Simulated" in logs["devices"] and "Brain pipeline" in logs["resident"]


@pytest.mark.parametrize(
    ("listed", "expected"), [("8.6\\n9.0\\n8.6", "86;90"), ("6.1", "75"), ("No devices were found", "75")]
)
def test_everyday_builds_take_the_local_generations(tmp_path, listed, expected):
    program(tmp_path / "nvidia-smi", f"printf '{listed}\\n'")
    program(tmp_path / "nvcc", "printf 'sm_75\\nsm_86\\nsm_90\\n'")
    lines = [
        f"include({ROOT}/cmake/local_gpus.cmake)",
        "gpuseg_local_architectures(nvcc found)",
        'message("${found}")',
    ]
    (tmp_path / "ask.cmake").write_text("\n".join(lines))
    variables = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert (
        subprocess.run(
            ["cmake", "-P", tmp_path / "ask.cmake"], env=variables, capture_output=True, text=True
        ).stderr.strip()
        == expected
    )

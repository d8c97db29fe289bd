"""Whole results against pinned hashes, and what version 0.1.0 stored.

After a change that is meant to alter results, run this with GPUSEG_REPIN=1, and review
tests/stored/hashes.json. If labels have changed since the last release, raise the method's version too.
"""

import base64
import csv
import gzip
import hashlib
import json
import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path

import pytest
from conftest import PROGRAM
from PIL import Image
from test_corrections import edit

STORED = Path(__file__).parents[1] / "stored"
CASES = {
    "tooth": [
        "phantom tooth --spacing 0.2 -o .",
        "tooth tooth.nii.gz --format nrrd -o out",
        "measure out/tooth_dseg.nii.gz --json",
        "measure out/tooth_dseg.nii.gz",
        "info tooth.nii.gz --json",
        "compare out/tooth_dseg.nii.gz tooth_truth.nii.gz --json",
        "compare out/tooth_dseg.nii.gz tooth_truth.nii.gz",
        "mesh out/tooth_dseg.nii.gz -o tooth.stl",
        "mesh out/tooth_dseg.nii.gz -o tooth.inp",
    ],
    "several": [
        "phantom tooth --spacing 0.25 --with several,filled,artefacts --seed 2 -o .",
        "tooth tooth.nii.gz -o out",
        "measure out/tooth_dseg.nii.gz",
        "mesh out/tooth_dseg.nii.gz --tooth 2 --max-triangles 5000 -o tooth.stl",
    ],
    "change": [
        "phantom tooth --spacing 0.2 -o before",
        "phantom tooth --spacing 0.2 --with prepared,tilted -o after",
        "change before/tooth.nii.gz after/tooth.nii.gz -o out",
    ],
    "paper": [
        "phantom tooth --spacing 0.2 --with broken -o .",
        "tooth tooth.nii.gz --method paper --alpha 20 --seed-point 40,48,70 --beta 0.3 "
        "--spacing 0.1,0.1,0.2 -o out",
        "tooth tooth.nii.gz --levels=-1000,-740,1600,3400 --without pcnn -o levels",
    ],
    "head": [
        "phantom brain --spacing 2.5 --whole-head -o .",
        "brain brain.nii.gz --probabilities -o out",
        "measure out/brain_dseg.nii.gz --scan brain.nii.gz --json",
    ],
    "structures": [
        "phantom head --spacing 2.5 -o .",
        "brain head.nii.gz --structures --regions -o out",
        "phantom head --spacing 3 --seed 2 -o other",
        "brain other/head.nii.gz --template head.nii.gz --atlas head_truth.nii.gz --smooth 8 -o registered",
    ],
    "models": [
        "phantom brain --spacing 4 --seed 3 --noise 5 -o .",
        "train --scan brain.nii.gz --labels brain_truth.nii.gz --features neighbours -o model.json",
        "brain brain.nii.gz --model mlp.json --mask brain_truth.nii.gz -o mlp",
        "brain brain.nii.gz --model bayes.json -o bayes",
    ],
}


def stable_content(path, folder):
    """Without what depends on the machine: times, the device, paths, and a compression library's choices."""
    content = path.read_bytes()
    if path.suffix == ".gz":
        return gzip.decompress(content)
    if path.suffix == ".nrrd":
        header, _, voxels = content.partition(b"\n\n")
        return header + gzip.decompress(voxels)
    if path.suffix == ".js":
        details, labels = json.loads(b"[" + content.removeprefix(b"receive(").removesuffix(b");\n") + b"]")
        return json.dumps(details).encode() + zlib.decompress(base64.b64decode(labels), -15)
    if path.suffix in (".png", ".jpg"):
        return Image.open(path).convert("RGBA").tobytes()
    content = content.replace(os.fsencode(folder), b"")
    if path.name == "index.html":
        return re.sub(rb'"[0-9a-f]{16}"', b"", content)
    if not path.name.endswith("_dseg.json"):
        return content
    volatile = ("modified_us", "changed_us", "bytes", "content", "label_maps", "device", "version")
    volatile += ("own_digest",)
    sidecar = json.loads(
        content, object_hook=lambda part: {key: 0 if key in volatile else part[key] for key in part}
    )
    return json.dumps(sidecar | {"seconds": list(sidecar["seconds"])}).encode()


@pytest.mark.parametrize("case", CASES)
def test_results_have_their_pinned_hashes(tmp_path, case):
    for model in (STORED / "format-1").glob("*.json") if case == "models" else ():
        shutil.copy(model, tmp_path)
    contents = {}
    for line in CASES[case]:
        done = subprocess.run([PROGRAM, *line.split()], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stderr
        if line.startswith("change"):  # A pair's scans are reported in the order in which they finish.
            contents[line] = b"\n".join(sorted(done.stdout.splitlines()))
        elif not line.startswith("train"):
            contents[line] = done.stdout
    for path in sorted(tmp_path.rglob("[!.]*.*")):
        contents[str(path.relative_to(tmp_path))] = stable_content(path, tmp_path)
    found = {name: hashlib.sha256(content).hexdigest()[:16] for name, content in contents.items()}
    pinned = json.loads((STORED / "hashes.json").read_text())
    if os.environ.get("GPUSEG_REPIN"):
        pinned[case] = found
        (STORED / "hashes.json").write_text(json.dumps(pinned, indent=2) + "\n")
    assert found == pinned[case]


def rows_of(path):
    with open(path, encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


def test_a_result_folder_of_format_1_opens_whole_and_resumes(gpuseg, tmp_path):
    stored = STORED / "format-1/results"
    shutil.copytree(stored, gpuseg.out)
    assert gpuseg.run("phantom", "tooth", "--spacing", 0.3, "-o", tmp_path).returncode == 0
    # The sidecar is pointed at this copy of its scan.
    scan = tmp_path / "tooth.nii.gz"
    sidecar = json.loads((stored / "tooth_dseg.json").read_text())
    old_path = sidecar["input"]["path"]
    sidecar["input"] = {
        "path": str(scan),
        "bytes": scan.stat().st_size,
        "modified_us": scan.stat().st_mtime_ns // 1000,
    }
    (gpuseg.out / "tooth_dseg.json").write_text(json.dumps(sidecar))
    gathered = ("volumes.csv", "teeth.csv", "index.html")
    for name in gathered:
        (gpuseg.out / name).unlink()

    done = gpuseg.run("tooth", scan, "-o", gpuseg.out)
    assert "(done before)" in done.stdout and "an earlier method, tooth-1" in done.stderr
    for name in gathered[:2]:
        old, new = (rows_of(folder / name) for folder in (stored, gpuseg.out))
        for row in new:
            row.update({key: old_path for key, cell in row.items() if cell == str(scan)})
        for row in old:
            if row.get("status") == "ok":  # Its method was often wrong.
                del row["status"], row["message"]
        assert len(old) == len(new) and all(a.items() <= b.items() for a, b in zip(old, new, strict=True))
    assert all(name in (gpuseg.out / "index.html").read_text() for name in ("several", "brain"))
    assert [row["status"] for row in rows_of(gpuseg.out / "volumes.csv")] == ["failed", *["check"] * 3]
    for name in ("tooth", "several", "brain"):
        measured = json.loads(gpuseg.run("measure", gpuseg.out / f"{name}_dseg.nii.gz", "--json").stdout)
        for tissue, volume in json.loads((stored / f"{name}_dseg.json").read_text())["tissues"].items():
            assert measured["tissues"][tissue]["volume_mm3"] == volume["volume_mm3"]
    for path in stored.glob("*_*"):
        now = gpuseg.out / path.name
        if path.name.endswith("_dseg.json"):
            kept = json.loads(now.read_text())
            assert all(
                kept[key] == json.loads(path.read_text())[key]
                for key in ("tissues", "estimated", "preview", "seconds")
            )
        else:
            assert now.read_bytes() == path.read_bytes()

    assert "done before" not in gpuseg.run("tooth", scan, "-o", gpuseg.out, "--update").stdout
    assert [row["method"] for row in rows_of(gpuseg.out / "volumes.csv")] == [
        "",
        "brain-1",
        "tooth-1",
        "tooth-3",
    ]
    assert "often wrong" not in rows_of(gpuseg.out / "volumes.csv")[-1]["message"]
    # Format 1 has no digests, so the files that may have been edited are kept apart from those that were.
    assert [path.name for path in (gpuseg.out / "edited").iterdir()] == ["unverified"]
    assert (stored / "tooth_canals.csv").read_bytes() in map(Path.read_bytes, gpuseg.out.glob("edited/*/*"))


def test_labels_that_were_edited_in_format_1_are_corrections(gpuseg, tmp_path, phantoms):
    shutil.copytree(STORED / "format-1/results", gpuseg.out)
    labels = edit(gpuseg.out / "tooth_dseg.nii.gz")
    os.utime(gpuseg.out / "tooth_dseg.nii.gz", (1, 1))
    gpuseg.label(shutil.copy(phantoms / "tooth.nii.gz", tmp_path / "new.nii.gz"))
    row = rows_of(gpuseg.out / "volumes.csv")[-1]
    assert (row["corrected"], int(row["pulp_voxels"])) == ("yes", (labels == 3).sum())

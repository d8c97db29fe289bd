"""Writes and reads seeded random volumes in every format, type and byte order."""

import json
import zlib

import nibabel as nib
import numpy as np
import pytest
from PIL import Image
from writers import FORMATS, SPACING, nifti

CASES = [
    (write, order + kind, sized)
    for write, kinds, sized in FORMATS
    for kind in kinds
    for order in ("<" if kind[1] == "1" else "<>")
]


def random_volume(rng, dtype):
    shape = rng.integers([2, 5, 5], [7, 40, 40])
    if dtype.kind == "f":
        return (rng.standard_normal(shape) * 10.0 ** rng.integers(-6, 7)).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype.name).astype(dtype)


@pytest.mark.parametrize(
    ("write", "dtype", "sized"), CASES, ids=lambda value: getattr(value, "__name__", value)
)
def test_values_size_and_spacing(gpuseg, tmp_path, write, dtype, sized):
    volume = random_volume(np.random.default_rng(list((write.__name__ + dtype).encode())), np.dtype(dtype))
    info = gpuseg.info(*write(tmp_path, volume))
    assert info["size"] == list(volume.shape[::-1])
    assert info["spacing_mm"] == (pytest.approx(SPACING) if sized else None)
    expected = volume.astype(np.float32).astype(float)
    assert (info["min"], info["max"]) == (expected.min(), expected.max())
    assert info["mean"] == pytest.approx(expected.mean(), rel=1e-9)


@pytest.mark.parametrize(
    "write",
    [write for write, _, _ in FORMATS if write.__name__ not in ("raw", "nifti")],
    ids=lambda write: write.__name__,
)
def test_every_voxel_is_in_its_place(gpuseg, tmp_path, write):
    volume = np.random.default_rng(1).integers(1, 6, (5, 19, 37), np.uint8)
    (tmp_path / "scan").mkdir()
    (scan,) = write(tmp_path / "scan", volume)
    # A truth with no orientation is compared voxel by voxel.
    (truth,) = nifti(tmp_path, volume, "truth.nii")
    truth.write_bytes(truth.read_bytes()[:252] + bytes(4) + truth.read_bytes()[256:])
    labels = json.loads(gpuseg.run("compare", scan, truth, "--json").stdout)["labels"]
    assert [label["dice"] for label in labels.values()] == [1] * 5


@pytest.mark.parametrize("write", [write for write, _, _ in FORMATS], ids=lambda write: write.__name__)
def test_threads_read_what_one_reads_from_nifti(gpuseg, tmp_path, tooth, write):
    def labels(words, threads):
        results = gpuseg.label(*words, "--spacing", 0.25, "--threads", threads)
        return np.asarray(nib.load(results + ".nii.gz").dataobj)

    volume = np.interp(tooth[0], (tooth[0].min(), tooth[0].max()), (0, 255)).astype(np.uint8)
    (tmp_path / "scan").mkdir()
    expected = labels(nifti(tmp_path, volume, "plain.nii"), 1)
    assert (labels(write(tmp_path / "scan", volume), 4) == expected).all()


@pytest.mark.parametrize("write", [write for write, _, _ in FORMATS], ids=lambda write: write.__name__)
def test_a_file_that_is_cut_short_is_refused(gpuseg, tmp_path, write):
    rng = np.random.default_rng(2)
    (tmp_path / "scan").mkdir()
    words = write(tmp_path / "scan", rng.integers(256, size=(4, 30, 30), dtype=np.uint8))
    largest = max(sorted((tmp_path / "scan").iterdir()), key=lambda file: file.stat().st_size)
    whole = largest.read_bytes()
    for share in (0.85, 0.5, 0.15):
        largest.write_bytes(whole[: int(share * len(whole))])
        done = gpuseg.run("info", *words)
        assert (done.returncode, done.stdout) == (1, ""), share
        assert words[0].name in done.stderr


@pytest.mark.parametrize("bits", [8, 16])
def test_png_slices_with_every_filter_and_many_chunks_are_read_as_pillow_reads_them(gpuseg, tmp_path, bits):
    def chunk(kind, data):
        return len(data).to_bytes(4, "big") + kind + data + zlib.crc32(kind + data).to_bytes(4, "big")

    rng, paths = np.random.default_rng(bits), [tmp_path / f"slice{z}.png" for z in range(4)]
    for path in paths:
        rows = rng.integers(256, size=(60, 1 + 70 * bits // 8), dtype=np.uint8)
        rows[:, 0] = rng.integers(5, size=len(rows))
        stream = zlib.compress(rows.tobytes())
        chunks = [chunk(b"IDAT", stream[at : at + 777]) for at in range(0, len(stream), 777)]
        header = chunk(b"IHDR", bytes([0, 0, 0, 70, 0, 0, 0, 60, bits, 0, 0, 0, 0]))
        path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + chunk(b"IEND", b""))
    expected = np.mean([np.asarray(Image.open(path)) for path in paths])
    assert gpuseg.info(tmp_path)["mean"] == pytest.approx(expected, rel=1e-6)

    whole = paths[2].read_bytes()
    for damaged in whole[:-40], whole[:900] + b"?" + whole[901:]:
        paths[2].write_bytes(damaged)
        assert "slice2.png" in gpuseg.run("info", tmp_path).stderr

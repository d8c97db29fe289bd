"""Tests what headers say of their voxels: how many there are, how they are stored, and where they lie."""

import gzip
import json
import struct

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
import writers
from PIL import Image

VOLUME = np.random.default_rng(6).integers(4, size=(7, 11, 9), dtype=np.uint8)


def assert_holds(gpuseg, scan, volume):
    truth = gpuseg.out.with_name("truth.mha")
    header = "NDims = 3\nDimSize = {2} {1} {0}\nElementType = MET_UCHAR\nElementDataFile = LOCAL\n"
    truth.write_bytes(header.format(*volume.shape).encode() + volume.astype(np.uint8).tobytes())
    done = gpuseg.run("compare", scan, truth, "--json")
    assert done.returncode == 0, done.stderr
    assert {label["dice"] for label in json.loads(done.stdout)["labels"].values()} == {1}


def mgh(folder, volume):
    """The file has a tag after its voxels, as FreeSurfer writes one."""
    image = nib.MGHImage(volume.T, np.eye(4)).to_bytes()
    (folder / "scan.mgh").write_bytes(image + struct.pack(">iq", 3, 5000) + bytes(5000))
    return [folder / "scan.mgh"]


def amira_text(folder, volume):
    return writers.amira(folder, volume, "ASCII")


def aim_runs(folder, volume):
    runs = np.stack([volume.ravel(), np.ones(volume.size, np.uint8)], 1).tobytes()
    return writers.aim_file(folder, volume.shape, 0x80002, bytes(4) + runs)


def aim_bits(folder, volume):
    even = np.pad(volume > 0, [(0, side % 2) for side in volume.shape])
    cubes = [even[z::2, y::2, x::2] for z, y, x in np.ndindex(2, 2, 2)]
    return writers.aim_file(
        folder, volume.shape, 0x60001, np.packbits(cubes, 0, "little").tobytes() + b"\x7f"
    )


AS_TEXT, AS_WORDS = (lambda *sides: "{} {} {}".format(*sides).encode()), struct.Struct("<3i").pack


@pytest.mark.parametrize(
    ("write", "sizes"),
    [
        *[(write, AS_TEXT) for write in (writers.vgi, writers.nrrd, writers.detached_metaimage)],
        *[(write, AS_TEXT) for write in (writers.amira, writers.amira_zip, writers.amira_runs, amira_text)],
        *[(write, AS_WORDS) for write in (writers.aim, aim_runs, aim_bits)],
        (mgh, struct.Struct(">3i").pack),
        (writers.pcr, lambda *sides: "{}\r\nVolume_SizeY={}\r\nVolume_SizeZ={}".format(*sides).encode()),
    ],
    ids=lambda value: value.__name__,
)
def test_a_header_for_part_of_its_file_is_refused(gpuseg, tmp_path, write, sizes):
    (scan,) = write(tmp_path, VOLUME)
    assert gpuseg.info(scan)["size"] == [9, 11, 7]
    (header,) = (file for file in tmp_path.iterdir() if sizes(9, 11, 7) in file.read_bytes())
    whole = header.read_bytes()
    for part in ((9, 11, 6), (9, 10, 7), (8, 11, 7), (5, 6, 4)):
        header.write_bytes(whole.replace(sizes(9, 11, 7), sizes(*part)))
        done = gpuseg.run("info", scan)
        assert done.returncode == 1, part
        assert "times the voxels that its header describes" in done.stderr


def test_what_may_follow_the_voxels(gpuseg, tmp_path):
    for write, footer in (
        (writers.amira, b"@2\n" + bytes(5000)),
        (writers.amira_runs, b"@2\n" + b"\x7f" * 5000),
        (amira_text, b"\n@2\n" + b"1 " * 5000),
        (writers.aim, bytes(5000)),
        (writers.vgi, bytes(25)),
    ):
        (scan,) = write(tmp_path, VOLUME)
        scan.write_bytes(scan.read_bytes() + footer)
        assert_holds(gpuseg, scan, VOLUME)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_waygate_pcr(gpuseg, tmp_path, dtype):
    (scan,) = writers.pcr(tmp_path, VOLUME.astype(dtype))
    assert_holds(gpuseg, scan, VOLUME)
    assert gpuseg.info(scan.with_suffix(".pcr"))["spacing_mm"] == [0.125] * 3


def test_aim_packed_as_bits(gpuseg, tmp_path):
    assert_holds(gpuseg, *aim_bits(tmp_path, VOLUME), 127 * (VOLUME > 0))


def test_mgh_with_an_intent(gpuseg, tmp_path):
    (scan,) = mgh(tmp_path, VOLUME)
    scan.write_bytes(b"\0\0\1\1" + scan.read_bytes()[4:])
    assert_holds(gpuseg, scan, VOLUME)


@pytest.mark.parametrize(
    ("name", "stated"), [("scan.raw.gz", True), ("scan.raw.gz", False), ("scan.raw", False)]
)
def test_gzipped_metaimage_data(gpuseg, tmp_path, name, stated):
    lines = ["NDims = 3", "DimSize = 9 11 7", "ElementType = MET_UCHAR", f"CompressedData = {stated}"]
    (tmp_path / "scan.mhd").write_text("\n".join([*lines, f"ElementDataFile = {name}"]))
    (tmp_path / "scan.raw.gz").write_bytes(gzip.compress(VOLUME.tobytes()))
    assert_holds(gpuseg, tmp_path / "scan.mhd", VOLUME)


@pytest.mark.parametrize("extension", ["bmp", "png", "tif"])
def test_the_indices_of_nrecons_slices_are_their_values(gpuseg, tmp_path, extension):
    for z, pixels in enumerate(VOLUME):
        picture = Image.fromarray(pixels)
        picture.putpalette([255 - index for index in range(256) for _ in "rgb"])
        picture.save(tmp_path / f"m{z:08}.{extension}")
    assert gpuseg.info(tmp_path)["min"] == 252
    (tmp_path / "m.log").write_text("[Reconstruction]\nPixel Size (um)=20")
    assert_holds(gpuseg, tmp_path, VOLUME)


def test_amira_materials_name_the_tissues(gpuseg, tmp_path):
    def labels(values, *names):
        blocks = "".join(f'{name} {{\n Id 9,\n Note "{{"\n Inner {{ }} }} ' for name in names)
        return writers.amira(tmp_path, np.uint8(values)[VOLUME], "HxByteRLE", f"Materials {{ {blocks}}}")[0]

    assert_holds(
        gpuseg, labels([0, 4, 2, 3], "Exterior", "Inside", "Dentin", "Pulp_cavity", "Enamel"), VOLUME
    )
    done = gpuseg.run("measure", labels([0, 1, 2, 3], "Exterior", "Enamel", "Dentin", "Wax"))
    assert (done.returncode, "named 'Wax'" in done.stderr) == (1, True)
    done = gpuseg.run("measure", labels([0, 1, 2, 3], "Exterior", "Inside", "Material3", "Material4"))
    assert "values are taken as labels" in done.stderr


NRRD = "NRRD0005\ntype: short\nendian: little\nencoding: raw\ndimension: 3\nsizes: {} {} {}\n{}\n\n"
METAIMAGE = "NDims = 3\nDimSize = {} {} {}\n{}\nElementType = MET_SHORT\nElementDataFile = LOCAL\n"
DIRECTIONS = "(0,0.25,0) (0.25,0,0) (0,0,0.25)"


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        (NRRD, "spacings: -0.25 0.25 0.25\naxis mins: 1 2 3"),
        (NRRD, "spacings: 0.25 0.25 0.25\naxismins: 1 2 3\ncenterings: node cell ???"),
        (NRRD, f"space: left anterior superior\nspacedirections: {DIRECTIONS}\nspaceorigin: (1,2,3)"),
        (NRRD, f"space: RAS\nspace directions: {DIRECTIONS}\nspace origin: (nan,nan,nan)"),
        (METAIMAGE, "ElementSpacing : 0.25 0.25 0.25\nOffset = 1 2 3\nOrigin = 4 5 6"),
        (METAIMAGE, "ElementSpacing = 0.25 0.25 0.25\nImagePosition = 7 8 9\nOrigin = 4 5 6"),
    ],
    ids=range(6),
)
def test_a_scan_lies_where_itk_has_it(gpuseg, tmp_path, tooth, header, fields):
    scan = tmp_path / ("scan.nrrd" if header == NRRD else "scan.mha")
    scan.write_bytes(header.format(*tooth[0].shape[::-1], fields).encode() + tooth[0].astype("<i2").tobytes())
    theirs, ours = sitk.ReadImage(scan), sitk.ReadImage(gpuseg.label(scan) + ".nii.gz")
    for part in ("GetOrigin", "GetSpacing", "GetDirection"):
        assert getattr(ours, part)() == pytest.approx(getattr(theirs, part)(), abs=1e-5)


def test_the_ends_of_nrrds_axes_give_a_voxel_size(gpuseg, tmp_path):
    fields = "axis mins: 0 0 0\naxis maxs: 4.5 2.5 14\ncenters: cell node cell"
    (tmp_path / "a.nrrd").write_bytes(NRRD.format(9, 11, 7, fields).encode() + VOLUME.astype("<i2").tobytes())
    assert gpuseg.info(tmp_path / "a.nrrd")["spacing_mm"] == [0.5, 0.25, 2]

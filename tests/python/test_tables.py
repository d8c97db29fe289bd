"""Tests that what users add to a study's tables stays with its scan, tooth or canal, however it was saved."""

import csv
import io
import json
import os
import shutil

import nibabel as nib
import numpy as np
import pytest
from conftest import Gpuseg
from test_corrections import edit, label, new_scan

GROUPS = ["gesund", "kariös"]


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def as_text(table, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([table[0].keys(), *(row.values() for row in table)])
    return text.getvalue()


def save(path, table):
    path.write_bytes(as_text(table).encode())


def with_column(table, heading, cells):
    return [row | {heading: cell} for row, cell in zip(table, cells, strict=True)]


def column(path, heading):
    return [row[heading] for row in read(path)]


def forget_cache(out):
    for hidden in out.glob(".*"):
        hidden.unlink()


@pytest.fixture(scope="module")
def labelled(tmp_path_factory, tooth):
    folder = tmp_path_factory.mktemp("labelled")
    label(folder / "out", *(new_scan(folder / f"{name}.nii", tooth, n) for n, name in enumerate("ab")))
    return folder


@pytest.fixture
def study(labelled, tmp_path):
    """Returns a copy of the results of two scans, and a function that runs the study again."""
    out = shutil.copytree(labelled / "out", tmp_path / "out")
    return out, lambda *words: label(out, labelled / "a.nii", labelled / "b.nii", *words)


@pytest.mark.parametrize(
    ("encode", "cells"),
    [
        (lambda table: as_text(table, "\t").encode("utf-16"), GROUPS),
        (lambda table: as_text(table).replace("name,status", "Name , STATUS").encode(), GROUPS),
        (lambda table: as_text(table, ";").replace(".", ",").encode(), ["1,5", "-2,5"]),
        (lambda table: as_text(table[::-1]).replace("\r\n", ",,\r").encode() + b",,,\r", ["-", "+5 %"]),
        (lambda table: as_text(table).replace('"5"" tall"', '5" tall').encode(), ['5" tall', 'a\n"b"']),
    ],
    ids=["UTF-16", "letter case", "decimal commas", "sorted and padded", "quotation marks"],
)
def test_a_spreadsheets_table_is_read(study, encode, cells):
    out, run = study
    table = with_column(read(out / "volumes.csv"), "group", cells)
    (out / "volumes.csv").write_bytes(encode(table))
    assert "kept as it was" in run().stderr
    assert read(out / "volumes.csv") == table
    assert "kept as it was" not in run().stderr


@pytest.mark.parametrize(
    ("encode", "cause"),
    [
        (lambda table: as_text(table).encode("cp1252"), "UTF-8"),
        (lambda table: b"Molars\r\n" + as_text(table).encode(), "title"),
        (lambda table: as_text(table).replace("group", "status").encode(), "two columns"),
        (lambda table: as_text(table).replace("gesund", "1,5").encode(), "more cells than headings in row 2"),
        (lambda table: as_text(table).replace("kariös", '"open').encode(), "never closed"),
        (lambda table: as_text(with_column(table, "name", "a?")).encode(), "no scan of this folder in row 3"),
        (lambda table: as_text(table + table[:1]).encode(), "the same thing as row 2"),
        (lambda table: as_text(with_column(table, "review", ["", "redo"])).encode(), '"redo"'),
    ],
)
def test_a_table_that_is_not_understood_stays_untouched(study, encode, cause):
    out, run = study
    plain = read(out / "volumes.csv")
    table = with_column(plain, "group", GROUPS)
    (out / "volumes.csv").write_bytes(encode(table))
    assert cause in run("--quiet").stderr
    assert (out / "volumes.csv").read_bytes() == encode(table)
    assert read(out / "volumes.new.csv") == plain
    save(out / "volumes.csv", table)
    run()
    assert read(out / "volumes.csv") == table and not (out / "volumes.new.csv").exists()


def test_an_edited_page_is_kept_aside(study):
    out, run = study
    page = (out / "index.html").read_bytes() + b"<p>My notes</p>"
    (out / "index.html").write_bytes(page)
    run()
    assert [path.read_bytes() for path in (out / "edited").iterdir()] == [page]


def test_columns_that_resemble_gpusegs_are_the_users(study):
    out, run = study
    table = [row | {"Name": "Ann", "total_mm3": "5", "": "note"} for row in read(out / "volumes.csv")]
    save(out / "volumes.csv", table)
    forget_cache(out)
    run()
    assert read(out / "volumes.csv") == table


@pytest.mark.parametrize("has_cache", [True, False])
def test_typed_marks_last_until_the_labels_change(study, has_cache):
    out, run = study

    def reviews_after(*typed):
        if typed:
            save(out / "volumes.csv", with_column(read(out / "volumes.csv"), "review", typed))
        if not has_cache:
            forget_cache(out)
        run()
        return column(out / "volumes.csv", "review")

    assert reviews_after("Rejected ", "accepted") == ["rejected", "accepted"]
    assert reviews_after("accepted", "accepted") == ["accepted", "accepted"]
    (out / "volumes.csv").unlink()
    assert reviews_after() == ["accepted", "accepted"]
    edit(out / "a_dseg.nii.gz")
    assert reviews_after("accepted", "accepted") == ["", "accepted"]
    edit(out / "b_dseg.nii.gz")
    assert reviews_after("accepted", "rejected") == ["accepted", ""]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("2027-01-01T12:00:00+09:00", "2027-01-01T08:00:00Z"),
        ("2027-01-02T01:00:00.000Z", "2027-01-01 21:00-0430"),
        ("2027-01-01T08:00:00Z", "2027-01-01T08:00:00.5Z"),
        ("yesterday", "2020-01-01"),
    ],
)
def test_the_latest_mark_wins(study, earlier, later):
    out, run = study
    for file, review, time in ("review1.json", "rejected", later), ("review2.json", "accepted", earlier):
        marks = [{"name": "a", "review": review, "time": time}]
        (out / file).write_text(json.dumps({"format": 1, "marks": marks}))
    run()
    assert column(out / "volumes.csv", "review") == ["rejected", ""]


@pytest.fixture(scope="module")
def twins(tmp_path_factory, tooth):
    """Returns a folder with the results of a scan of a tooth and its mirror image, side by side along x."""
    folder = tmp_path_factory.mktemp("twins")
    voxels = np.concatenate([tooth[0].T, tooth[0].T[::-1]])
    nib.save(nib.Nifti1Image(voxels, np.diag([0.25, 0.25, 0.25, 1])), folder / "a.nii")
    label(folder / "out", folder / "a.nii")
    return folder


def cut_largest_tooth(out, share):
    """Erases a share of the first tooth's box, from the top."""
    box = json.loads((out / "a_dseg.json").read_text())["teeth"][0]["bounding_box"]
    (x0, _, z0), (x1, _, z1) = box["first"], box["last"]
    image = nib.load(out / "a_dseg.nii.gz")
    labels = np.asarray(image.dataobj).copy()
    labels[x0 : x1 + 1, :, round(z1 - share * (z1 - z0)) :] = 0
    nib.save(nib.Nifti1Image(labels, image.affine, image.header), out / "a_dseg.nii.gz")


@pytest.mark.parametrize(
    "how", ["plain", "no cache", "saved late", "no places", "no measures", "tooth erased"]
)
def test_cells_follow_their_tooth_and_canal(twins, tmp_path, how):
    out = shutil.copytree(twins / "out", tmp_path / "out")
    middle = nib.load(twins / "a.nii").shape[0] * 0.25 / 2
    tables = [out / "teeth.csv", out / "canals.csv"]

    def side(row):
        return f"{'left' if float(row['thinnest_wall_x_mm']) < middle else 'right'} {row.get('root')}"

    def is_kept(heading):
        if how == "no measures":
            return heading in ("name", "tooth", "root", "canal")
        return how != "no places" or heading not in ("bounding_box", "centre_line_ends")

    before = [[row | {"side": side(row)} for row in read(path)] for path in tables]
    cut_largest_tooth(out, 1 if how == "tooth erased" else 0.06)
    if how == "saved late":  # The spreadsheet stayed open while gpuseg ran.
        label(out, twins / "a.nii")
    for path, table in zip(tables, before, strict=True):
        save(path, [{key: row[key] for key in row if is_kept(key) or key == "side"} for row in table])
    if how in ("no cache", "no places"):
        forget_cache(out)
    done = label(out, twins / "a.nii")
    for path, table in zip(tables, before, strict=True):
        assert column(path, "side") == list(map(side, read(path)))
        assert side(read(path)[0]).split()[0] != table[0]["side"].split()[0]
    assert ("has your cells of row 2," in done.stderr) == (how == "tooth erased")


def test_cells_wait_for_a_scan_that_has_failed(twins, tmp_path):
    out = shutil.copytree(twins / "out", tmp_path / "out")
    table = with_column(read(out / "teeth.csv"), "group", GROUPS)
    save(out / "teeth.csv", table)
    labels = (out / "a_dseg.nii.gz").read_bytes()
    (out / "a_dseg.nii.gz").write_bytes(labels[:400])
    label(out, twins / "a.nii", status=1)
    assert column(out / "teeth.csv", "pulp_mm3") == ["", ""]
    (out / "a_dseg.nii.gz").write_bytes(labels)
    label(out, twins / "a.nii")
    assert read(out / "teeth.csv") == table


def test_old_measures_are_not_the_users_columns(twins, tmp_path, tooth, phantoms):
    scan, out = new_scan(tmp_path / "a.nii", tooth), tmp_path / "out"
    label(out, scan)
    assert Gpuseg.run("brain", phantoms / "brain.nii.gz", "-o", out).returncode == 0
    save(out / "volumes.csv", with_column(read(out / "volumes.csv"), "group", ["treated", ""]))
    for path in out.glob("brain_*"):
        os.remove(path)
    forget_cache(out)
    label(out, shutil.copy(twins / "a.nii", scan), "--update")
    (row,) = read(out / "volumes.csv")
    assert list(row) == [*read(twins / "out/volumes.csv")[0], "group"] and row["group"] == "treated"

"""The library has one public header, its includes point down, and its messages name no flags."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM

ROOT = Path(__file__).parents[2]


def test_the_library_exports_its_public_header_and_nothing_else():
    listing = subprocess.check_output(
        ["nm", "-DC", "--defined-only", PROGRAM.parent / "libgpuseg.so"], text=True
    )
    names = {
        re.sub(r"^(typeinfo|vtable).* for |\[abi:\w+\]|\(.*", "", line[19:]) for line in listing.splitlines()
    }
    headers = ROOT / "host/include/gpuseg"
    calls = re.findall(r"^\w.* (\w+)\(", (headers / "gpuseg.h").read_text(), re.MULTILINE)
    errors = re.findall(r"^class (\w+)", (headers / "errors.h").read_text(), re.MULTILINE)
    assert {f"gpuseg::{call}" for call in calls} <= names <= {f"gpuseg::{name}" for name in calls + errors}


def library_strings():
    """Yields each string literal in the library's source, with its file. One file is a program of its own."""
    for path in sorted((ROOT / "host").rglob("*")):
        if path.suffix in (".cpp", ".h", ".cu") and path.name != "make_built_in_model.cpp":
            for token in re.findall(r"""//.*|'\\?.'|"(?:\\.|[^"\\\n])*\"""", path.read_text()):
                if token.startswith('"'):
                    yield path.name, token


def test_the_library_names_no_flag():
    assert [found for found in library_strings() if re.search(r"(?<![\w-])--[a-z]", found[1])] == []


def test_each_setting_that_the_library_names_has_a_flag():
    command_line = "".join(path.read_text() for path in (ROOT / "cli").glob("*.cpp"))
    known = {name.replace("-", "_") for name in re.findall(r'--([a-z-]+)"', command_line)}
    known |= set(re.findall(r'\{"(\w+)", "', (ROOT / "cli/flags.cpp").read_text()))
    named = {name for _, text in library_strings() for name in re.findall(r"`([\w=-]+)`", text)}
    assert "spacing" in named and named <= known


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"host/study/a.h": "host/labels/b.h", "cli/a.cpp": "gpuseg/gpuseg.h"}, ""),
        ({"host/labels/a.h": "host/study/b.h"}, "is not below it"),
        ({"host/core/a.h": "gpuseg/gpuseg.h"}, "is not below it"),
        ({"cli/a.cpp": "host/core/error.h"}, "is not the public header"),
        ({"host/io/a.h": "host/labels/b.h", "host/labels/b.h": "host/io/c.h"}, "include each other"),
        ({"host/mesh/a.h": "host/io/json.h"}, "use JSON"),
        ({"host/misc/a.h": "host/core/b.h"}, "has no layer"),
    ],
)
def test_the_check_of_the_layers_finds_each_fault(tmp_path, files, fault):
    for name, included in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f'#include "{included}"\n')
    done = subprocess.run(
        [sys.executable, ROOT / ".ci/check_layers.py", tmp_path], capture_output=True, text=True
    )
    assert fault in done.stderr and done.returncode == bool(fault)

"""Runs clang-tidy once on every source file of a build, or on those whose paths hold a given word.

The files of a unit (cmake/unity.cmake) are checked together, so their headers are parsed once. Version 22
leaves the system's headers unchecked, which makes it six times as fast as Debian's default.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def for_clang(entry: dict[str, str]) -> dict[str, str]:
    """Returns the compile command in a form for clang, which knows CUDA but not nvcc's options."""
    if not entry["file"].endswith(".cu"):
        return entry
    nvcc, *words = shlex.split(entry["command"])
    toolkit = Path(nvcc).resolve().parent.parent
    flags = [
        word.replace("-isystem=", "-isystem") for word in words if word.startswith(("-D", "-I", "-isystem="))
    ]
    cuda = [
        "-x",
        "cuda",
        "--cuda-host-only",
        f"--cuda-path={toolkit}",
        "-nocudalib",
        "-Wno-unknown-cuda-version",
    ]
    headers = [f"-isystem{toolkit}/include/cccl", f"-isystem{toolkit}/include"]
    return entry | {
        "command": shlex.join(["clang++", "-std=c++20", *cuda, *headers, *flags, "-c", entry["file"]])
    }


def sources_in(file: str) -> list[str]:
    """Returns the paths of a compiled file and, if it is a unit, of the sources that it includes."""
    return [file, *re.findall(r'#include "(\S+\.(?:cpp|cu))"', Path(file).read_text())]


def main(build: Path, only: list[str]) -> int:
    commands = {
        entry["file"]: for_clang(entry)
        for entry in json.loads((build / "compile_commands.json").read_text())
        if not any(folder in entry["file"] for folder in ("site-packages", "/generated/"))
        and (not only or any(part in source for part in only for source in sources_in(entry["file"])))
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def check(file: str) -> bool:
            done = subprocess.run(
                ["clang-tidy-22", "--quiet", "--extra-arg=-Wno-unknown-warning-option", "-p", folder, file],
                capture_output=True,
                text=True,
                check=False,
            )
            if done.returncode != 0:
                print(done.stdout or done.stderr, flush=True)
            return done.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            clean = sum(pool.map(check, commands))
    print(f"clang-tidy: {clean} of {len(commands)} files are clean")
    return 0 if clean == len(commands) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))

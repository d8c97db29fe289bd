"""Reports each tuned kernel's registers, spills, shared memory and global load widths, as nvcc builds it."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TUNED = [
    "gfrls/gfrls.cu",
    "pcnn/pcnn.cu",
    "entropy/entropy.cu",
    "image/loops.cu",
    "brain/perceptron.cu",
    "nn/convolution.cu",
]


def run(*words: object) -> str:
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def number(pattern: str, text: str) -> int:
    found = re.search(pattern, text)
    return int(found[1]) if found else 0


def report(source: Path, architecture: int, ptx: Path) -> None:
    flags = ["-std=c++20", "-O3", "--fmad=false", "-DGPUSEG_WITH_CUDA=1", f"-arch=sm_{architecture}"]
    run("nvcc", *flags, "-I", ROOT, "--ptx", source, "-o", ptx)
    log = run("ptxas", "-v", "--fmad=false", flags[-1], ptx, "-o", ptx.with_suffix(".cubin"))
    bodies = {body.split("(")[0]: body for body in ptx.read_text().split(".entry ")[1:]}
    for entry in log.split("Compiling entry function '")[1:]:
        symbol = entry.split("'")[0]
        name = re.search(
            r"::((?:gfrls|pcnn|entropy|smooth|perceptron|\w+_convolution)_kernel)(?:<\D*(\d))?",
            run("c++filt", symbol),
        )
        if not name:
            continue
        loads = re.findall(r"ld\.global(?:\.nc)?(?:\.v(\d))?\.[a-z](\d+)", bodies[symbol])
        widths = sorted({int(lanes or 1) * int(bits) // 8 for lanes, bits in loads})
        counts = [
            number(rf"(\d+) {what}", entry) for what in ("registers", "bytes spill stores", "bytes smem")
        ]
        entries = [name[1] + (f", form {name[2]}" if name[2] else ""), *counts, ", ".join(map(str, widths))]
        print("| " + " | ".join(map(str, entries)) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--architecture", type=int, default=90)
    print(
        "| Kernel | Registers | Spilled bytes | Shared bytes | Bytes in a global load |\n"
        + "| --- " * 5
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for source in TUNED:
            report(ROOT / "kernels" / source, parser.parse_args().architecture, Path(folder, "kernel.ptx"))


if __name__ == "__main__":
    main()

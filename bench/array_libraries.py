"""Labels arrays of CuPy, PyTorch and JAX on a real GPU, checks them against the CPU, and times them."""

import argparse
import gzip
import importlib
import importlib.util
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import gpuseg
import numpy as np
from numpy.typing import NDArray

PHANTOM_MM: dict[Any, float] = {"tooth": 0.0394, "brain": 1.0}


def phantom(job: Any) -> NDArray[np.int16]:
    with tempfile.TemporaryDirectory() as folder:
        path = gpuseg.phantom(job, folder, PHANTOM_MM[job]).scan
        shape = gpuseg.info(path)["size"]
        with gzip.open(path) as file:
            return np.frombuffer(file.read(), np.int16)[-np.prod(shape) :].reshape(shape, order="F").copy("F")


def on_gpu(scan: NDArray[np.int16]) -> Iterator[tuple[str, Any, Callable[[Any], Any]]]:
    """Yields each installed library's name, the scan as its GPU array, and its conversion to NumPy."""
    if importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        yield "CuPy", cupy.asarray(scan, order="F"), cupy.asnumpy
        yield "CuPy, C order", cupy.asarray(scan, order="C"), cupy.asnumpy
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        # The addition below is queued on another stream, so it may be unfinished when gpuseg gets the array.
        with torch.cuda.stream(torch.cuda.Stream()):
            yield "PyTorch", torch.from_numpy(scan).cuda() + 0, lambda labels: labels.cpu().numpy()
    if importlib.util.find_spec("jax"):
        yield "JAX, C order", importlib.import_module("jax.numpy").asarray(scan), np.asarray


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    warnings.simplefilter("ignore")
    print("| Phantom | Array | Labelled and measured |\n| --- | --- | --- |")
    for job, spacing in PHANTOM_MM.items():
        scan, label = phantom(job), getattr(gpuseg, job)
        expected = label(scan, spacing, device="cpu").labels
        for library, array, to_numpy in on_gpu(scan):
            labels = label(array, spacing).labels
            if type(labels) is not type(array) or not np.array_equal(to_numpy(labels), expected):
                raise SystemExit(f"{job}: the labels from {library} differ from the CPU's")
            seconds = []
            for _ in range(9):
                start = time.perf_counter()
                label(array, spacing)
                seconds.append(time.perf_counter() - start)
            print(f"| {job} | {library} | {1e3 * statistics.median(seconds):.1f} ms |", flush=True)


if __name__ == "__main__":
    main()

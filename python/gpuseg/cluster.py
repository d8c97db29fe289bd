"""Runs a study on a Dask cluster. The workers need gpuseg, and the same paths to the scans and results."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ._core import DEFAULT_DEVICE, CallOptions, SettingError
from ._inputs import PathLike, RawLayout
from ._settings import Kind
from ._study import Formats, Outcome, ScansFailed, Study, concluded

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["ScansFailed", "run"]

# A worker runs one shard at a time, since a shard keeps its GPU or all its threads busy.
_one_shard_at_a_time = threading.Lock()
_KILLED = "it killed each worker that took it, as too little memory would; label it on a larger machine"


def _label_shard(shard: int, shards: int, study: Study, device: str, give_up: str) -> list[Outcome]:
    from distributed import get_worker

    with _one_shard_at_a_time:
        options = CallOptions(device, get_worker().state.nthreads, None)
        return study.label(shard, shards, options, give_up=give_up)


def _run_shards(
    client: "Client", study: Study, device: str, which: Iterable[int], shards: int, give_up: str = ""
) -> tuple[list[Outcome], list[int]]:
    """Returns the outcomes, and the shards that Dask gave up because their workers died."""
    from distributed import KilledWorker

    numbers = list(which)
    tasks = client.map(
        _label_shard, numbers, shards=shards, study=study, device=device, give_up=give_up, pure=False
    )
    try:
        errors = [task.exception() for task in tasks]  # A shard that raises must not cancel the others.
        outcomes, killed = [], []
        for number, task, error in zip(numbers, tasks, errors, strict=True):
            if isinstance(error, KilledWorker) and not give_up:
                killed.append(number)
            else:
                outcomes += task.result()
        return outcomes, killed
    finally:
        client.cancel(tasks)


def run(
    client: "Client",
    job: Kind,
    scans: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    force: bool = False,
    update: bool = False,
    formats: Formats = (),
    participants: str | Iterable[str] = (),
    raw: RawLayout | None = None,
    device: str = DEFAULT_DEVICE,
    shards: int | None = None,
    **options: Any,
) -> list[Outcome]:
    """Labels `scans`, or a BIDS dataset, and leaves in `out` what the program would.

    `options` are those of `gpuseg.tooth` or `gpuseg.brain`, with paths for a mask and a model. Each worker
    uses the first GPU that it sees, or else its threads. The study is cut into `shards` tasks, by default 8
    for each worker and at least 32. If a worker dies, another finishes its task, and a scan that
    kills every worker fails alone.

    Returns each scan's `input`, `name` and `status`, by name, and under `check` the reasons for any that
    should be looked at. Raises `ScansFailed` if any failed.
    """
    study = Study.checked(job, scans, out, force, update, formats, participants, raw, options)
    count = max(32, 8 * len(client.nthreads())) if shards is None else shards
    if count < 1:
        raise SettingError(f"shards: expected at least 1, not {count}")
    total = client.submit(study.count, pure=False).result()
    count = min(count, total)
    outcomes, killed = _run_shards(client, study, device, range(1, count + 1), count)
    # The scans of killed shards are retried one at a time, so that a worker's death points to one scan.
    for scan in (scan for shard in killed for scan in range(shard, total + 1, count)):
        done, died = _run_shards(client, study, device, [scan], total)
        outcomes += _run_shards(client, study, "cpu", died, total, _KILLED)[0] if died else done
    return concluded(outcomes)

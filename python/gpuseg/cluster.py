"""A study on a Dask cluster. The workers need gpuseg, and the same paths to the scans and results."""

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

# A shard keeps its worker's GPU or all its threads busy, and bounds its own memory.
_one_shard_at_a_time = threading.Lock()


def _label_shard(shard: int, shards: int, study: Study, device: str) -> list[Outcome]:
    from distributed import get_worker

    with _one_shard_at_a_time:
        return study.label(
            shard, shards, CallOptions(device, get_worker().state.nthreads, None), all_gpus=False
        )


def run(
    client: "Client",
    job: Kind,
    scans: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    force: bool = False,
    formats: Formats = (),
    raw: RawLayout | None = None,
    device: str = DEFAULT_DEVICE,
    shards: int | None = None,
    **options: Any,
) -> list[Outcome]:
    """Labels `scans`, or a BIDS dataset, and leaves in `out` what the program would.

    `options` are those of `gpuseg.tooth` or `gpuseg.brain`, with paths for a mask and a model. Each worker
    uses the first GPU that it sees, or else its threads. The study is cut into `shards` tasks, by default 8
    for each worker and at least 32. If a worker dies, another finishes its task.

    Returns each scan's `input`, `name` and `status`, by name, and under `check` the reasons for any that
    should be looked at. Raises `ScansFailed` if any failed.
    """
    from distributed import wait

    study = Study.checked(job, scans, out, force, formats, raw, options)
    count = max(32, 8 * len(client.nthreads())) if shards is None else shards
    if count < 1:
        raise SettingError(f"shards: expected at least 1, not {count}")
    if len(study.scans) > 1 or not study.scans[0].is_dir():  # else it may be a dataset
        count = min(count, len(study.scans))
    tasks = client.map(
        _label_shard, range(1, count + 1), shards=count, study=study, device=device, pure=False
    )
    try:
        wait(tasks)  # a shard that raises must not cancel the others
        outcomes = [scan for shard in client.gather(tasks) for scan in shard]
    finally:
        client.cancel(tasks)
    return concluded(outcomes)

"""Independent work, through joblib. Results come in order, so no result depends on the number of workers."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial, reduce
from typing import Any, TypeVar

from .sales import Sales, Shard, Training

Item = TypeVar("Item")
Result = TypeVar("Result")

PART_ROWS = 65_536


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, on a thread per core unless the caller chose another joblib backend."""
    items = list(items)
    if len(items) < 2:
        yield from map(work, items)
        return
    from joblib import Parallel, delayed

    # The workers already fill the cores; BLAS threads on top of them would only contend.
    with _thread_pools().limit(limits=1):
        parallel = Parallel(n_jobs=-1, prefer="threads", return_as="generator", batch_size=1)
        yield from parallel(delayed(work)(item) for item in items)


def map_reduce(
    training: Training, summarise: Callable[[Sales], Result], merge: Callable[[Result, Result], Result]
) -> Result:
    """One pass over every row of the table, whether it is in memory or in shards."""
    if training.shards:
        return reduce(merge, in_order(partial(_summarise_shard, summarise), training.shards))
    return reduce(merge, in_order(summarise, training.sales.blocks(PART_ROWS)))


def _summarise_shard(summarise: Callable[[Sales], Result], shard: Shard) -> Result:
    return summarise(shard())

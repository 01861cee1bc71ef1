"""Independent work, through joblib. Results come in order, so no result depends on the number of workers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial, reduce
from typing import Any, TypeVar

from .data.sales import Sales, Shard, Training
from .errors import InvalidOption

Item = TypeVar("Item")
Result = TypeVar("Result")

PART_ROWS = 65_536


def in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, on a thread per core: for work on what is in this process's memory."""
    items = list(items)
    return map(work, items) if len(items) < 2 else _run(work, items, require="sharedmem")


def anywhere_in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`in_order`, but on the cluster if there is one: for work that reads its own files."""
    return _run(work, items, prefer="threads")


def map_reduce(
    training: Training, summarise: Callable[[Sales], Result], merge: Callable[[Result, Result], Result]
) -> Result:
    """One pass over every row of the table, whether it is in memory or in shards."""
    if training.shards:
        return reduce(merge, anywhere_in_order(partial(_reduce_shard, summarise, merge), training.shards))
    return reduce(merge, in_order(summarise, training.sales.blocks(PART_ROWS)))


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Within this, a fit of many files reads them on the workers of the Dask scheduler at `address`."""
    from joblib import parallel_config

    try:
        from distributed import Client

        client = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except ImportError:
        raise InvalidOption("A cluster needs Dask. Install glr-service with its 'dask' extra.") from None
    except (OSError, ValueError) as error:
        raise InvalidOption(f"No Dask scheduler answers at {address!r}: {error}") from None
    with client, parallel_config(backend="dask", client=client):
        yield


def _run(work: Callable[[Item], Result], items: Iterable[Item], **hints: str) -> Iterator[Result]:
    from joblib import Parallel, delayed

    # The workers already fill the cores; BLAS threads on top of them would only contend.
    with _thread_pools().limit(limits=1):
        parallel = Parallel(n_jobs=-1, return_as="generator", batch_size=1, **hints)
        yield from parallel(delayed(work)(item) for item in items)


def _reduce_shard(
    summarise: Callable[[Sales], Result], merge: Callable[[Result, Result], Result], shard: Shard
) -> Result:
    return reduce(merge, map(summarise, shard().blocks(PART_ROWS)))


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

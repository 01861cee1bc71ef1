"""Independent work, on threads or a cluster. Results come in order, so no result depends on the number of workers."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, TypeVar

from .errors import InvalidOption

Item = TypeVar("Item")
Result = TypeVar("Result")

PART_ROWS = 65_536


def slices(length: int, size: int) -> list[slice]:
    """So many rows, `size` at a time, or one at least."""
    return [slice(start, start + max(size, 1)) for start in range(0, length, max(size, 1))]


def in_order(work: Callable[[Item], Result], items: Iterable[Item], *, is_large: bool = True) -> Iterator[Result]:
    """`map` over what is in this process's memory: on a thread per core, if the work `is_large` enough to repay it."""
    if len(items := list(items)) < 2 or not is_large:
        yield from map(work, items)
        return
    from joblib import cpu_count

    # Not joblib's own threads, whose results are looked for only every 10 ms.
    with one_thread_each(), ThreadPoolExecutor(cpu_count()) as pool:
        yield from pool.map(work, items)


def anywhere_in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`in_order`, but on the cluster if there is one: for work that reads its own files."""
    from joblib import Parallel, delayed

    with one_thread_each():
        parallel = Parallel(n_jobs=-1, return_as="generator", batch_size=1, prefer="threads")
        yield from parallel(delayed(work)(item) for item in items)


def one_thread_each() -> AbstractContextManager[Any]:
    """Within this, a matrix product runs on its caller's thread alone, and so sums alike on any number of cores.

    Where workers already fill the cores, more threads would only contend.
    """
    return _thread_pools().limit(limits=1)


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
        try:
            yield
        except TimeoutError:
            # Not asked beforehand, since an adaptive cluster has no workers until it is given work.
            if client.nthreads():  # type: ignore[no-untyped-call]
                raise
            raise InvalidOption(
                f"The Dask scheduler at {address!r} has no workers. Start one: `dask worker`."
            ) from None


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

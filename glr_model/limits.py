"""How much input is taken before it is refused."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Each is also a setting of the service, and a refusal names it."""

    max_bytes: int = 512 * 2**20
    max_rows: int = 5_000_000
    max_columns: int = 2_000
    max_cells: int = 150_000_000
    # The levels of the widest category do not count: they are never held as a dense block.
    max_weights: int = 6_000
    max_json_depth: int = 16
    max_name_length: int = 256
    max_cell_length: int = 32_767


DEFAULT_LIMITS = Limits()

"""Results whose rows are not the vertices: tables of edges or pairs, and matrices."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._results import ResultValues, Tabular


class ResultArray(ResultValues):
    """A column of a `Table`, or a matrix such as walks or the distances from many sources.

    It stays on the graph's device, and `torch.from_dlpack` takes it without a copy. Where it holds
    vertices, that and `numpy.asarray` give their positions in `Graph.ids`, with -1 for none.
    Indexing, iterating, `tolist`, `to_numpy` and the data frames give their ids, with None for
    none. Comparisons and arithmetic give NumPy arrays.
    """

    __slots__ = ("_sources",)

    def __init__(self, *positional: Any, sources: NDArray[Any] | None = None, **named: Any) -> None:
        """With `sources`, the matrix has a row for each of them, and a column for each vertex."""
        super().__init__(*positional, **named)
        self._sources = sources

    def __getitem__(self, index: Any) -> Any:
        chosen = self._on_host()[index]
        named = self._named(np.atleast_1d(chosen))
        return named.item(0) if np.ndim(chosen) == 0 else named

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def to_pandas(self) -> Any:
        """A `pandas.Series`, or for a matrix a `DataFrame` with its rows and columns."""
        import pandas as pd

        values = self.to_numpy()
        if values.ndim == 1:
            return pd.Series(values, name=self._name)
        if self._sources is None:
            return super().to_pandas()
        rows = pd.Index(self._ids.take(self._sources), name="source", tupleize_cols=False)
        columns = pd.Index(self._ids.all, name="vertex", tupleize_cols=False)
        return pd.DataFrame(values, rows, columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self.to_numpy(),)

    def __repr__(self) -> str:
        shape = " x ".join(f"{size:,}" for size in self.shape)
        return f"<yoke.ResultArray {self._name!r}: {shape} {self.dtype} on {self.device}>"

    def _columns(self) -> dict[str, NDArray[Any]]:
        """As in the command's table."""
        values = self._on_host()
        if values.ndim == 1:
            return {self._name: self._named(values)}
        if self._sources is None:
            return {f"{self._name}_{i}": self._named(each) for i, each in enumerate(values.T)}
        names = [f"{self._name}:{source}" for source in self._ids.take(self._sources)]
        columns = dict(zip(names, map(self._named, values), strict=True))
        return {"vertex": np.asarray(self._ids.all)} | columns


class Table(Tabular):
    """A row for each edge, pair of vertices or sampled edge, on the graph's device.

    `table["source"]` is a column, as a `ResultArray`. Iterating gives the rows as tuples, with
    vertices by their ids.
    """

    __slots__ = ("_arrays", "_facts")

    def __init__(self, columns: Sequence[ResultArray]) -> None:
        self._arrays = {column.name: column for column in columns}
        self._facts = columns[0].facts

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._arrays)

    @property
    def device(self) -> str:
        """ "cpu" or "cuda:N"."""
        return self._first().device

    def __getitem__(self, column: str) -> ResultArray:
        if column not in self._arrays:
            raise KeyError(f"the table has no column {column!r}, only {', '.join(self._arrays)}")
        return self._arrays[column]

    def __len__(self) -> int:
        return len(self._first())

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self._arrays.values(), strict=True)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        return self.columns == other.columns and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._columns(),)

    def __repr__(self) -> str:
        return f"<yoke.Table of {len(self):,} rows on {self.device}: {', '.join(self._arrays)}>"

    def _first(self) -> ResultArray:
        return next(iter(self._arrays.values()))

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {
            name: values
            for array in self._arrays.values()
            for name, values in array._columns().items()
        }

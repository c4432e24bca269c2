"""What NetworkX calls: the conversions, the choice of who answers, and each function."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._errors import Error
from . import (  # noqa: F401  Each adds its functions to OFFERS.
    _builders,
    _centralities,
    _cohesion,
    _communities,
    _components,
    _degrees,
    _layout,
    _matrices,
    _pagerank,
    _paths,
    _spectral,
    _traversal,
)
from ._converted import Converted, Snapshot
from ._local import LeftToNetworkXError
from ._offers import OFFERS, Offer

# These expect the very partition that NetworkX's own order of random moves gives.
_LOUVAIN_TESTS_OF_ONE_SEED = {
    "test_directed_partition",
    "test_karate_club_partition",
    "test_none_weight_param",
    "test_undirected_selfloops",
}


def convert_from_nx(graph: Any, *_: Any, **__: Any) -> Converted:
    return Converted(graph)


def convert_to_nx(result: Any, **_: Any) -> Any:
    return result.original if isinstance(result, Converted) else result


def can_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """The functions decline for themselves. A check here would slow every call that NetworkX goes
    on to answer, and some of those take a microsecond."""
    return True


def should_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """NetworkX asks this unless the call names the back end."""
    offered = OFFERS[name]
    if offered.when is None:
        return False
    given = dict(zip(offered.positional, args))  # noqa: B905  The keyword would double its time.
    if kwargs:
        given.update(kwargs)
    return offered.when(given["G"], given)


def on_start_tests(items: Iterable[Any]) -> None:
    """NetworkX calls this with its own tests, when it runs them through the back end."""
    import pytest

    for item in items:
        if item.path.name == "test_louvain.py" and item.name in _LOUVAIN_TESTS_OF_ONE_SEED:
            item.add_marker(pytest.mark.xfail(reason="Yoke draws other random numbers"))


def _function(offered: Offer) -> Callable[..., Any]:
    def ask_networkx(given: dict[str, Any]) -> Any:
        graph = {"G": given["G"].original} if "G" in given else {}
        return offered.theirs(**given | graph, backend="networkx")

    def generate(given: dict[str, Any]) -> Iterator[Any]:
        """As NetworkX's do, it reads the graph when the first item is asked for. By then it is too
        late to decline, so NetworkX supplies the items that Yoke could not."""
        count = 0
        with contextlib.suppress(LeftToNetworkXError, NotImplementedError, Error):
            for item in offered.algorithm(**given):
                yield item
                count += 1
            return
        yield from itertools.islice(ask_networkx(given), count, None)

    def call(*args: Any, **kwargs: Any) -> Any:
        for graph in (*args[:1], kwargs.get("G")):
            if isinstance(graph, Converted):
                graph.leave_cache()
        given = offered.bind(args, kwargs)
        if "G" in given:
            given["G"] = Snapshot(given["G"].original)
        weight = given.get("weight", given.get("distance"))
        if callable(weight) or isinstance(weight, bool):
            raise NotImplementedError("the weight is not an attribute's name")
        if any(hasattr(value, "__next__") for value in given.values()):
            return ask_networkx(given)  # Once Yoke had read an iterator, it could not decline.
        if offered.is_lazy:
            return generate(given)
        try:
            return offered.algorithm(**given)
        except LeftToNetworkXError as left:
            given |= left.arguments
        except Error as error:
            raise NotImplementedError(f"Yoke cannot answer: {error}") from error
        return ask_networkx(given)

    return call


globals().update({name: _function(offered) for name, offered in OFFERS.items()})

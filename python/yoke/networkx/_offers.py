"""The table of the back end's functions, which the other modules fill with `@offer`."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import networkx as nx

NETWORKX_VERSION = tuple(map(int, re.findall(r"\d+", nx.__version__)[:2]))

Preference = Callable[[Any, Mapping[str, Any]], bool]
"""Whether Yoke would be quicker, from NetworkX's graph and the arguments that the caller gave."""

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Offer:
    """One of NetworkX's functions, and the algorithm that stands in for it."""

    def __init__(
        self, theirs: Callable[..., Any], algorithm: Callable[..., Any], when: Preference | None
    ) -> None:
        self.theirs, self.algorithm, self.when = theirs, algorithm, when
        self.is_lazy = inspect.isgeneratorfunction(algorithm)
        self._understood = set(inspect.signature(algorithm).parameters)
        parameters = [
            each
            for each in inspect.signature(theirs).parameters.values()
            if not each.name.startswith("backend")
        ]
        self.positional = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
        self._defaults = {p.name: p.default for p in parameters}

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The algorithm's arguments, with NetworkX's defaults. It declines a call that changes any
        other, such as one that a later NetworkX has added."""
        given = dict(zip(self.positional, args, strict=False), **kwargs)
        if len(given) < len(args) + len(kwargs) or not given.keys() <= self._defaults.keys():
            raise NotImplementedError("the arguments do not fit the function")
        bound = {}
        for name, default in self._defaults.items():
            value = given.get(name, default)
            if value is inspect.Parameter.empty:
                raise NotImplementedError(f"the argument {name} is missing")
            if name in self._understood:
                bound[name] = value
            elif value is not default and not (
                isinstance(value, int | float | str) and value == default
            ):
                raise NotImplementedError(f"Yoke takes only the default for {name}")
        return bound


OFFERS: dict[str, Offer] = {}


def offer(*places: str, when: Preference | None = None) -> Callable[[_Function], _Function]:
    """Offers an algorithm for NetworkX's function of the same name, or for those at `places`, such
    as "community.louvain_communities".

    The algorithm takes NetworkX's arguments by name, with a `Snapshot` as `G`. It raises
    NotImplementedError to decline, or LeftToNetworkXError. Without `when`, it runs only if the call
    names the back end.
    """

    def add(algorithm: _Function) -> _Function:
        for place in places or [algorithm.__name__]:
            module, _, name = place.rpartition(".")
            theirs = getattr(getattr(nx, module) if module else nx, name, None)
            if theirs is not None and hasattr(theirs, "backends"):  # Older versions lack some.
                OFFERS[theirs.name] = Offer(theirs, algorithm, when)
        return algorithm

    return add

"""Communities by modularity. A seed fixes them, but they are not those of NetworkX's own moves."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ._components import groups
from ._converted import Snapshot
from ._local import require
from ._offers import offer
from ._preferences import many_passes


def _communities(
    G: Snapshot, method: str, weight: Hashable | None, resolution: float, seed: Any
) -> list[set[Hashable]]:
    graph, weights = G.with_strengths(weight)
    require((weights.any() or not len(weights)) and (weights >= 0).all() and resolution >= 0)
    options = {"weighted": True, "resolution": resolution, "seed": int(seed.random() * 2**32)}
    labels = np.asarray(getattr(graph, method)(**options)).astype(np.int64)
    return list(groups(G, labels).values())


@offer("community.louvain_communities", when=many_passes(1000))
def louvain_communities(
    G: Snapshot, weight: Hashable | None, resolution: float, seed: Any
) -> list[set[Hashable]]:
    return _communities(G, "louvain", weight, resolution, seed)


@offer("community.leiden_communities", when=many_passes(1000))
def leiden_communities(
    G: Snapshot, weight: Hashable | None, resolution: float, seed: Any, metric: str = "modularity"
) -> list[set[Hashable]]:
    if metric != "modularity":
        raise NotImplementedError('Yoke has only metric="modularity"')
    return _communities(G, "leiden", weight, resolution, seed)

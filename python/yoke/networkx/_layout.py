"""ForceAtlas2. A seed fixes the drawing, but it is not the one that NetworkX's own steps give."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ._converted import ByNode, Snapshot
from ._local import require
from ._offers import offer


@offer(when=lambda graph, given: len(graph) >= 100)
def forceatlas2_layout(
    G: Snapshot,
    max_iter: int,
    scaling_ratio: float,
    gravity: float,
    strong_gravity: bool,
    weight: Hashable | None,
    seed: Any,
) -> ByNode:
    require(len(G) and max_iter > 0)
    x, y = G.with_strengths(weight)[0].layout(
        iterations=max_iter,
        scaling_ratio=scaling_ratio,
        gravity=gravity,
        strong_gravity=strong_gravity,
        weighted=weight is not None,
        seed=int(seed.random() * 2**32),
    )
    return dict(zip(G.nodes, np.column_stack([x, y]).astype(np.float32), strict=True))

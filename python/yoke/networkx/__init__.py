"""The NetworkX back end, as in `nx.pagerank(G, backend="yoke")`.

NetworkX finds it by itself. `nx.config.backends.yoke.device` and `.threads` say where it runs.
"""

from . import _backend as backend

__all__ = ["backend"]

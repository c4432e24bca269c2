"""Similarity, walks and samples. Neither peer samples neighbours, or finds each vertex's top."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import Network, Row, same_values

STEPS = 40
WALKS = 20_000
FANOUTS = (15, 10, 5)


@functools.cache
def pairs_of(network: Network) -> list[tuple[int, int]]:
    return list(zip(network.edges.row.tolist(), network.edges.col.tolist(), strict=True))


@functools.cache
def starts_of(network: Network, count: int) -> Any:
    return np.random.default_rng(1).choice(np.flatnonzero(np.diff(network.matrix.indptr)), count)


def networkit_jaccard(network: Network) -> Any:
    import networkit

    scored = networkit.linkprediction.JaccardIndex(network.networkit).runOn(pairs_of(network))
    return lambda: [score for _, score in sorted(scored)]


def igraph_walks(network: Network) -> Any:
    weights = "weight" if network.weighted else None
    # With weights, each of igraph's calls takes time for the whole graph, so it gets one long walk.
    if weights:
        return len(
            network.igraph.random_walk(starts_of(network, 1)[0], WALKS * STEPS, weights=weights)
        )
    return len([network.igraph.random_walk(v, STEPS) for v in starts_of(network, WALKS).tolist()])


def best_match_is_first(network: Network, ours: Any, _: Mapping[str, Any]) -> None:
    sources, scores = np.asarray(ours["source"]), np.asarray(ours["similarity"])
    degrees = np.diff(network.matrix.indptr)
    for v in starts_of(network, 20):
        shared = (network.matrix[[v]] @ network.matrix).toarray()[0]
        shared[v] = 0
        best = np.sort(shared / (degrees[v] + degrees - shared))[::-1][:10]
        np.testing.assert_allclose(scores[sources == v], best[best > 0])


def follows_arcs(network: Network, ours: Any, _: Mapping[str, Any]) -> None:
    walks = np.asarray(ours)
    assert network.matrix[walks[:, :-1].ravel(), walks[:, 1:].ravel()].all()


def has_arcs(network: Network, ours: Any, _: Mapping[str, Any]) -> str:
    assert network.matrix[np.asarray(ours["source"]), np.asarray(ours["target"])].all()
    return f"{len(ours):,} edges"


def walks_row(name: str, *, weighted: bool = False, p: float = 1, q: float = 1) -> Row:
    return Row(
        name,
        yoke=lambda graph, network: graph.walks(
            starts=starts_of(network, WALKS), length=STEPS, weighted=weighted, p=p, q=q
        ),
        peers={"igraph": igraph_walks} if p == q == 1 else {},
        check=follows_arcs,
        weighted=weighted,
    )


ROWS = [
    Row(
        "similarity",
        yoke=lambda graph, _: graph.similarity()["similarity"],
        peers={
            "igraph": lambda network: network.igraph.similarity_jaccard(
                pairs=pairs_of(network), loops=False
            ),
            "networkit": networkit_jaccard,
        },
        check=same_values(),
    ),
    Row(
        "similarity-top",
        yoke=lambda graph, _: graph.similarity(top=10),
        peers={},
        check=best_match_is_first,
        graphs=("tolokers", "soc-Slashdot0902", "USA-road-d-NY", "mdual"),
    ),
    walks_row("walks"),
    walks_row("walks-weighted", weighted=True),
    walks_row("node2vec", p=2, q=0.5),
    Row(
        "sample",
        yoke=lambda graph, network: graph.sample(starts=starts_of(network, 1024), fanouts=FANOUTS),
        peers={},
        check=has_arcs,
    ),
]

"""Graphs that both Yoke and NetworkX hold: seeded random ones, and real ones if they are there."""

import functools
import os
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import yoke

DATA = Path(os.environ.get("YOKE_TEST_DATA", Path(__file__).parents[3] / "shared/data")) / "graph"
RANDOM = ["sparse", "sparse directed", "clustered", "clustered directed", "hubs", "hubs directed"]
REAL = ["email-Eu-core", "email-Eu-core directed"]
LARGER = ["facebook_combined", "Wiki-Vote directed", "p2p-Gnutella31 directed"]


@functools.cache
def network(name):
    """With loops, lone vertices and weights, which are eighths so that their sums are exact."""
    shape, *directed = name.split()
    random = np.random.default_rng(len(name))
    if shape == "sparse":
        size, ends = 150, random.integers(0, 140, (160, 2))
    elif shape == "clustered":
        sources = random.integers(0, 120, 900)
        near = sources // 15 * 15 + random.integers(0, 15, 900)
        targets = np.where(random.random(900) < 0.8, near, random.integers(0, 120, 900))
        size, ends = 122, np.column_stack([sources, targets])
    elif shape == "hubs":
        size, ends = 200, (200 * random.random((1200, 2)) ** 3).astype(int)
    else:
        if not DATA.is_dir():
            pytest.skip("no reference data; set YOKE_TEST_DATA")
        ids, ends = np.unique(np.loadtxt(DATA / f"real/{shape}.txt", int), return_inverse=True)
        size, ends = len(ids), ends.reshape(-1, 2)
    plain = nx.empty_graph(size, nx.DiGraph if directed else nx.Graph)
    weights = random.integers(1, 40, len(ends)) / 8
    plain.add_weighted_edges_from(zip(*ends.T.tolist(), weights.tolist(), strict=True))
    return plain


def both(name, device):
    return network(name), yoke.Graph.from_networkx(network(name), device=device)


@functools.cache
def simple(name):
    """Without directions, loops or weights."""
    plain = nx.empty_graph(len(network(name)))
    plain.add_edges_from((u, v) for u, v in network(name).edges if u != v)
    return plain


def with_long_lists(device, threads=None):
    """Lists of every length that a GPU treats in its own way, with real numbers for weights."""
    random = np.random.default_rng(7)
    lengths = [20_000, 7000, 3000, 700, 300, 150, 60, 20]
    hubs = np.repeat(np.arange(len(lengths)), lengths)
    sources = np.concatenate([hubs, random.integers(0, 30_000, 30_000)])
    targets = random.integers(0, 30_000, len(sources))
    return yoke.Graph.from_edges(
        sources,
        targets,
        random.random(len(sources)),
        directed=False,
        device=device,
        threads=threads,
    )

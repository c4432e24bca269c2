"""yoke mcl, against mcl itself."""

import shutil
import subprocess

import numpy as np
import pytest


@pytest.fixture
def hits():
    """Pairs of proteins with their E-values. Most are within families, and some repeat."""
    rng = np.random.default_rng(1)
    family = rng.integers(0, 12, 300)
    chance = np.where(family[:, None] == family, 0.12, 0.002)
    pairs = np.argwhere(rng.random(chance.shape) < chance)
    e_values = [f"{10 ** -rng.uniform(-1, 230):.2e}" for _ in pairs]
    e_values[::17] = ["0.0"] * len(e_values[::17])
    return [(f"sp|P{i}|X", f"sp|P{j}|X", e) for (i, j), e in zip(pairs, e_values, strict=True)]


def score(e_value):
    return max(0.0, -np.log10(max(float(e_value), 1e-200)))


def write_triples(yoke, hits, name="hits.abc", weight=score):
    yoke.write(name, "".join(f"{i}\t{j}\t{weight(e)}\n" for i, j, e in hits))


def clusters(yoke, words):
    report = yoke.json(f"mcl {words} -o clusters.tsv")
    header, *rows = (yoke.folder / "clusters.tsv").read_text().splitlines()
    assert header == "vertex\tcluster"
    found = [set() for _ in range(report["clusters"])]
    for vertex, cluster in map(str.split, rows):
        found[int(cluster)].add(vertex)
    assert (report["vertices"], report["converged"]) == (len(rows), True)
    return set(map(frozenset, found))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("", ""),
        ("--inflation 1.4", "-I 1.4"),
        ("-I 1.6 --cutoff 0.01 --select 10 --recover 15", "-I 1.6 -p 0.01 -S 10 -R 15"),
    ],
)
def test_clusters_are_those_of_mcl(yoke, hits, ours, theirs):
    if not shutil.which("mcl"):
        pytest.skip("needs mcl")
    write_triples(yoke, hits)
    line = ["mcl", "hits.abc", "--abc", "-o", "-", *theirs.split()]
    done = subprocess.run(line, cwd=yoke.folder, capture_output=True, text=True, check=True)
    expected = {frozenset(cluster.split("\t")) for cluster in done.stdout.splitlines()}
    assert clusters(yoke, f"hits.abc {ours}") == expected


BLAST_7 = (
    "# BLASTP 2.12.0+\n# Query: sp|P0|X A protein\n# Database: all\n# Fields: query acc.ver, "
    "subject acc.ver, % identity, alignment length, mismatches, gap opens, q. start, q. end, "
    "s. start, s. end, evalue, bit score\n# 2 hits found\n"
)
NAMES = "qseqid sseqid pident length mismatch gapopen qstart qend sstart send evalue bitscore\n"


@pytest.mark.parametrize(("top", "between"), [("", ""), (BLAST_7, BLAST_7), (NAMES, "")])
def test_blast_tables_are_read_by_their_e_values_or_bit_scores(yoke, hits, top, between):
    def bits(e_value):
        return round(20 + score(e_value) ** 0.5, 1)

    rows = [f"{i}\t{j}\t45.2\t310\t160\t4\t1\t305\t3\t309\t{e}\t{bits(e)}\n" for i, j, e in hits]
    top = top.replace(" ", "\t") if top == NAMES else top
    yoke.write("hits.txt", top + "".join(rows[:2]) + between + "".join(rows[2:]))
    write_triples(yoke, hits)
    write_triples(yoke, hits, "bits.abc", bits)
    assert clusters(yoke, "hits.txt") == clusters(yoke, "hits.abc")
    assert clusters(yoke, "hits.txt --weights bitscore") == clusters(yoke, "bits.abc")


def test_triples_of_e_values_are_refused_until_they_are_declared(yoke, hits):
    write_triples(yoke, hits)
    write_triples(yoke, hits, "e.abc", str)
    assert "--weights evalue" in yoke.refusal("mcl e.abc")
    assert "12 columns" in yoke.refusal("mcl e.abc --weights bitscore")
    assert clusters(yoke, "e.abc --weights evalue") == clusters(yoke, "hits.abc")
    assert clusters(yoke, "e.abc --weights similarity") != clusters(yoke, "hits.abc")


def test_a_negative_similarity_is_refused_with_its_line(yoke):
    yoke.write("bad.abc", "a b 1\nb c -2\n")
    assert "bad.abc:2" in yoke.refusal("mcl bad.abc")


def test_parts_find_the_clusters_of_one_device(either, hits):
    write_triples(either, hits)
    divided = "--parts 3" if either.device == "cpu" else "--device cuda:0,0"
    assert clusters(either, f"hits.abc {divided}") == clusters(either, "hits.abc")


def test_ranks_find_the_clusters_of_one_device(yoke, hits):
    write_triples(yoke, hits, "e.abc", str)
    words = "e.abc --weights evalue"
    assert clusters(yoke.on_ranks(3), words) == clusters(yoke, words)

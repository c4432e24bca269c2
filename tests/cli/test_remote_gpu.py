"""Ordinary CUDA programs on a real GPU: natively, through a server, and migrated in mid-run.

Starting CUDA is slow, so each group of tests starts all its programs side by side.
"""

import difflib
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from remote_support import ESCAPES, FAKE_JOB
from support import BINARY, ROOT

sys.path.append(str(ROOT / "bench"))

from remote_jobs import COMPUTATIONS, Repeater, Site

pytestmark = pytest.mark.cuda

PROGRAMS = BINARY.parent / "tests/cuda_programs"
WORKLOADS = ["sort", "blas", "list", "threads"]
WALKS = ["device memory copies", "launches streams callbacks printf", "errors blas reset fault"]
# The programs that cannot move, each with a word that the reason must have.
TIED = {"virtual": "virtual", "symbol-address": "address", "stored-address": "address"}


@pytest.fixture(scope="module")
def site(has_gpu, tmp_path_factory):
    if not has_gpu:
        pytest.skip("needs a GPU, and there is none")
    with Site(BINARY, tmp_path_factory.mktemp("gpu")) as site:
        yield site


@pytest.fixture(scope="module")
def servers(site):
    return [site.serve().address for _ in range(2)]


def side_by_side(work, items):
    """The future result for each item, which raises whatever its own work did."""
    with ThreadPoolExecutor(len(items)) as pool:
        return {item: pool.submit(work, item) for item in items}


def observations(walk):
    """Without cuBLAS's own complaints, which a server keeps to itself."""
    return [line for line in walk.stdout.splitlines() if line and "** On entry" not in line]


@pytest.fixture(scope="module")
def walks(site, servers):
    def walk(item):
        sections, way = item
        command = [PROGRAMS, "calls", *sections.split()]
        if way == "native":
            return site.start(command)
        return site.run(command, servers[0] if way == "remote" else "local")

    started = {(s, way): walk((s, way)) for s in WALKS for way in ["native", "remote", "local"]}
    statuses = side_by_side(lambda item: started[item].wait(), list(started))
    return {item: (started[item], statuses[item]) for item in started}


@pytest.mark.parametrize("sections", WALKS)
def test_the_walk_expects_only_what_cuda_does(walks, sections):
    native, status = walks[sections, "native"]
    assert [line for line in observations(native) if line.endswith("WRONG")] == []
    assert status.result() == 0, native.stderr


@pytest.mark.parametrize("way", ["remote", "local"])
@pytest.mark.parametrize("sections", WALKS)
def test_calls_answer_as_they_do_natively(walks, sections, way):
    job, status = walks[sections, way]
    ours, native = observations(job), observations(walks[sections, "native"][0])
    withheld = tuple(
        line[:-1] for line in ours if line.startswith("feature") and line.endswith(": 0")
    )
    ours, native = ([x for x in lines if not x.startswith(withheld)] for lines in (ours, native))
    if difference := "\n".join(difflib.unified_diff(native, ours, "native", way, n=0, lineterm="")):
        pytest.fail(f"{difference}\n{job.stderr}", pytrace=False)
    assert status.result() == 0, job.stderr


@pytest.fixture(scope="module")
def counted_runs(site, servers):
    def run(name):
        command = [PROGRAMS, name, 40]
        runs = [site.start(command), site.run(command, servers[0])]
        return [each.finish() for each in runs]

    return side_by_side(run, [*WORKLOADS, "devices"])


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_program_prints_the_same_through_a_server(counted_runs, name):
    native, remote = counted_runs[name].result()
    assert "after 40 rounds" in native
    assert remote == native


@pytest.fixture(scope="module")
def tours(site, servers):
    def tour(name):
        job = site.run([PROGRAMS, name], servers[0])
        job.line()
        moves = [site.migrate(job, to) for to in [servers[1], "local", servers[0]]]
        return moves, job.finish()

    return side_by_side(tour, WORKLOADS)


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_program_prints_the_same_when_it_is_migrated(counted_runs, tours, servers, name):
    moves, output = tours[name].result()
    assert [move["to"] for [move] in moves] == [servers[1], "local", servers[0]]
    assert output.splitlines() == counted_runs[name].result()[0].splitlines()[:-1]


@pytest.fixture(scope="module")
def computations(site, servers):
    def compute(computation):
        repeater = Repeater(site, computation)
        remote = repeater.finish(repeater.start(servers[0]))
        for seconds in [2, 5, 10]:
            job = repeater.start(servers[0], seconds)
            site.wait_for_memory(job)
            moved = site.try_migration(job, "local")
            migrated = repeater.finish(job)
            if moved or not migrated:
                break
        return {"remote": remote, "moved": moved, "migrated": migrated}

    return side_by_side(compute, COMPUTATIONS)


@pytest.mark.parametrize("computation", COMPUTATIONS, ids=lambda each: each.name)
def test_yoke_computes_the_same_through_a_server_and_migrated(computations, computation):
    assert computations[computation].result() == {"remote": True, "moved": True, "migrated": True}


@pytest.fixture(scope="module")
def refusals(site, servers):
    def refuse(name):
        job = site.run([PROGRAMS, name], servers[0])
        job.line()
        reason = site.refusal(job, "local")
        return reason, site.devices(job)[0]["place"], job.wait(), job.stderr

    return side_by_side(refuse, list(TIED))


@pytest.mark.parametrize("name", TIED)
def test_a_program_that_cannot_move_is_told_why_and_ends_right(refusals, servers, name):
    reason, place, status, stderr = refusals[name].result()
    assert TIED[name] in reason
    assert (place, status) == (servers[0], 0), stderr


@pytest.mark.parametrize("way", ["remote", "local"])
def test_an_address_that_has_escaped_is_found(site, servers, way):
    def refuse(mode):
        job = site.run([FAKE_JOB, *mode.split()], servers[0] if way == "remote" else "local")
        job.line()
        reason = site.refusal(job, servers[1])
        job.finish()
        return reason

    for mode, reason in side_by_side(refuse, list(ESCAPES)).items():
        assert ESCAPES[mode] in reason.result(), mode


def test_an_unsupported_call_fails_with_its_name(site, servers):
    job = site.run([PROGRAMS, "unsupported"], servers[0])
    managed, graph, afterwards = job.finish().splitlines()
    for name, line in [("cudaMallocManaged", managed), ("cudaGraphCreate", graph)]:
        assert line.endswith(": cudaErrorNotSupported then cudaErrorNotSupported")
        assert name in job.stderr
    assert afterwards.endswith("right")


def test_each_of_two_devices_can_be_anywhere_and_move_alone(site, servers, counted_runs):
    counted = site.run([PROGRAMS, "devices", 40], *servers)
    moving = site.run([PROGRAMS, "devices"], "local", servers[0])
    native = counted_runs["devices"].result()[0].splitlines()
    assert counted.finish().splitlines() == ["devices: 2", *native[1:]]

    assert moving.line() == "devices: 2"
    site.migrate(moving, servers[1], "--gpu", "0")
    site.migrate(moving, "local", "--gpu", "1")
    assert [device["place"] for device in site.devices(moving)] == [servers[1], "local"]
    assert moving.finish().splitlines()[1:] == native[1:-1]

"""The driver's interface, graphs, NVML and the libraries beyond cuBLAS, on the fake driver."""

import pytest
from remote_support import BLAS_JOB, CUDA_FAILURE, LIBRARY_JOB, FakeSite

pytestmark = pytest.mark.skipif(not LIBRARY_JOB.exists(), reason="built without cuDNN's headers")


@pytest.fixture
def site(tmp_path_factory):
    with FakeSite(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture(params=["local", "tcp"])
def place(request, site):
    return "local" if request.param == "local" else site.server().address


def start(site, mode, *places, **settings):
    return site.with_driver(settings).run([LIBRARY_JOB, mode], *places)


def test_each_function_of_the_table_gets_its_arguments_and_gives_its_results(site, place):
    direct = site.with_driver({}).start([LIBRARY_JOB, "functions"]).finish().splitlines()
    assert len({line.split()[1] for line in direct}) > 30
    job = start(site, "functions", place)
    assert job.finish().splitlines() == direct
    assert job.stderr == ""


def test_plans_modules_captures_and_graphs_survive_moves_in_every_direction(site):
    first, second = site.server().address, site.server().address
    job = start(site, "state", first)
    for line, target in enumerate([second, "local", first, second, first, "local", second]):
        assert job.line(line) == "ready"
        site.migrate(job, target)
        job.tell()
    job.finish()
    assert job.stderr == ""


def test_a_move_is_refused_if_the_libraries_there_would_act_otherwise(site):
    job = start(site, "state", site.server().address)
    job.line()
    newer = site.refusal(job, site.server(library_minor=6).address)
    assert "has used cuDNN 1.5.1, and that machine has 1.6.1" in newer
    assert "larger workspace" in site.refusal(job, site.server(workspace=65).address)
    job.tell()
    job.tell()
    job.finish()


def test_the_libraries_versions_on_the_two_machines_are_compared(site):
    job = start(site, "state", site.server(library_minor=4).address)
    job.finish(status=CUDA_FAILURE)
    assert "the program has cuDNN 1.5.1, and the GPU's machine has 1.4.1" in job.stderr
    job = start(site, "state", site.server(library_minor=6).address)
    job.finish()
    assert "results may differ" in job.stderr


def test_a_library_that_is_only_loaded_is_compared_at_the_start_and_for_a_move(site):
    job = start(site, "idle", site.server(library_minor=6).address)
    job.line()
    [newer] = job.stderr.splitlines()
    assert "cuDNN 1.5.1, and the GPU's machine has 1.6.1, so results may differ" in newer
    site.migrate(job, site.server(library_minor=4).address)
    assert "any use of cuDNN will fail: the program has cuDNN 1.5.1" in job.stderr
    job.tell()
    job.finish()


def test_cublas_is_compared_only_for_a_program_that_has_it(site):
    older, newer = (site.server(blas_minor=minor).address for minor in (4, 6))
    job = site.with_driver({"blas_minor": 5}).run([BLAS_JOB], older)
    assert job.line() == "2"
    site.migrate(job, newer)
    job.finish()
    for version, line in zip(["1.4.1", "1.6.1"], job.stderr.splitlines(), strict=True):
        assert f"the program has cuBLAS 1.5.1, and the GPU's machine has {version}" in line
    other = start(site, "idle", older, blas_minor=5)
    other.finish()
    assert other.stderr == ""


def test_a_descriptor_that_is_set_again_has_its_latest_value(site):
    start(site, "descriptors", "local").finish()


def test_a_server_refuses_wrong_lengths_handles_and_addresses(site):
    assert site.with_driver({}).start([LIBRARY_JOB.with_name("wrong_requests")]).finish() == "ok\n"


def test_what_cannot_be_captured_fails_and_spoils_the_capture(site, place):
    job = start(site, "wrong-captures", place)
    job.finish()
    assert "in a stream capture is not supported" in job.stderr


def test_the_drivers_interface_works_until_a_call_that_yoke_lacks(site, place):
    job = start(site, "driver", place, place)
    assert job.finish(status=1) == "ok\n"
    assert "library_job went to the CUDA driver for cuMemAllocManaged" in job.stderr


def test_cusparse_has_handles_and_names_its_routines(site):
    job = start(site, "sparse", "local")
    job.finish()
    assert "cusparseSpMV is not supported" in job.stderr


def test_nvml_describes_the_borrowed_gpu(site):
    for place in [site.server(gpu_mib=48).address, "local"]:
        job = start(
            site, "gauges", site.server().address, place, gpu_mib=48 if place == "local" else 9
        )
        assert job.finish() == "Fake GPU with 48 MiB\n"

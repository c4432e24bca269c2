"""`yoke remote` from end to end, with real processes and sockets, on GPUs made of host memory."""

import json
import os
import random
import signal
import socket
import struct
import time

import pytest
from remote_support import (
    BLAS_JOB,
    CUDA_FAILURE,
    ESCAPES,
    FAKE_JOB,
    MIB,
    FakeSite,
    check,
    finish,
    is_alive,
)

pytestmark = pytest.mark.skipif(not FAKE_JOB.exists(), reason="remote GPUs are not built")


@pytest.fixture
def site(tmp_path_factory):
    with FakeSite(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture(params=["local", "tcp", "shared-memory"])
def place(request, site):
    if request.param == "shared-memory":
        site.allow_shared_memory()
    return "local" if request.param == "local" else site.server()


@pytest.fixture(scope="module", autouse=True)
def silenced(tmp_path_factory):
    """A job whose worker is stopped. It takes seconds to give up, so it waits beside the rest."""
    with FakeSite(tmp_path_factory.mktemp("silenced")) as site:
        server = site.server()
        job = site.ready_job("churn", server)
        os.kill(site.worker(server, job), signal.SIGSTOP)
        yield job


@pytest.mark.parametrize("mode", ["copies", "launches", "streams", "errors", "reset"])
def test_a_program_finds_cuda_as_it_expects(site, place, mode):
    job = site.job(mode, place)
    assert job.finish() == "ok\n"
    assert job.stderr == ""


def test_what_kernels_print_comes_in_order_with_the_programs_own_output(site, place):
    lines = [f"greeting {number} from the GPU\nand from the host\n" for number in (1, 2)]
    assert site.job("greetings", place).finish() == "".join(lines) + "ok\n"


def test_an_unsupported_call_fails_with_its_name(site, place):
    job = site.job("unsupported", place)
    finish(job)
    assert "cudaGraphCreate is not supported" in job.stderr


def test_the_exit_status_is_the_programs(site, place):
    assert site.job("leave 42", place).finish(status=42) == ""


def test_a_job_that_names_no_server_has_all_local_gpus(site):
    job = site.ready_job("pair", gpus=2)
    assert site.places(job) == ["local", "local/1"]
    finish(job)


def test_devices_in_different_places_share_data_and_events_and_move_apart(site):
    first, second = site.server(), site.server(gpus=2)
    job = site.ready_job("pair", "local", first)
    [move] = site.migrate(job, f"{second.address}/1", "--gpu", "0")
    assert (move["device"], move["from"]) == (0, "local")
    assert site.places(job) == [f"{second.address}/1", first.address]
    assert [loan["gpu"] for loan in site.loans(second)] == [1]
    finish(job)


def test_both_devices_of_a_job_move_to_one_gpu(site):
    server = site.server()
    job = site.ready_job("pair", server, server, driver=True)
    assert [move["device"] for move in site.migrate(job, "local")] == [0, 1]
    finish(job)


def test_copies_and_migrations_work_through_tls(site):
    first, second = site.server("--tls"), site.server("--tls")
    assert json.loads(first.process.line())["tls"]
    finish(site.job("copies", first))
    job = site.ready_job("churn 8", first)
    site.migrate(job, second.address)
    finish(job)


def test_status_shows_a_jobs_place_memory_and_traffic(site):
    server = site.server()
    job = site.ready_job("churn 8", server)
    check(job)
    [device] = site.devices(job)
    assert (device["place"], device["model"]) == (server.address, "Fake GPU")
    assert 8 * MIB <= device["memory_bytes"] < 100 * MIB
    assert device["bytes_sent"] > 0
    assert device["bytes_received"] >= 8 * MIB
    site.wait_until(lambda: site.loans(server)[0]["memory_bytes"] >= 8 * MIB, "the loan's memory")
    table = site.remote("status").finish()
    assert job.name in table
    assert server.address in table
    finish(job)
    assert site.devices(job) == []


def test_a_job_stays_right_through_moves_in_every_direction_at_seeded_moments(site):
    first, second = site.server(), site.server()
    job = site.ready_job("churn 6", first, driver=True)
    tour = [second.address, "local", first.address, "local", second.address, first.address] * 2
    moments = random.Random(7)
    for source, target in zip([first.address, *tour], tour, strict=False):
        time.sleep(moments.uniform(0, 0.03))
        [move] = site.migrate(job, target)
        assert (move["from"], move["to"]) == (source, target)
        assert move["bytes"] >= 6 * MIB
        check(job)
    assert site.devices(job)[0]["migrations"] == len(tour)
    site.wait_until_idle(second)
    finish(job)


@pytest.mark.parametrize("mode", ["copies", "streams"])
def test_moves_in_the_midst_of_copies_threads_and_callbacks_change_nothing(site, mode):
    first, second = site.server(), site.server()
    job = site.ready_job(f"endless-{mode}", first, driver=True)
    moments = random.Random(11)
    for target in [second.address, "local", first.address] * 2:
        time.sleep(moments.uniform(0, 0.05))
        site.migrate(job, target)
    finish(job)


def test_memory_that_is_not_changing_is_copied_before_the_pause(site):
    first, second = site.server(), site.server()
    job = site.ready_job("pair", first, second)
    [move] = site.migrate(job, second.address)
    assert move["bytes"] >= 800_000
    assert move["paused_bytes"] == 0
    finish(job)


def test_a_job_that_has_come_home_needs_no_server(site):
    server = site.server()
    job = site.ready_job("churn", server, driver=True)
    site.migrate(job, "local")
    site.wait_until_idle(server)
    server.process.kill()
    [before] = site.devices(job)
    check(job)
    [after] = site.devices(job)
    assert after["bytes_sent"] == before["bytes_sent"]
    finish(job)


def test_a_move_that_fails_leaves_the_job_where_it_was_and_right(site, place, tmp_path):
    job = site.ready_job("churn 24", place)
    home = site.places(job)
    with FakeSite(tmp_path) as strangers:
        for target, cause in [
            (site.server(gpu_fatal_mib=8).address, ""),
            (site.server(gpu_mib=16).address, "memory"),
            (site.server("--job-memory", "16M").address, "limit"),
            (site.server().address + "/5", "device"),
            (strangers.server().address, "token"),
        ]:
            assert cause in site.refusal(job, target)
            assert site.places(job) == home
            check(job)
        target = strangers.server().address
        site.migrate(job, target, "--token-file", strangers.token)
        finish(job)


def test_a_job_cannot_come_home_to_a_machine_without_a_gpu(site):
    job = site.ready_job("churn", site.server(), driver=True, gpus=0)
    assert "no CUDA-capable device" in site.refusal(job, "local")
    finish(job)


@pytest.mark.parametrize("place", ["local", "tcp"], indirect=True)
def test_a_job_that_holds_a_variables_or_literals_address_is_refused_with_the_reason(site, place):
    target = site.server().address
    for mode, reason in ESCAPES.items():
        job = site.ready_job(mode, place)
        assert reason in site.refusal(job, target), mode
        finish(job)


def test_work_that_queues_behind_a_copy_reports_its_errors(site):
    finish(site.job("queued-errors 77", site.server(bad_grid=77)))


def test_an_error_that_is_pending_during_a_move_reaches_the_program(site):
    job = site.ready_job("unreported-error 77", site.server(bad_grid=77))
    site.migrate(job, site.server().address)
    finish(job)


def test_four_borrowed_devices_compute_at_the_same_time(site, tmp_path):
    finish(site.job("overlap", *[site.server(meeting=tmp_path)] * 4))


def test_a_pinned_pointer_inside_a_struct_is_refused_or_blamed(site):
    job = site.job("pinned-in-struct", site.server())
    finish(job)
    refusal, blame = job.stderr.splitlines()
    assert "access to host memory is not supported" in refusal
    assert "store_through_large" in blame


def test_cuda_visible_devices_chooses_among_the_jobs_devices(site):
    server = site.server(gpus=3)
    places = [server.address, f"{server.address}/1", f"{server.address}/2"]
    for value, seen in [("2,0", [2, 0]), ("1,7,0", [1]), ("", []), ("3", []), ("0,0", [])]:
        site.env["CUDA_VISIBLE_DEVICES"] = value
        job = site.job("count-devices", *places)
        if seen:
            assert job.line() == "ready"
            assert site.places(job) == [places[index] for index in seen]
        job.finish(status=0 if seen else CUDA_FAILURE)
        assert ("cudaErrorNoDevice" in job.stderr) == (not seen)
        assert ("hides all" in job.stderr) == (value in ("3", "0,0"))


def test_cuda_visible_devices_from_outside_describes_the_machine_of_a_local_place(site):
    server = site.server()
    site.env["CUDA_VISIBLE_DEVICES"] = "0"
    job = site.ready_job("pair", "local", server)
    assert site.places(job) == ["local", server.address]
    finish(job)
    inner = ["env", "CUDA_VISIBLE_DEVICES=1", FAKE_JOB, "count-devices"]
    job = site.run(inner, "local", server.address)
    assert job.line() == "ready"
    assert site.places(job) == [server.address]
    site.env["CUDA_VISIBLE_DEVICES"] = ""
    job = site.job("pair", "local", server)
    job.finish(status=CUDA_FAILURE)
    assert "cudaErrorNoDevice" in job.stderr


def test_a_machine_that_lacks_a_gpu_is_named(site):
    server = site.server(gpus=0)
    site.wait_until(lambda: "no GPU to lend" in server.process.stderr, "the warning")
    assert "no GPU to lend" not in site.server().process.stderr
    job = site.job("launches", server)
    job.finish(status=CUDA_FAILURE)
    assert f"the server's machine, {socket.gethostname()}, cannot open its GPU 0" in job.stderr
    job = site.job("launches", gpus=0)
    job.finish(status=CUDA_FAILURE)
    assert f"its own machine, {socket.gethostname()}, has no GPU" in job.stderr
    job = site.ready_job("churn", site.server(), driver=True, gpus=0)
    assert "the job's own machine" in site.refusal(job, "local")


def test_draining_moves_the_jobs_that_can_move_and_names_the_rest(site):
    source, target = site.server(), site.server()
    movable = [site.ready_job("churn", source) for _ in range(2)]
    stuck = site.ready_job("address-on-host", source)
    drain = site.ask("drain", source.address, "--to", target.address)
    assert drain.wait() != 0
    failures = {job["name"]: job["trouble"] for job in json.loads(drain.stdout)["jobs"]}
    assert "the_list" in failures.pop(stuck.name)
    assert failures == {job.name: None for job in movable}
    assert [loan["job"] for loan in site.loans(source)] == [stuck.name]
    finish(stuck)

    site.ask("drain", target.address, "--to", source.address).finish()
    assert site.loans(target) == []
    for job in movable:
        assert site.places(job) == [source.address]
        finish(job)


def test_a_job_gets_no_more_memory_than_the_server_allows(site):
    assert site.job("hoard 10", site.server("--job-memory", "64M")).finish() == "6\n6\nok\n"


def test_a_server_that_is_full_turns_a_job_away_with_the_reason(site):
    server = site.server("--max-jobs", "1")
    first = site.ready_job("churn", server)
    second = site.job("launches", server)
    second.finish(status=CUDA_FAILURE)
    assert server.address in second.stderr
    assert "job" in second.stderr
    finish(first)


def test_a_wrong_token_or_garbage_is_refused_and_harms_no_job(site, tmp_path):
    server = site.server()
    job = site.ready_job("churn", server)
    with FakeSite(tmp_path) as strangers:
        strangers.server()
        stranger = strangers.job("launches", server)
        assert stranger.wait() != 0
        assert "token" in stranger.stderr

    host, port = server.address.split(":")
    for greeting, reason in [
        (b"YOKE-GPU" + struct.pack("<I", 99), b"protocol version"),
        (b"GET / HTTP/1", b"remote GPUs"),
    ]:
        with socket.create_connection((host, int(port)), site.patience) as connection:
            connection.sendall(greeting)
            assert reason in connection.makefile("rb").read()
    finish(job)


def test_a_faulting_kernel_harms_no_other_job(site):
    server = site.server()
    job = site.ready_job("churn", server)
    finish(site.job("errors", server))
    finish(job)


@pytest.mark.parametrize("place", ["tcp", "shared-memory"], indirect=True)
def test_a_killed_worker_gives_its_job_an_error_and_harms_no_other(site, place):
    server = place
    victim, other = site.ready_job("churn", server), site.ready_job("churn", server)
    os.kill(site.worker(server, victim), signal.SIGKILL)
    victim.finish(status=CUDA_FAILURE)
    assert server.address in victim.stderr
    finish(other)


def test_a_killed_server_gives_its_job_an_error_and_leaves_no_worker(site):
    server = site.server()
    job = site.ready_job("churn", server)
    worker = site.worker(server, job)
    os.kill(server.process.pid, signal.SIGKILL)
    site.wait_until(lambda: not is_alive(worker), "the worker to end")
    job.finish(status=CUDA_FAILURE)
    assert server.address in job.stderr


@pytest.mark.parametrize("place", ["tcp", "shared-memory"], indirect=True)
def test_a_killed_jobs_memory_is_freed(site, place):
    server = place
    job = site.ready_job("churn", server)
    worker = site.worker(server, job)
    job.kill()
    site.wait_until(lambda: not is_alive(worker), "the worker to end")
    site.wait_until_idle(server)


def test_a_silent_server_gives_its_job_an_error_and_not_a_hang(silenced):
    silenced.finish(status=CUDA_FAILURE)
    assert "127.0.0.1" in silenced.stderr


def test_cublas_handles_are_created_again_after_each_move(site):
    servers = [site.server(), site.server()]
    job = site.run([BLAS_JOB], servers[0].address)
    assert job.line() == "2"
    for move in (1, 2, 3):
        site.migrate(job, servers[move % 2].address)
        job.tell()
        assert job.line(move) == str(2 + 2 * move)
    job.finish()

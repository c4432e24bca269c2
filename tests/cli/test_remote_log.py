"""A server and a broker whose standard error is a full pipe that nobody reads."""

import fcntl
import json
import os
import socket
import subprocess
from contextlib import ExitStack, suppress

import pytest
from remote_support import wait_until
from support import BINARY

pytestmark = pytest.mark.skipif(
    not (BINARY.parent / "remote/libcudart.so.13").exists(), reason="built without YOKE_REMOTE"
)


@pytest.fixture
def start(yoke, monkeypatch):
    monkeypatch.setenv("YOKE_REMOTE_RUNTIME_DIR", str(yoke.folder / "jobs"))
    with ExitStack() as stack:
        ends = os.pipe()
        for end in ends:
            stack.callback(os.close, end)
        os.write(ends[1], bytes(fcntl.fcntl(ends[1], fcntl.F_GETPIPE_SZ)))

        def start_command(words):
            process = subprocess.Popen(
                yoke.command_line(words), cwd=yoke.folder, stdout=subprocess.PIPE, stderr=ends[1]
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start_command


def test_the_server_keeps_serving_and_ends_when_told(yoke, start):
    server = start("remote serve --listen 127.0.0.1:0 --token-file token --json")
    place = json.loads(server.stdout.readline())
    for _ in range(20):
        with socket.create_connection(("127.0.0.1", place["port"]), timeout=30) as link:
            link.sendall(b"this is not the protocol" * 10)
            with suppress(ConnectionResetError):
                while link.recv(4096):  # This times out unless the server hangs up.
                    pass
    assert yoke.json(f"remote status --server {place['address']} --token-file token")["loans"] == []
    server.terminate()
    assert server.wait(30) == 0


def test_the_broker_keeps_taking_rounds_and_ends_when_told(yoke, start, monkeypatch):
    rounds = yoke.folder / "rounds"
    rounds.touch()
    yoke.write("sinfo", "#!/bin/sh\necho slurm 24.11.5\n")
    yoke.write("squeue", f"#!/bin/sh\necho >> '{rounds}'\necho no controller >&2\nexit 1\n")
    for name in ("sinfo", "squeue"):
        (yoke.folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(yoke.folder))
    broker = start("remote broker --interval 0.1 --lock-file lock")
    wait_until(lambda: rounds.stat().st_size > 3, "several rounds", 30)
    broker.terminate()
    assert broker.wait(30) == 1  # It could not ask Slurm whether any job needs to be restored.

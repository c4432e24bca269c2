"""Servers and jobs whose GPUs are those of the fake driver in tests/remote/driver."""

import copy
import json
import os
import sys
from pathlib import Path

from support import BINARY, ROOT

sys.path.append(str(ROOT / "bench"))

from remote_jobs import Server, Site, wait_until

FAKE_JOB = BINARY.parent / "tests/fake_job"
DRIVER = BINARY.parent / "tests/driver"
BLAS_JOB = BINARY.parent / "tests/remote/blas_job"
MOCK_BLAS = BINARY.parent / "tests/remote/mock_cublas"
LIBRARY_JOB = BINARY.parent / "tests/remote/library_job"
MOCK_LIBRARIES = BINARY.parent / "tests/remote/mock_libraries"
MIB = 1 << 20
CUDA_FAILURE = 3  # fake_job's exit status when a call gives an error that it did not expect.
# fake_job's modes that cannot move, each with some words of the reason.
ESCAPES = {
    "address-on-host": "the_list was taken",
    "address-on-device": "the_list is stored",
    "address-unaligned": "the_list is stored",
    "address-copied 1": "the_list was copied",
    "address-copied 100000": "the_list was copied",
    "address-of-literal": "string literal",
}


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def check(job):
    """Has a job in the mode `churn` compare all its device memory with the host's."""
    answers = job.stdout.count("\n")
    job.tell()
    assert job.line(answers) == "right"


def finish(job):
    assert job.finish().endswith("ok\n")


class FakeSite(Site):
    """Only servers, and jobs that ask for it, have a driver."""

    def __init__(self, folder):
        super().__init__(BINARY, folder, {"YOKE_REMOTE_SHARED_MEMORY": "0"}, patience=60)

    def allow_shared_memory(self):
        """For later jobs. Otherwise all goes over sockets, as it does between machines."""
        del self.env["YOKE_REMOTE_SHARED_MEMORY"]

    def with_driver(self, settings):
        """The same site, whose next processes have the driver with these FAKE_… settings."""
        site = copy.copy(self)
        path = [str(folder) for folder in (DRIVER, MOCK_BLAS, MOCK_LIBRARIES)]
        path += filter(None, [os.environ.get("LD_LIBRARY_PATH")])
        site.env = self.env | {"LD_LIBRARY_PATH": ":".join(path)}
        site.env |= {f"FAKE_{name.upper()}": str(value) for name, value in settings.items()}
        return site

    def server(self, *flags, **settings):
        return self.with_driver(settings).serve(*flags)

    def job(self, mode, *places, driver=False, **settings):
        """A place is "local" or a server."""
        places = [each.address if isinstance(each, Server) else each for each in places]
        needs_driver = driver or not places or any(each.startswith("local") for each in places)
        site = self.with_driver(settings) if needs_driver else self
        return site.run([FAKE_JOB, *mode.split()], *places)

    def ready_job(self, mode, *places, **options):
        job = self.job(mode, *places, **options)
        assert job.line() == "ready"
        return job

    def places(self, job):
        return [device["place"] for device in self.devices(job)]

    def ask(self, *words):
        """Starts a command that needs the servers' token."""
        return self.remote(*words, "--token-file", self.token, "--json")

    def loans(self, server):
        return json.loads(self.ask("status", "--server", server.address).finish())["loans"]

    def worker(self, server, job):
        """The id of the server's process for the job."""
        [pid] = [loan["pid"] for loan in self.loans(server) if loan["job"] == job.name]
        return pid

    def wait_until(self, condition, what):
        wait_until(condition, what, self.patience)

    def wait_until_idle(self, server):
        self.wait_until(lambda: not self.loans(server), "the server to have no jobs")

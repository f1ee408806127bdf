import contextlib
import json
import os
import subprocess
import sys
import time

import pytest
from distributed import Client


class LoopbackCluster:
    """A real scheduler and real worker processes, which listen on loopback alone."""

    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers = folder, stack, []
        file = folder / "scheduler.json"
        options = ["--port", "0", "--scheduler-file", file, "--dashboard-address", "127.0.0.1:0"]
        self.scheduler = self._start("scheduler", *options)
        for _ in range(600):
            with contextlib.suppress(OSError, ValueError):
                self.address = json.loads(file.read_text())["address"]
                break
            time.sleep(0.1)
        self.client = stack.enter_context(Client(self.address, set_as_default=False))

    def add_workers(self, count=1, **environment):
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self.folder]
        options += ["--dashboard-address", "127.0.0.1:0"]
        self.workers += [
            self._start("worker", self.address, *options, **environment) for _ in range(count)
        ]
        self.client.wait_for_workers(sum(each.poll() is None for each in self.workers), timeout=60)

    def _start(self, *arguments, **environment):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        process = subprocess.Popen(
            command, env=os.environ | environment, cwd=self.folder, stderr=subprocess.DEVNULL
        )
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        started = LoopbackCluster(tmp_path_factory.mktemp("cluster"), stack)
        started.add_workers(2)
        yield started


@pytest.fixture
def empty_cluster(tmp_path):
    with contextlib.ExitStack() as stack:
        yield LoopbackCluster(tmp_path, stack)

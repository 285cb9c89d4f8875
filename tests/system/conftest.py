import json
import subprocess
import sys
import time

import pytest


@pytest.fixture
def start(monkeypatch):
    """Starts a command as a process of its own, which is killed when the test ends."""
    monkeypatch.setenv("SCENETRACE_STARTER", "false")
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "scenetrace", *map(str, arguments)]
        processes.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def serve(start):
    def serve(*options):
        process = start("serve", "--port", "0", "--json", *options)
        line = process.stdout.readline()
        assert line, process.stderr.read()
        return process, json.loads(line)["url"]

    return serve


@pytest.fixture
def until():
    def until(condition):
        while not condition():
            time.sleep(0.02)

    return until

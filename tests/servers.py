"""The server and a Ray cluster as processes of their own, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil


@contextmanager
def serving(*arguments):
    """Yield the process and its URL."""
    command = [sys.executable, "-m", "fstgec", "serve", "--port", "0", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("listening on http://127.0.0.1:"), line
            yield process, line.split()[-1]
        finally:
            process.terminate()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        return listening.getsockname()[1]


def kill_tree(pid):
    with suppress(psutil.Error):
        for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
            with suppress(psutil.Error):
                process.send_signal(signal.SIGKILL)


@contextmanager
def ray_cluster():
    """Yield the address of two nodes of one CPU each, a client's environment, and the nodes."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        # Without this file Ray asks three clouds' metadata services, even with statistics off.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        env = os.environ | {
            "HOME": str(home),
            "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
            "RAY_TMPDIR": str(home),
            "PYTHONUNBUFFERED": "1",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this means loopback only.
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.urandom(32).hex(),
        }
        port, nodes = _free_port(), []
        start = [str(Path(sys.executable).with_name("ray")), "start", "--block", "--num-cpus=1"]
        start += ["--num-gpus=0", "--node-ip-address=127.0.0.1", "--disable-usage-stats"]
        start += ["--object-store-memory=200000000", "--min-worker-port=0", "--max-worker-port=0"]
        for own in (
            ["--head", f"--port={port}", "--include-dashboard=false"],
            [f"--address=127.0.0.1:{port}"],
        ):
            log = home / f"node-{len(nodes)}.log"
            with log.open("w") as file:
                nodes.append(subprocess.Popen(start + own, env=env, stdout=file, stderr=file))
            stack.callback(nodes[-1].wait)
            stack.callback(kill_tree, nodes[-1].pid)
            deadline = time.monotonic() + 120
            while "Ray runtime started" not in log.read_text():
                assert nodes[-1].poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
        yield f"127.0.0.1:{port}", env, nodes

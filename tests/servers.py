"""The server and a Ray cluster as processes of their own, on loopback."""

import os
import signal
import subprocess
import sys
import tempfile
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


def kill_tree(pid):
    with suppress(psutil.Error):
        for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
            with suppress(psutil.Error):
                process.send_signal(signal.SIGKILL)


@contextmanager
def ray_cluster():
    """Yield two nodes' address, a client's environment, their parent, and the second's raylet."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        # Without this file Ray asks three clouds' metadata services, even with statistics off.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        env = os.environ | {
            "HOME": str(home),
            "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
            "RAY_TMPDIR": str(home),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this means loopback only.
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.urandom(32).hex(),
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        keeper = stack.enter_context(subprocess.Popen([sys.executable, __file__], env=env, **pipes))
        stack.callback(kill_tree, keeper.pid)
        address, second = keeper.stdout.readline().decode().split()
        yield address, env, psutil.Process(keeper.pid), psutil.Process(int(second))


if __name__ == "__main__":
    from ray.cluster_utils import Cluster

    size = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 200_000_000}
    cluster = Cluster(True, head_node_args=size | {"include_dashboard": False})
    (raylet,) = cluster.add_node(**size).all_processes["raylet"]
    print(cluster.address, raylet.process.pid, flush=True)
    sys.stdin.read()
    cluster.shutdown()

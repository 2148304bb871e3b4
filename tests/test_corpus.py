"""Shards: in one process, into a folder, and on a Ray cluster."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from helpers import ROOT, run
from servers import ray_cluster

NGRAM = "correct", "--preset", "ngram"


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_records_are_documents_and_keep_their_other_fields(tmp_path):
    lines = ['{"id": 1, "text": "I ate a apple.", "tag": "é"}', "", '{"text":"Fine.",  "n": 1.50}']
    (tmp_path / "a.jsonl").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    done = run(*NGRAM, tmp_path / "a.jsonl")
    assert done.stdout.decode() == "\r\n".join(lines).replace("a apple", "an apple") + "\n"
    record = run(*NGRAM, "--output-format", "json", tmp_path / "a.jsonl").stdout.splitlines()[0]
    assert [edit["kind"] for edit in json.loads(record)["edits"]] == ["article"]


def test_a_bad_shard_is_named_and_stops_no_other(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Fine."}\n{"body": 3}\n')
    (tmp_path / "b.txt").write_text("I ate a apple.")
    done = run(*NGRAM, tmp_path, "--output-dir", tmp_path / "out")
    assert (done.returncode, b"a.jsonl: line 2" in done.stderr) == (2, True)
    assert outputs(tmp_path / "out") == {"b.txt": b"I ate an apple."}


def test_a_folder_resumes_and_follows_changes_of_input_and_settings(tmp_path):
    shard, command = (
        tmp_path / "a.txt",
        (*NGRAM, tmp_path / "a.txt", "--output-dir", tmp_path / "o"),
    )
    shard.write_text("I ate a apple.")
    assert run(*command).stderr == b""
    assert b"1 of 1 shards are finished" in run(*command).stderr
    shard.write_text("I ate a orange.")
    run(*command)
    assert outputs(tmp_path / "o") == {"a.txt": b"I ate an orange."}
    run(*command, "--disable", "article,determiner")
    assert outputs(tmp_path / "o") == {"a.txt": b"I ate a orange."}


def test_files_that_are_no_outputs_are_never_replaced(tmp_path):
    (tmp_path / "a.txt").write_text("I ate a apple.")
    done = run(*NGRAM, tmp_path / "a.txt", "--output-dir", tmp_path)
    assert (done.returncode, (tmp_path / "a.txt").read_text()) == (2, "I ate a apple.")


@pytest.mark.parametrize("address", ["local", "127.0.0.1:x"])
def test_ray_takes_only_a_running_cluster(address):
    done = run(*NGRAM, "--ray", address, ROOT / "examples/essay.txt")
    assert (done.returncode, b"no Ray cluster" in done.stderr) == (2, True)


def test_a_cluster_equals_one_process_though_a_worker_and_then_the_command_are_killed(tmp_path):
    essay, shards, out = (
        (ROOT / "examples/essay.txt").read_text(),
        tmp_path / "in",
        tmp_path / "out",
    )
    shards.mkdir()
    for n in range(7):
        (shards / f"{n}.txt").write_text(f"Part {n}\n\n" + essay * 10)
        records = (json.dumps({"id": at, "text": essay}) + "\n" for at in range(5 + n))
        (shards / f"{n}.jsonl").write_text("".join(records))
    run(*NGRAM, shards, "--output-dir", tmp_path / "alone")
    wanted = outputs(tmp_path / "alone")

    def await_outputs(count, process):
        deadline = time.monotonic() + 120
        while len([*out.glob("[0-9]*")]) < count:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)

    with ray_cluster() as (address, env, cluster, second):
        family = cluster.children(recursive=True)
        listening = (c for p in family for c in p.net_connections() if c.status == "LISTEN")
        assert {c.laddr.ip.removeprefix("::ffff:") for c in listening} <= {"127.0.0.1", "::1"}
        arguments = [*NGRAM, "--ray", address, str(shards), "--output-dir", str(out)]
        with subprocess.Popen([sys.executable, "-m", "fstgec", *arguments], env=env) as first:
            try:
                await_outputs(2, first)
                killed = []
                for process in second.children(recursive=True):
                    with suppress(psutil.Error):
                        if process.cmdline()[0].startswith("ray::"):
                            killed.append(process.kill())
                assert killed
                await_outputs(7, first)
            finally:
                first.kill()
        finished = {path: path.stat().st_mtime_ns for path in out.glob("[0-9]*")}
        again = run(*arguments, env=env)
        assert (again.returncode, b"finished already" in again.stderr) == (0, True)
        assert {name: data for name, data in outputs(out).items() if name[0] != "."} == wanted
        assert sum(path.stat().st_mtime_ns == when for path, when in finished.items()) >= 5
        printed = run(*NGRAM, "--ray", address, shards, env=env)
        assert printed.stdout == b"".join(wanted[name] for name in sorted(wanted))

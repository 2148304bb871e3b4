import json
import os

import pytest
from helpers import run

NGRAM = ("correct", "--preset", "ngram")


def test_bytes_outside_edits_survive_any_locale():
    text = "\ufeffWe recieved the café’s  bill.\r\nThanks.".encode()
    done = run(*NGRAM, stdin=text, env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert (done.returncode, done.stdout, done.stderr) == (0, text.replace(b"cie", b"cei"), b"")


def test_json_has_lines_and_columns(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"Hello.\r\nWe recieved it.\r\n")
    record = json.loads(run(*NGRAM, "--output-format", "json", path).stdout)
    (edit,) = record["edits"]
    assert (record["path"], record["text"]) == (str(path), "Hello.\r\nWe received it.\r\n")
    assert (edit["line"], edit["column"], edit["start"], edit["kind"]) == (2, 4, 11, "spelling")


def test_nbest_is_a_moses_list_numbered_by_line():
    done = run(*NGRAM, "--tokenized", "--nbest", 2, stdin=b"We recieved it .\n\nA | b\n")
    rows = [line.split(" ||| ") for line in done.stdout.decode().splitlines()]
    assert [row[0] for row in rows][:4] == ["0", "0", "1", "2"]
    assert (rows[0][1], rows[3][1]) == ("We received it .", "A &#124; b")
    assert float(rows[0][3]) > float(rows[1][3])


def test_a_bad_file_is_named_and_the_others_are_done(tmp_path):
    (tmp_path / "latin.txt").write_bytes(b"ok\ncaf\xe9")
    (tmp_path / "good.txt").write_text("We recieved it.")
    done = run(*NGRAM, *(tmp_path / name for name in ("latin.txt", "absent.txt", "good.txt")))
    assert (done.returncode, done.stdout) == (2, b"We received it.")
    assert b"latin.txt: line 2 is not UTF-8" in done.stderr
    assert b"absent.txt: No such file" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["correct", "--preset", "nope"], b"nope"),
        (["correct", "--config", "absent.toml"], b"absent.toml"),
        (["correct", "--threads", "0"], b"--threads"),
        (["evaluate", "m2", "absent.m2", "absent.txt"], b"absent.m2"),
    ],
)
def test_errors_exit_2_without_a_traceback(arguments, named):
    done = run(*arguments)
    assert done.returncode == 2
    assert named in done.stderr
    assert b"Traceback" not in done.stderr


def test_evaluate(tmp_path):
    gold, output = tmp_path / "gold.m2", tmp_path / "out.txt"
    gold.write_text("S a b c d e\nA 0 1|||X|||x|||REQUIRED|||-NONE-|||0\n")
    output.write_text("x b c d y\n")
    scores = json.loads(run("evaluate", "m2", gold, output, "--json").stdout)
    assert scores == {"precision": 50, "recall": 100, "f0.5": 55.56}
    assert run("evaluate", "gleu", output, output, output).stdout == b"GLEU: 100.00\n"
    assert run("evaluate", "bleu", output, output).stdout == b"BLEU: 100.00\n"
    assert b"gold.m2 has 2 lines" in run("evaluate", "bleu", output, gold).stderr

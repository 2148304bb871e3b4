"""The server, through a real client and a real browser."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode

import language_tool_python
import pytest
from helpers import needs_dot, prose, run
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright
from servers import serving

from fstgec import Edit, apply_edits
from fstgec.serve.annotated import Annotated
from fstgec.serve.queue import OverloadedError, Queue

TEXT = "😀 I ate a apple. She has wrote teh letter."
FIXED = "😀 I ate an apple. She has written the letter."


@pytest.fixture(scope="module")
def url():
    allowing = "--allow-origin", "https://pad.example", "--max-characters", "2000"
    with serving("--preset", "ngram", *allowing) as (process, url):
        yield url
        process.terminate()
        assert process.communicate() == ("", ""), "nothing is logged"


def ask(url, headers=None, method="POST", path="/v2/check", **fields):
    connection = HTTPConnection(url.removeprefix("http://"), timeout=60)
    headers = {"Content-Type": "application/x-www-form-urlencoded"} | (headers or {})
    connection.request(method, path, urlencode({"language": "en-US"} | fields), headers)
    answer = connection.getresponse()
    body = answer.read()
    connection.close()
    return answer.status, json.loads(body) if body[:1] == b"{" else body.decode(), answer.headers


def mended(text, answer):
    units = text.encode("utf-16-le")
    for match in reversed(answer["matches"]):
        start, end = 2 * match["offset"], 2 * (match["offset"] + match["length"])
        units = units[:start] + match["replacements"][0]["value"].encode("utf-16-le") + units[end:]
    return units.decode("utf-16-le")


def test_a_real_client_works_unchanged(url):
    tool = language_tool_python.LanguageTool("en-US", remote_server=url)
    assert tool.correct(TEXT) == FIXED
    tool.disabled_rules = {"ARTICLE"}
    assert "a apple" in tool.correct(TEXT)
    answer = ask(url, text=TEXT, language="auto")[1]
    assert mended(TEXT, answer) == FIXED
    assert ask(url, text=TEXT, mode="textLevelOnly")[1]["matches"] == []
    context = answer["matches"][0]["context"]
    assert context["text"].encode("utf-16-le")[2 * context["offset"] :][:2] == b"a\0"


def test_offsets_count_markup_and_markup_is_left_alone(url):
    parts = [
        {"markup": "<p title='😀 teh'>"},
        {"text": "I ate a "},
        {"markup": "<b>"},
        {"text": "apple"},
        {"markup": "</b></p><p>", "interpretAs": "\n\n"},
        {"text": "This is te"},
        {"markup": "<i>"},
        {"text": "h end of teh story."},
    ]
    sent = "".join(part.get("text") or part["markup"] for part in parts)
    _, answer, _ = ask(url, data=json.dumps({"annotation": parts}))
    assert mended(sent, answer) == sent.replace("a <b>", "an <b>").replace("teh story", "the story")


@given(text=prose().filter(str.strip), data=st.data())
def test_matches_are_never_empty_and_make_the_same_text(text, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), min_size=4, max_size=4)))
    spans = [
        (at, data.draw(st.sampled_from([at, end]))) for at, end in zip(cuts, cuts[1:], strict=False)
    ]
    edits = [
        Edit(a, b, text[a:b], data.draw(st.sampled_from(["the ", ","])), "k", 1) for a, b in spans
    ]
    matches = [*Annotated.of_text(text).matches(edits)]
    assert all(each.original == text[each.start : each.end] != "" for each in matches)
    assert apply_edits(text, matches) == apply_edits(text, edits)


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({}, 400),
        ({"text": "a", "data": "{}"}, 400),
        ({"text": "a", "language": "de-DE"}, 400),
        ({"data": '{"annotation": [3]}'}, 400),
        ({"data": "["}, 400),
        ({"text": ""}, 200),
        ({"data": '{"text": "A \\ud83d apple, a apple."}'}, 200),
        ({"text": "a " * 1001}, 413),
        ({"text": "a", "other": "x" * 100_000}, 413),
    ],
)
def test_each_request_gets_its_status(url, fields, status):
    assert ask(url, **fields)[0] == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost:1"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "moz-extension://4b1d-77"}, 200),
        ({"Origin": "https://pad.example"}, 200),
    ],
)
def test_web_pages_are_refused_and_extensions_are_not(url, headers, status):
    got, _, answered = ask(url, headers, text="Hello.")
    assert got == status
    assert answered["Access-Control-Allow-Origin"] == (
        headers.get("Origin") if got == 200 else None
    )


def test_concurrent_requests_get_their_own_answers(url, ngram):
    texts = [f"{'So ' * n}I ate a apple. " * (1 + n % 3) for n in range(64)]
    with ThreadPoolExecutor(16) as clients:
        answers = [*clients.map(lambda text: mended(text, ask(url, text=text)[1]), texts)]
    assert answers == [each.text for each in ngram.correct_many(texts)]


def test_the_queue_sheds_overload_and_skips_what_was_given_up(ngram):
    queue, started, release = Queue(ngram, 30), threading.Event(), threading.Event()
    queue.submit("", lambda _: (started.set(), release.wait()))
    started.wait()
    kept, dropped = queue.submit("I ate a apple."), queue.submit("I ate a orange.")
    with pytest.raises(OverloadedError):
        queue.submit("One more.")
    assert dropped.cancel()
    release.set()
    assert kept.result(60)[1].text == "I ate an apple."
    assert isinstance(queue.submit("a", int).exception(60), ValueError)


def test_a_busy_port_is_an_error(url):
    done = run("serve", "--port", url.rpartition(":")[2])
    assert (done.returncode, b"cannot listen" in done.stderr) == (2, True)


@needs_dot
@pytest.mark.skipif(not shutil.which("chromium"), reason="no Chromium")
def test_the_page_accepts_rejects_and_draws(url, tmp_path):
    text = TEXT + " Use <img src=x> here."
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        page.get_by_role("textbox").fill(text)
        page.get_by_role("button", name="Check").click()
        expect(page.get_by_role("status")).to_have_text("3 edits")
        for at, choice in enumerate(["Accept", "Reject", "Accept"]):
            page.get_by_role("button", name=choice).nth(at).click()
        wanted = text.replace("a apple", "an apple").replace("teh", "the")
        expect(page.get_by_role("textbox")).to_have_value(wanted)
        expect(page.locator("img")).to_have_count(0)
        page.get_by_text("Lattice").nth(1).click()
        expect(page.locator("img")).not_to_have_js_property("naturalWidth", 0, timeout=30_000)
        page.screenshot(path=tmp_path / "page.png", full_page=True)

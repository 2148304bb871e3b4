"""The API, the command and the server on the same text; then the server under 16 clients."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from json import loads
from pathlib import Path
from threading import local
from urllib.parse import urlencode

import psutil
from common import parser, print_header, print_row

from fstgec import build_pipeline
from fstgec.files import read_lines

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from servers import serving

arguments = parser(__doc__)
arguments.add_argument("--preset", default="neural")
arguments.add_argument("--requests", type=int, default=600, help="of one sentence each")
given = arguments.parse_args()
texts = read_lines(given.data / "text/simplewiki.txt.xz")[-given.requests :]
essay, clients = " ".join(read_lines(given.data / "text/tatoeba.txt.xz")[-200:]), local()


def timed(call, *arguments, **options):
    began = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - began


def ask(text):
    if not hasattr(clients, "connection"):
        clients.connection = HTTPConnection(url.removeprefix("http://"))
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    clients.connection.request(
        "POST", "/v2/check", urlencode({"language": "en", "text": text}), form
    )
    units = text.encode("utf-16-le")
    for match in reversed(loads(clients.connection.getresponse().read())["matches"]):
        start, new = 2 * match["offset"], match["replacements"][0]["value"].encode("utf-16-le")
        units = units[:start] + new + units[start + 2 * match["length"] :]
    return units.decode("utf-16-le")


pipeline, sizes = build_pipeline(given.preset), ("She have wrote to teh manager.", essay)
pipeline.correct("This sentense warm the models up.")
command = [sys.executable, "-m", "fstgec", "correct", "--preset", given.preset]
print_header("Seconds", "One sentence", "200 sentences")
print_row("API", *(f"{timed(pipeline.correct, text)[1]:.3f}" for text in sizes))
runs = (timed(subprocess.check_output, command, input=text, text=True) for text in sizes)
print_row("Command", *(f"{seconds:.3f}" for _, seconds in runs))
wanted, batch = timed(lambda: [each.text for each in pipeline.correct_many(texts)])
with serving("--preset", given.preset) as (process, url), ThreadPoolExecutor(16) as pool:
    print_row("Server", *(f"{timed(ask, text)[1]:.3f}" for text in sizes))
    answers, memory, began = [], [], time.perf_counter()
    for answer in pool.map(ask, texts):
        answers.append(answer)
        if len(answers) % (len(texts) // 5) == 0:
            memory.append(round(psutil.Process(process.pid).memory_info().rss / 1e6))
    served = time.perf_counter() - began
print(
    f"\nSentences a second: batch {len(texts) / batch:.1f}, server {len(texts) / served:.1f}",
    end="",
)
wrong = sum(map(str.__ne__, answers, wanted, strict=True))
print(f" ({batch / served:.0%}). Answers that differ: {wrong}.")
print("The server's MB after each fifth:", *memory)

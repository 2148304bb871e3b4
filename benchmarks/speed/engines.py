"""One engine in a process of its own: `python engines.py NAME [ARGUMENT…]`.

Each line of standard input is a JSON request with `texts`. Each answer is a line with `outputs`,
and perhaps with the engine's own `seconds` and its count of multiply-adds, `products`.
"""

import json
import os
import sys
from collections.abc import Callable
from itertools import batched, islice
from typing import Any

type Engine = Callable[..., dict[str, Any]]


def preset(name: str) -> Engine:
    from fstgec import build_pipeline

    count = _count_products() if name != "ngram" else lambda: 0
    pipeline = build_pipeline(name, device="cpu")

    def correct(texts: list[str], tokenized: bool = False) -> dict[str, Any]:
        before = count()
        outputs = [each.text for each in pipeline.correct_many(texts, tokenized=tokenized)]
        return {"outputs": outputs, "products": count() - before}

    return correct


def stream(name: str, path: str, size: str) -> Engine:
    """Corrects a file's first lines, as documents of 20, and keeps nothing."""
    import lzma

    from fstgec import build_pipeline

    def correct(texts: list[str]) -> dict[str, Any]:
        with lzma.open(path, "rt", encoding="utf-8") as file:
            documents = map("".join, batched(islice(file, int(size)), 20, strict=False))
            return {"outputs": sum(1 for _ in build_pipeline(name).correct_many(documents))}

    return correct


def _count_products() -> Callable[[], float]:
    """Have every linear layer count its work, in memory that the workers share."""
    from multiprocessing import get_context

    from fstgec.decode.load import set_thread_defaults

    set_thread_defaults()
    from fstgec.decode import linear

    total, make = get_context("fork").Value("d"), linear.linear

    def counting(weight: Any, *others: Any) -> Any:
        multiply, size = make(weight, *others), weight.numel()

        def product(rows: Any) -> Any:
            with total.get_lock():
                total.value += size * len(rows)
            return multiply(rows)

        return product

    linear.linear = counting
    return lambda: total.value


def translator(folder: str, side_by_side: str, batch: str, hold_length: str) -> Engine:
    """CTranslate2, in int8 and greedy, with `side_by_side` batches at once."""
    import ctranslate2
    from tokenizers import Tokenizer

    threads = max(1, len(os.sched_getaffinity(0)) // int(side_by_side))
    model = ctranslate2.Translator(
        folder, compute_type="int8", inter_threads=int(side_by_side), intra_threads=threads
    )
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")

    def correct(texts: list[str]) -> dict[str, Any]:
        rows = [each.tokens for each in tokenizer.encode_batch(texts)]
        running = {}
        ordered = sorted(range(len(rows)), key=lambda at: -len(rows[at]))
        for numbers in batched(ordered, int(batch), strict=False):
            sources = [rows[at] for at in numbers]
            length = round(sum(map(len, sources)) / len(sources))
            least, most = (length, length) if hold_length else (1, 2 * len(sources[0]) + 8)
            found = model.translate_batch(
                sources,
                beam_size=1,
                min_decoding_length=least,
                max_decoding_length=most,
                asynchronous=True,
            )
            running.update(zip(numbers, found, strict=True))
        pieces = (running[at].result().hypotheses[0] for at in range(len(rows)))
        return {"outputs": [tokenizer.decode([*map(tokenizer.token_to_id, p)]) for p in pieces]}

    return correct


def generate() -> Engine:
    import torch
    from generate import generate_seconds

    from fstgec import build_pipeline
    from fstgec.text.sentences import tokenized_sentences

    pipeline = build_pipeline("neural", device="cpu")

    def correct(texts: list[str]) -> dict[str, Any]:
        found = pipeline.engine.composed([*tokenized_sentences("\n".join(texts))], True)
        lattices, model = [each.lattice for each in found], pipeline.config.scorers[0].model
        return {"outputs": [], "seconds": generate_seconds(lattices, model, torch.device("cpu"))}

    return correct


def bare(*files: str) -> Engine:
    """The least that a neural engine could do to start: import torch and read the weights."""
    from safetensors.torch import load_file

    weights = [each.clone() for file in files for each in load_file(file).values()]
    return lambda texts: {"outputs": texts, "tensors": len(weights)}


def matrix() -> Engine:
    """The rate of one large product, in the number format of the presets."""
    import time

    import torch

    from fstgec.decode.devices import choose_dtype
    from fstgec.decode.linear import linear

    torch.set_num_threads(1)
    dtype = choose_dtype("auto", torch.device("cpu"))
    multiply, rows = linear(torch.randn(3072, 768), dtype), torch.randn(512, 768)

    def measure(texts: list[str]) -> dict[str, Any]:
        times = []
        for _ in range(30):
            began = time.perf_counter()
            multiply(rows)
            times.append(time.perf_counter() - began)
        return {"outputs": [str(dtype)], "seconds": min(times), "products": 3072 * rows.numel()}

    return measure


if __name__ == "__main__":
    makers = {each.__name__: each for each in (preset, stream, translator, generate, bare, matrix)}
    engine = makers[sys.argv[1]](*sys.argv[2:])
    for line in sys.stdin:
        print(json.dumps(engine(**json.loads(line))), flush=True)

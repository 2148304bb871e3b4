"""Many documents through one engine: their sentences share batches, and come apart again."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import cast

from fstgec.engine import Engine, Searched
from fstgec.text.documents import Document
from fstgec.text.sentences import Sentence


def search_documents(
    engine: Engine,
    documents: Iterable[Document],
    sentences_of: Callable[[Document], Iterable[Sentence]],
    need_costs: bool,
) -> Iterator[tuple[Document, Iterator[Searched]]]:
    """Yield each document with its searched sentences, which are to be read in turn."""
    waiting: deque[list[Document | Sentence | None]] = deque()

    def read() -> Iterator[Document | Sentence | None]:
        for document in documents:
            sentences = sentences_of(document)
            yield document
            yield from sentences
            yield None

    def batches() -> Iterator[list[Sentence]]:
        for batch in _batches(read(), engine.load.batch):
            waiting.append(batch)
            yield [item for item in batch if isinstance(item, Sentence)]

    stream = (
        next(found) if isinstance(item, Sentence) else item
        for found in map(iter, engine.stream(batches(), need_costs))
        for item in waiting.popleft()
    )
    for document in stream:
        own = takewhile(lambda item: item is not None, stream)
        yield cast("Document", document), cast("Iterator[Searched]", own)


def _batches[T](items: Iterable[T], words: int) -> Iterator[list[T]]:
    """Yield runs of items whose sentences have about this many words."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += len(item.tokens) if isinstance(item, Sentence) else 1
        if size >= words:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

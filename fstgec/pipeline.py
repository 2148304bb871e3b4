"""The corrector, and the one place that wires its parts together."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, takewhile
from os import PathLike
from pathlib import Path
from typing import cast

from fstgec.candidates.candidate import Prices
from fstgec.candidates.lexicon import COMMON, Lexicon
from fstgec.candidates.proposer import Proposer
from fstgec.candidates.screen import Screen
from fstgec.candidates.sets import read_rules, read_word_list
from fstgec.config import Config, load_config
from fstgec.decode.load import load_scorer
from fstgec.decode.paths import best_path
from fstgec.decode.search import Limits, Member
from fstgec.engine import Engine, Searched
from fstgec.errors import InputError
from fstgec.fst.cascade import Cascade
from fstgec.fst.subwords import Subwords
from fstgec.hypotheses import Option, changes, cheapest_choices, options
from fstgec.ngram import ClassModel, NgramModel
from fstgec.results import Correction, Edit, Hypothesis, apply_edits
from fstgec.surcharge import with_surcharges
from fstgec.text.rewrite import Rewriter
from fstgec.text.sentences import Sentence, line_spans, prose_sentences, tokenized_sentences

MAX_NBEST = 1000
_WIDER = (3.0, 12.0)
"""The extra margins at which a sentence is searched again while its n-best list is short."""


def build_pipeline(
    config: str | Path | Config | None = None,
    *,
    device: str | None = None,
    threads: int | None = None,
    dictionary: Iterable[str] | str | PathLike[str] = (),
    members: Sequence[Member] | None = None,
) -> Pipeline:
    """Return a corrector, from a preset's name or a TOML file. The default preset is `neural`.

    `dictionary` holds words to accept, or is a file of them. `members` takes the place of the
    config's scorers.
    """
    if not isinstance(config, Config):
        config = load_config(config)
    if isinstance(dictionary, str | PathLike):
        dictionary = read_word_list(Path(dictionary))
    search = config.search
    lexicon, prices = Lexicon.read(config.lexicon), Prices(config.penalties, config.features)
    proposer = Proposer(lexicon, prices, read_rules(config.grammars), set(dictionary))
    words, classes = (
        NgramModel(config.ngram.model, lexicon),
        ClassModel(config.ngram.classes, lexicon),
    )
    if members is None:
        precision = "fp32" if search.exact and search.precision == "auto" else search.precision
        members = [
            Member(
                load_scorer(
                    each.model,
                    prompt=each.prompt,
                    device=device,
                    precision=precision,
                    threads=threads,
                ),
                each.weight,
            )
            for each in config.scorers
        ]
    weights = config.ngram.weight, sum(member.weight for member in members)
    screen = Screen(proposer, prices, lexicon, words, classes, *weights)
    limits = Limits(search.beam, search.margin, search.window, search.exact)
    subwords = [Subwords(member.scorer) for member in members]
    return Pipeline(config, Engine(screen, search.screen, members, subwords, limits))


class Pipeline:
    """Corrects texts. Each text is one document, and no document affects another."""

    def __init__(self, config: Config, engine: Engine) -> None:
        self.config, self.engine = config, engine

    def correct(self, text: str, *, format: str = "txt", tokenized: bool = False) -> Correction:
        """Return a text corrected. With `tokenized`, each line is a tokenised sentence."""
        return next(self.correct_many([text], format=format, tokenized=tokenized))

    def correct_many(
        self, texts: Iterable[str], *, format: str = "txt", tokenized: bool = False
    ) -> Iterator[Correction]:
        """Yield each text corrected, in order, reading ahead only to fill a batch."""
        if isinstance(texts, str):
            raise InputError("correct_many takes an iterable of texts; use correct for one")
        if format != "txt":
            raise InputError(f"the format {format!r} is not supported; the formats are: txt")
        return (
            self._correction(text, document, tokenized)
            for text, document in self.search(texts, tokenized=tokenized)
        )

    def nbest(self, text: str, count: int, *, tokenized: bool = False) -> list[Hypothesis]:
        """Return up to `count` corrections of a text, best first. The first is `correct`'s."""
        lists = list(self._options(text, count, tokenized))
        return _hypotheses(text, 0, len(text), Rewriter(text, tokenized), lists, count)

    def nbest_by_sentence(
        self, text: str, count: int, *, tokenized: bool = False
    ) -> Iterator[list[Hypothesis]]:
        """Yield an n-best list for each sentence; with `tokenized`, for each line."""
        rewriter, lists = Rewriter(text, tokenized), self._options(text, count, tokenized)
        if not tokenized:
            for pair in lists:
                tokens = pair[0].tokens
                yield _hypotheses(text, tokens[0].start, tokens[-1].end, rewriter, [pair], count)
            return
        waiting = next(lists, None)
        for start, end in line_spans(text):
            parts = []
            while waiting and waiting[0].tokens[0].start < end:
                parts.append(waiting)
                waiting = next(lists, None)
            yield _hypotheses(text, start, end, rewriter, parts, count)

    def cascade(self, text: str, *, tokenized: bool = False) -> Cascade:
        """Return the transducers that `correct` decodes for a text of one sentence."""
        if (count := sum(1 for _ in self._sentences(text, tokenized))) != 1:
            raise InputError(f"a cascade is of one sentence, and this text has {count}")
        ((searched, surcharge),) = next(self.search([text], tokenized=tokenized))[1]
        return self.engine.space(searched.sentence, searched.candidates, surcharge).cascade()

    def search(
        self, texts: Iterable[str], *, tokenized: bool = False, need_costs: bool = False
    ) -> Iterator[tuple[str, Iterator[tuple[Searched, float]]]]:
        """Yield each text with its searched sentences and their surcharges, to be read in turn."""

        def read() -> Iterator[str | Sentence | None]:
            for text in texts:
                sentences = self._sentences(text, tokenized)
                yield text
                yield from sentences
                yield None

        def searched() -> Iterator[str | Searched | None]:
            for batch in _batches(read(), self.config.search.batch):
                sentences = [item for item in batch if isinstance(item, Sentence)]
                found = iter(self.engine.search(sentences, need_costs))
                yield from (next(found) if isinstance(item, Sentence) else item for item in batch)

        stream = searched()
        for text in stream:
            document = cast("Iterator[Searched]", takewhile(lambda item: item is not None, stream))
            yield cast("str", text), with_surcharges(document, self.config.document)

    def _sentences(self, text: str, tokenized: bool) -> Iterator[Sentence]:
        if not isinstance(text, str):
            raise InputError(f"a text must be a str, not {type(text).__name__}")
        if tokenized:
            return tokenized_sentences(text)
        lexicon = self.engine.screen.lexicon
        return prose_sentences(text, lambda word: lexicon.entry(word).level < COMMON)

    def _correction(
        self, text: str, document: Iterable[tuple[Searched, float]], tokenized: bool
    ) -> Correction:
        rewriter = Rewriter(text, tokenized)
        edits: list[Edit] = []
        for searched, surcharge in document:
            path = best_path(searched.lattice, [surcharge] * len(searched.candidates))
            made = changes(searched, surcharge, path, self.config.confidence)
            edits += rewriter.edits(searched.sentence.tokens, made)
        return Correction(apply_edits(text, edits), tuple(edits))

    def _options(
        self, text: str, count: int, tokenized: bool
    ) -> Iterator[tuple[Sentence, list[Option]]]:
        if not 1 <= count <= MAX_NBEST:
            raise InputError(f"an n-best list has 1 to {MAX_NBEST} entries, not {count}")
        engine, settings = self.engine, self.config.confidence
        _, document = next(self.search([text], tokenized=tokenized, need_costs=True))
        for batch in batched(document, 32, strict=False):
            lists = [list(options(engine, *pair, count, settings)) for pair in batch]
            for nats in () if engine.limits.exact else _WIDER:
                short = [at for at, found in enumerate(lists) if len(found) < count]
                sentences = [batch[at][0].sentence for at in short]
                for at, again in zip(
                    short, engine.widened(nats).search(sentences, True), strict=True
                ):
                    first = lists[at][0]
                    others = options(engine, again, batch[at][1], 2 * count, settings)
                    rest = [o for o in others if o.words != first.words and o.cost >= first.cost]
                    lists[at] = max(lists[at], [first, *rest[: count - 1]], key=len)
            yield from zip((searched.sentence for searched, _ in batch), lists, strict=True)


def _batches[T](items: Iterable[T], words: int) -> Iterator[list[T]]:
    """Yield runs of items whose sentences have about this many words."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += len(item.tokens) if isinstance(item, Sentence) else 1
        if size >= words:
            yield batch
            batch, size = [], 0
    yield batch


def _hypotheses(
    text: str,
    start: int,
    end: int,
    rewriter: Rewriter,
    lists: Sequence[tuple[Sentence, list[Option]]],
    count: int,
) -> list[Hypothesis]:
    """Return the best corrections of a span, from the options of the sentences in it."""
    found = []
    for choice in cheapest_choices([each for _, each in lists], count):
        edits: list[Edit] = []
        features: Counter[str] = Counter()
        for (sentence, _), option in zip(lists, choice, strict=True):
            edits += rewriter.edits(sentence.tokens, option.changes)
            features.update(option.features)
        cost = sum((option.cost for option in choice), 0.0)
        found.append(
            Hypothesis(apply_edits(text, edits, start, end), (*edits,), cost, {**features})
        )
    return found

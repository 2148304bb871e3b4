"""The corrector, and the one place that wires its parts together."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, takewhile
from os import PathLike
from pathlib import Path
from typing import cast

from pynini import Fst

from fstgec.candidates.candidate import Prices
from fstgec.candidates.kinds import Kinds
from fstgec.candidates.lexicon import COMMON, Lexicon
from fstgec.candidates.proposer import Proposer
from fstgec.candidates.screen import Screen
from fstgec.candidates.sets import read_rules, read_word_list
from fstgec.candidates.tagged import TaggedScreen
from fstgec.config import Config, ScorerSettings, load_config
from fstgec.decode.load import Place, load_scorer, load_tagger
from fstgec.decode.paths import best_path
from fstgec.decode.scorer import WHOLE
from fstgec.decode.search import Limits, Member
from fstgec.engine import Engine, Load, Searched
from fstgec.errors import InputError
from fstgec.fst.cascade import Cascade, word_lattice
from fstgec.fst.subwords import Subwords
from fstgec.hypotheses import Option, changes, cheapest_choices, options
from fstgec.ngram import ClassModel, NgramModel
from fstgec.outside import Given, Outside, Systems, as_lattices, guided_sentences
from fstgec.results import Correction, Edit, Hypothesis, apply_edits
from fstgec.surcharge import with_surcharges
from fstgec.text.rewrite import Rewriter
from fstgec.text.sentences import Sentence, line_spans, prose_sentences, tokenized_sentences
from fstgec.workers import default_count

MAX_NBEST = 1000
_GPU_BATCHES = 16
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
    search, rules = config.search, read_rules(config.grammars)
    lexicon, prices = Lexicon.read(config.lexicon), Prices(config.penalties, config.features)
    proposer = Proposer(lexicon, prices, rules, set(dictionary))
    words = NgramModel(config.ngram.model, lexicon)
    classes = ClassModel(config.ngram.classes, lexicon)
    precision = "fp32" if search.exact and search.precision == "auto" else search.precision
    place = Place(device, precision, threads)
    are_users = bool(members)
    if members is None:
        members = [_member(each, place, search.exact) for each in config.scorers]
    weights = config.ngram.weight, sum(member.weight for member in members)
    screen = Screen(proposer, prices, lexicon, words, classes, *weights)
    tagged = translate = None
    if config.tagger.model:
        tagger, kinds = load_tagger(config.tagger.model, place), Kinds(lexicon, prices, rules)
        tagged = TaggedScreen(screen, tagger, kinds, config.tagger.threshold)
    if config.lattice.smt:
        from fstgec.smt.decoder import Decoder

        translate = Decoder(Path(config.lattice.smt), lexicon, words, classes).lattice
    on_gpu = bool(tagged or (members and not are_users)) and not place.is_cpu()
    workers = 1 if on_gpu and tagged else threads or default_count()
    load = Load(search.batch * (_GPU_BATCHES if on_gpu else 1), workers, not (on_gpu or are_users))
    limits = Limits(search.beam, search.margin, search.window, search.exact)
    subwords = [Subwords(member.scorer) for member in members]
    engine = Engine(
        screen, search.screen, members, subwords, limits, config.lattice, load, tagged, translate
    )
    return Pipeline(config, engine)


def _member(settings: ScorerSettings, place: Place, exact: bool) -> Member:
    vocabulary = WHOLE if exact else settings.vocabulary
    return Member(load_scorer(settings.model, settings.prompt, place, vocabulary), settings.weight)


class Pipeline:
    """Corrects texts. Each text is one document, and no document affects another."""

    def __init__(self, config: Config, engine: Engine) -> None:
        self.config, self.engine = config, engine

    def correct(
        self, text: str, *, format: str = "txt", tokenized: bool = False, lattice: Given = None
    ) -> Correction:
        """Return a text corrected. With `tokenized`, each line is a tokenised sentence.

        `lattice` is another system's lattice for each line, and implies `tokenized`.
        """
        _check_format(format)
        return self._correction(text, *self._document(text, tokenized, as_lattices(lattice)))

    def correct_with_lattices(
        self, text: str, *, tokenized: bool = False, lattice: Given = None
    ) -> tuple[Correction, list[Fst]]:
        """Also return the word lattice of each sentence; with `tokenized`, of each line."""
        stream, tokenized = self._document(text, tokenized, as_lattices(lattice))
        document = list(stream)
        groups = _by_line(text, ((pair[0].sentence, pair) for pair in document), tokenized)
        lattices = [
            word_lattice([self.engine.space(*pair) for _, pair in parts]) for _, _, parts in groups
        ]
        return self._correction(text, document, tokenized), lattices

    def combine(self, source: str, outputs: Sequence[str]) -> Correction:
        """Return the best mix of several systems' edits. All texts are tokenised, line for line."""
        if isinstance(outputs, str) or not outputs:
            raise InputError("combine takes a list of texts, one for each system")
        tuned = self.config.systems
        if tuned and len(tuned) != len(outputs):
            raise InputError(f"the config is tuned for {len(tuned)} systems, not {len(outputs)}")
        return self._correction(source, *self._document(source, True, Systems(outputs)))

    def correct_many(
        self, texts: Iterable[str], *, format: str = "txt", tokenized: bool = False
    ) -> Iterator[Correction]:
        """Yield each text corrected, in order, reading ahead only to fill a batch."""
        if isinstance(texts, str):
            raise InputError("correct_many takes an iterable of texts; use correct for one")
        _check_format(format)
        return (
            self._correction(text, document, tokenized)
            for text, document in self.search(texts, tokenized=tokenized)
        )

    def nbest(
        self, text: str, count: int, *, tokenized: bool = False, lattice: Given = None
    ) -> list[Hypothesis]:
        """Return up to `count` corrections of a text, best first. The first is `correct`'s."""
        tokenized = tokenized or lattice is not None
        lists = list(self._options(text, count, tokenized, lattice))
        return _hypotheses(text, 0, len(text), Rewriter(text, tokenized), lists, count)

    def nbest_by_sentence(
        self, text: str, count: int, *, tokenized: bool = False, lattice: Given = None
    ) -> Iterator[list[Hypothesis]]:
        """Yield an n-best list for each sentence; with `tokenized`, for each line."""
        tokenized = tokenized or lattice is not None
        rewriter, lists = Rewriter(text, tokenized), self._options(text, count, tokenized, lattice)
        for start, end, parts in _by_line(text, lists, tokenized):
            yield _hypotheses(text, start, end, rewriter, parts, count)

    def cascade(self, text: str, *, tokenized: bool = False, lattice: Given = None) -> Cascade:
        """Return the transducers that `correct` decodes for a text of one sentence."""
        if (count := sum(1 for _ in self._sentences(text, tokenized, as_lattices(lattice)))) != 1:
            raise InputError(f"a cascade is of one sentence, and this text has {count}")
        (pair,), _ = self._document(text, tokenized, as_lattices(lattice))
        return self.engine.space(*pair).cascade()

    def search(
        self,
        texts: Iterable[str],
        *,
        tokenized: bool = False,
        outside: Outside | None = None,
        need_costs: bool = False,
    ) -> Iterator[tuple[str, Iterator[tuple[Searched, float]]]]:
        """Yield each text with its searched sentences and their surcharges, to be read in turn."""

        def read() -> Iterator[str | Sentence | None]:
            for text in texts:
                sentences = self._sentences(text, tokenized, outside)
                yield text
                yield from sentences
                yield None

        def searched() -> Iterator[str | Searched | None]:
            waiting: deque[list[str | Sentence | None]] = deque()

            def sentences() -> Iterator[list[Sentence]]:
                for batch in _batches(read(), self.engine.load.batch):
                    waiting.append(batch)
                    yield [item for item in batch if isinstance(item, Sentence)]

            for found in map(iter, self.engine.stream(sentences(), need_costs)):
                for item in waiting.popleft():
                    yield next(found) if isinstance(item, Sentence) else item

        stream = searched()
        for text in stream:
            document = cast("Iterator[Searched]", takewhile(lambda item: item is not None, stream))
            yield cast("str", text), with_surcharges(document, self.config.document)

    def _document(
        self, text: str, tokenized: bool, outside: Outside | None, need_costs: bool = False
    ) -> tuple[Iterator[tuple[Searched, float]], bool]:
        """Return one text's searched sentences, and whether they were read as tokenised."""
        found = self.search([text], tokenized=tokenized, outside=outside, need_costs=need_costs)
        return next(found)[1], tokenized or outside is not None

    def _sentences(self, text: str, tokenized: bool, outside: Outside | None) -> Iterator[Sentence]:
        if not isinstance(text, str):
            raise InputError(f"a text must be a str, not {type(text).__name__}")
        if outside:
            return guided_sentences(
                text, outside, self.engine.lattice_graph, self.engine.vote_graph
            )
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
            path = best_path(searched.lattice, searched.surcharges(surcharge))
            made = changes(searched, surcharge, path, self.config.confidence)
            edits += rewriter.edits(searched.sentence.tokens, made)
        return Correction(apply_edits(text, edits), tuple(edits))

    def _options(
        self, text: str, count: int, tokenized: bool, lattice: Given
    ) -> Iterator[tuple[Sentence, list[Option]]]:
        if not 1 <= count <= MAX_NBEST:
            raise InputError(f"an n-best list has 1 to {MAX_NBEST} entries, not {count}")
        engine, settings = self.engine, self.config.confidence
        document, _ = self._document(text, tokenized, as_lattices(lattice), need_costs=True)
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


def _check_format(format: str) -> None:
    if format != "txt":
        raise InputError(f"the format {format!r} is not supported; the formats are: txt")


def _by_line[T](
    text: str, items: Iterable[tuple[Sentence, T]], tokenized: bool
) -> Iterator[tuple[int, int, list[tuple[Sentence, T]]]]:
    """Yield each sentence with its span; with `tokenized`, each line with the sentences in it."""
    if not tokenized:
        yield from ((item[0].tokens[0].start, item[0].tokens[-1].end, [item]) for item in items)
        return
    waiting = next(items := iter(items), None)
    for start, end in line_spans(text):
        parts = []
        while waiting and waiting[0].tokens[0].start < end:
            parts.append(waiting)
            waiting = next(items, None)
        yield start, end, parts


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

"""The corrector, and the one place that wires its parts together."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from os import PathLike
from pathlib import Path

from pynini import Fst

from fstgec.batches import search_documents
from fstgec.candidates.candidate import DIALECT, Prices
from fstgec.candidates.dialects import Dialects
from fstgec.candidates.guard import Guard, with_terms
from fstgec.candidates.kinds import Kinds
from fstgec.candidates.lexicon import Lexicon
from fstgec.candidates.proposer import Proposer
from fstgec.candidates.screen import Screen
from fstgec.candidates.sets import read_rules, read_word_list
from fstgec.candidates.spelling import Speller
from fstgec.candidates.tagged import TaggedScreen
from fstgec.config import Config, ScorerSettings, adjusted, load_config
from fstgec.decode.load import Place, load_scorer, load_tagger
from fstgec.decode.paths import best_path
from fstgec.decode.scorer import WHOLE
from fstgec.decode.search import Limits, Member
from fstgec.engine import Engine, Load, Searched, Surcharge
from fstgec.errors import InputError
from fstgec.fst.cascade import Cascade, word_lattice
from fstgec.fst.subwords import Subwords
from fstgec.hypotheses import changes
from fstgec.nbest import Listed, check_count, hypotheses, sentence_lists
from fstgec.ngram import ClassModel, NgramModel
from fstgec.outside import Given, Outside, Systems, as_lattices, guided_sentences
from fstgec.results import Correction, Edit, Hypothesis, apply_edits
from fstgec.surcharge import with_surcharges
from fstgec.text.documents import Document, check_format
from fstgec.text.rewrite import Rewriter
from fstgec.text.sentences import Sentence, line_spans
from fstgec.workers import default_count

_GPU_BATCHES = 16


def build_pipeline(
    config: str | Path | Config | None = None,
    *,
    device: str | None = None,
    threads: int | None = None,
    dictionary: Iterable[str] | str | PathLike[str] = (),
    dialect: str | None = None,
    disable: Iterable[str] = (),
    min_confidence: float | None = None,
    members: Sequence[Member] | None = None,
) -> Pipeline:
    """Return a corrector, from a preset's name or a TOML file. The default preset is `neural`.

    `dictionary` holds words to accept, or is a file of them. `dialect`, `disable` and
    `min_confidence` are the config's keys, and `members` takes the place of its scorers.
    """
    if not isinstance(config, Config):
        config = load_config(config)
    config = adjusted(config, dialect, disable, min_confidence)
    if isinstance(dictionary, str | PathLike):
        dictionary = read_word_list(Path(dictionary))
    search, rules = config.search, read_rules(config.grammars)
    lexicon = Lexicon.read(config.lexicon)
    prices = Prices(config.penalties, config.features)
    listed = (word for path in config.dictionaries for word in read_word_list(path))
    speller = Speller(lexicon, prices, {*dictionary, *config.words, *listed})
    proposer = Proposer(lexicon, prices, rules, speller)
    guard = Guard(
        lexicon, speller, Dialects("any" if DIALECT in config.disable else config.dialect)
    )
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
        screen,
        guard,
        search.screen,
        members,
        subwords,
        limits,
        config.lattice,
        load,
        tagged,
        translate,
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
        return self._correction(*self._searched(text, format, tokenized, as_lattices(lattice)))

    def correct_with_lattices(
        self, text: str, *, format: str = "txt", tokenized: bool = False, lattice: Given = None
    ) -> tuple[Correction, list[Fst]]:
        """Also return the word lattice of each sentence; with `tokenized`, of each line."""
        document, stream = self._searched(text, format, tokenized, as_lattices(lattice))
        searched = list(stream)
        groups = _by_line(document, ((pair[0].sentence, pair) for pair in searched))
        lattices = [
            word_lattice([self.engine.space(*pair) for _, pair in parts]) for _, _, parts in groups
        ]
        return self._correction(document, searched), lattices

    def combine(self, source: str, outputs: Sequence[str]) -> Correction:
        """Return the best mix of several systems' edits. All texts are tokenised, line for line."""
        if isinstance(outputs, str) or not outputs:
            raise InputError("combine takes a list of texts, one for each system")
        tuned = self.config.systems
        if tuned and len(tuned) != len(outputs):
            raise InputError(f"the config is tuned for {len(tuned)} systems, not {len(outputs)}")
        return self._correction(*self._searched(source, "txt", True, Systems(outputs)))

    def correct_many(
        self, texts: Iterable[str], *, format: str = "txt", tokenized: bool = False
    ) -> Iterator[Correction]:
        """Yield each text corrected, in order, reading ahead only to keep the workers busy."""
        if isinstance(texts, str):
            raise InputError("correct_many takes an iterable of texts; use correct for one")
        check_format(format, tokenized)
        found = self.correct_documents(self.read(text, format, tokenized) for text in texts)
        return (correction for _, correction in found)

    def read(self, text: str, format: str = "txt", tokenized: bool = False) -> Document:
        """Return a text parsed, for `correct_documents`."""
        return Document(text, format, tokenized, self.engine.screen.lexicon.is_whole_word)

    def correct_documents(
        self, documents: Iterable[Document]
    ) -> Iterator[tuple[Document, Correction]]:
        """Like `correct_many`, for documents that may each have a format of their own."""
        return ((each, self._correction(each, found)) for each, found in self.search(documents))

    def nbest(
        self,
        text: str,
        count: int,
        *,
        format: str = "txt",
        tokenized: bool = False,
        lattice: Given = None,
    ) -> list[Hypothesis]:
        """Return up to `count` corrections of a text, best first. The first is `correct`'s."""
        document, lists = self._lists(text, count, format, tokenized, lattice)
        return hypotheses(text, 0, len(text), Rewriter(text, document.tokenized), [*lists], count)

    def nbest_by_sentence(
        self,
        text: str,
        count: int,
        *,
        format: str = "txt",
        tokenized: bool = False,
        lattice: Given = None,
    ) -> Iterator[list[Hypothesis]]:
        """Yield an n-best list for each sentence; with `tokenized`, for each line."""
        document, lists = self._lists(text, count, format, tokenized, lattice)
        rewriter = Rewriter(text, document.tokenized)
        for start, end, parts in _by_line(document, lists):
            yield hypotheses(text, start, end, rewriter, parts, count)

    def cascade(self, text: str, *, tokenized: bool = False, lattice: Given = None) -> Cascade:
        """Return the transducers that `correct` decodes for a text of one sentence."""
        outside = as_lattices(lattice)
        document = self.read(text, "txt", tokenized or outside is not None)
        if len(sentences := [*self._sentences(document, outside)]) != 1:
            raise InputError(f"a cascade is of one sentence, and this text has {len(sentences)}")
        (pair,) = with_surcharges(
            self.engine.search(sentences), self.config.document, self.config.caution
        )
        return self.engine.space(*pair).cascade()

    def search(
        self,
        documents: Iterable[Document],
        outside: Outside | None = None,
        need_costs: bool = False,
    ) -> Iterator[tuple[Document, Iterator[tuple[Searched, Surcharge]]]]:
        """Yield each document with its searched sentences and their surcharges, to read in turn."""
        sentences_of = partial(self._sentences, outside=outside)
        for document, searched in search_documents(
            self.engine, documents, sentences_of, need_costs
        ):
            yield document, with_surcharges(searched, self.config.document, self.config.caution)

    def _searched(
        self,
        text: str,
        format: str,
        tokenized: bool,
        outside: Outside | None,
        need_costs: bool = False,
    ) -> tuple[Document, Iterator[tuple[Searched, Surcharge]]]:
        document = self.read(text, format, tokenized or outside is not None)
        return next(self.search([document], outside, need_costs))

    def _sentences(self, document: Document, outside: Outside | None) -> Iterator[Sentence]:
        engine = self.engine
        if outside:
            return guided_sentences(document.text, outside, engine.lattice_graph, engine.vote_graph)
        terms = engine.guard.terms(document.sentences())
        return (with_terms(sentence, terms) for sentence in document.sentences())

    def _correction(
        self, document: Document, found: Iterable[tuple[Searched, Surcharge]]
    ) -> Correction:
        config, rewriter = self.config, Rewriter(document.text, document.tokenized)
        edits: list[Edit] = []
        for searched, surcharge in found:
            path = best_path(searched.lattice, searched.surcharges(surcharge))
            made = changes(searched, surcharge, path, config.confidence)
            edits += rewriter.edits(searched.sentence, made)
        wanted = (
            e
            for e in edits
            if e.confidence >= config.min_confidence and e.kind not in config.disable
        )
        edits = document.harmless(sorted(wanted, key=attrgetter("start")))
        return Correction(apply_edits(document.text, edits), tuple(edits))

    def _lists(
        self, text: str, count: int, format: str, tokenized: bool, lattice: Given
    ) -> tuple[Document, Iterator[Listed]]:
        check_count(count)
        document, found = self._searched(text, format, tokenized, as_lattices(lattice), True)
        return document, sentence_lists(self.engine, found, count, self.config.confidence)


def _by_line[T](
    document: Document, items: Iterable[tuple[Sentence, T]]
) -> Iterator[tuple[int, int, list[tuple[Sentence, T]]]]:
    """Yield each sentence with its span; if tokenised, each line with the sentences in it."""
    if not document.tokenized:
        yield from ((item[0].tokens[0].start, item[0].tokens[-1].end, [item]) for item in items)
        return
    waiting = next(items := iter(items), None)
    for start, end in line_spans(document.text):
        parts = []
        while waiting and waiting[0].tokens[0].start < end:
            parts.append(waiting)
            waiting = next(items, None)
        yield start, end, parts

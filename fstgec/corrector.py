"""What a pipeline can be asked: texts in, and corrections, lists and transducers out."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter

from pynini import Fst

from fstgec.batches import search_documents
from fstgec.candidates.guard import with_terms
from fstgec.config import Config
from fstgec.decode.paths import best_path
from fstgec.engine import Engine, Searched, Surcharge
from fstgec.errors import InputError
from fstgec.explain import Explanation, explain
from fstgec.fst.cascade import word_lattice
from fstgec.fst.stages import Cascade
from fstgec.hypotheses import changes, wordings
from fstgec.nbest import Listed, check_count, hypotheses, sentence_lists
from fstgec.outside import Given, Outside, Systems, as_lattices, guided_sentences
from fstgec.results import Correction, Detection, Edit, NBest, apply_edits
from fstgec.surcharge import with_surcharges
from fstgec.text.documents import Document, by_line, check_format
from fstgec.text.rewrite import Rewriter
from fstgec.text.sentences import Sentence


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
        groups = by_line(document, ((pair[0].sentence, pair) for pair in searched))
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
    ) -> NBest:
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
    ) -> Iterator[NBest]:
        """Yield an n-best list for each sentence; with `tokenized`, for each line."""
        document, lists = self._lists(text, count, format, tokenized, lattice)
        rewriter = Rewriter(text, document.tokenized)
        for start, end, parts in by_line(document, lists):
            yield hypotheses(text, start, end, rewriter, parts, count)

    def detect(self, text: str, *, format: str = "txt", tokenized: bool = False) -> list[Detection]:
        """Return how likely each sentence, and each token of it, is to need an edit."""
        from fstgec.doubt import detect

        document, found = self._searched(text, format, tokenized, None, not self.engine.tagged)
        return detect(self.engine, self.config.detection, document, found)

    def cascade(self, text: str, *, tokenized: bool = False, lattice: Given = None) -> Cascade:
        """Return the transducers that `correct` decodes for a text of one sentence."""
        pair = self._one_sentence(text, tokenized, lattice, False)
        return self.engine.space(*pair).cascade(next(wordings(*pair, 1))[0])

    def explain(
        self, sentence: str, alternative: str, *, tokenized: bool = False, lattice: Given = None
    ) -> Explanation:
        """Say why another wording lost: not in the lattice, pruned, or outscored and by what."""
        pair = self._one_sentence(sentence, tokenized, lattice, True)
        other = self.read(alternative, "txt", tokenized or lattice is not None).sentences()
        return explain(self.engine, *pair, [word for each in other for word in each.words])

    def _one_sentence(
        self, text: str, tokenized: bool, lattice: Given, need_costs: bool
    ) -> tuple[Searched, Surcharge]:
        outside = as_lattices(lattice)
        document = self.read(text, "txt", tokenized or outside is not None)
        if len(sentences := [*self._sentences(document, outside)]) != 1:
            raise InputError(f"this takes one sentence, and the text has {len(sentences)}")
        searched = self.engine.search(sentences, need_costs)
        return next(with_surcharges(searched, self.config.document, self.config.caution))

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

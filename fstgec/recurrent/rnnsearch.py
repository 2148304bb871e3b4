"""RNNsearch as a corrector: a model of words, and ways to fill in the `<UNK>`s that it writes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from fstgec.candidates.lexicon import COMMON, Lexicon
from fstgec.errors import ConfigError
from fstgec.recurrent.beam import Output, beam_search
from fstgec.recurrent.network import EncoderDecoder, Shape
from fstgec.recurrent.vocabulary import RESERVED, UNK, Vocabulary, Words, like_lengths
from fstgec.store import reading, with_weights
from fstgec.text.spacing import plain
from fstgec.text.tokens import MAX_WORD

WAYS = "none", "copy", "table", "speller"
SPELLER = "speller"
"""The folder, inside a model's, of its character-level model."""
_BEAM, _SPELLINGS = 4, 8

type Wording = tuple[list[str], float]
"""A hypothesis's words and its cost."""


class RnnSearch:
    """A trained model of words, or with the kind "speller" of letters."""

    def __init__(self, folder: Path, device: str | None = None, kind: str = "rnnsearch") -> None:
        with reading(folder, kind) as about:
            self.vocabulary = Vocabulary(about["words"])
            self.table: Mapping[str, str] = about.get("table", {})
            self.model = with_weights(EncoderDecoder(Shape(**about["shape"])), folder, device)
        self.device = self.model.embedding.weight.device

    def search(self, sentences: Sequence[Words], width: int) -> list[list[Output]]:
        found: dict[int, list[Output]] = {}
        for batch in like_lengths(sentences):
            sources = self.vocabulary.sources([sentences[at] for at in batch], self.device)
            found.update(zip(batch, beam_search(self.model, sources, width), strict=True))
        return [found[at] for at in range(len(sentences))]


class RnnCorrector:
    """`unknown` says what becomes of an `<UNK>`.

    "copy" takes the source word that attention points at, and "speller" respells that. "table"
    is the two-step baseline: an aligner finds the source word, and a table translates it.
    """

    def __init__(
        self, folder: Path, lexicon: Lexicon, unknown: str = "auto", device: str | None = None
    ) -> None:
        self._words, self._lexicon = RnnSearch(folder, device), lexicon
        if unknown == "auto":
            unknown = "speller" if (folder / SPELLER).is_dir() else "copy"
        if unknown not in WAYS:
            raise ConfigError(f"unknown words are handled by {', '.join(WAYS)}, not {unknown!r}")
        self._unknown = unknown
        if unknown == "speller":
            self._speller = RnnSearch(folder / SPELLER, device, SPELLER)

    def nbest(self, sentences: Sequence[Words]) -> list[list[Wording]]:
        """Return each sentence's wordings, best first."""
        sentences = [[*map(plain, words)] for words in sentences]
        ids, table = self._words.vocabulary.ids, self._words.table
        if self._unknown == "speller":
            table = self._respelt({w for words in sentences for w in words if ids([w]) == [UNK]})
        elif self._unknown != "table":
            table = {}
        return [
            [([*self._filled(words, each, table)], -each.score) for each in outputs]
            or [([*words], 0.0)]
            for words, outputs in zip(sentences, self._words.search(sentences, _BEAM), strict=True)
        ]

    def _filled(self, source: Words, output: Output, table: Mapping[str, str]) -> Iterator[str]:
        vocabulary, places = self._words.vocabulary, dict(enumerate(output.places))
        written = [vocabulary.names[word] for word in output.words]
        if self._unknown == "table" and UNK in output.words:
            from fstgec.smt.align import Aligner
            from fstgec.smt.clean import Corpus

            masked = tuple(vocabulary.names[word] for word in vocabulary.ids(source))
            places = {j: i for i, j in Aligner(Corpus([], [])).align(masked, (*written,))}
        for at, word in enumerate(output.words):
            if word >= len(RESERVED) or (word == UNK and self._unknown == "none"):
                yield written[at]
            elif word == UNK and 0 <= (place := places.get(at, -1)) < len(source):
                yield from table.get(source[place], source[place]).split()

    def _respelt(self, unknown: Iterable[str]) -> dict[str, str]:
        """An unlisted word takes the speller's first output that is listed, or is itself."""
        level, names = self._lexicon.level, self._speller.vocabulary.names
        words = sorted(
            word
            for word in unknown
            if word.isalpha() and word.islower() and len(word) < MAX_WORD and level(word) > COMMON
        )
        table = {}
        for word, outputs in zip(words, self._speller.search(words, _SPELLINGS), strict=True):
            spelt = ("".join(names[letter] for letter in each.words) for each in outputs)
            table[word] = next((new for new in spelt if new == word or level(new) <= COMMON), word)
        return table

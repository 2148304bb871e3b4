"""Tokenised lines in and out, for the SMT system on its own."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, Self

import pynini

from fstgec.candidates.lexicon import Lexicon
from fstgec.config import load_config
from fstgec.ngram import ClassModel, NgramModel
from fstgec.smt.decoder import Translator
from fstgec.text.diff import differences
from fstgec.text.sentences import tokenized_sentences
from fstgec.text.spacing import plain
from fstgec.text.tokens import Token, read_tokens


class Language(NamedTuple):
    """What a translator knows of English besides its grammar."""

    lexicon: Lexicon
    words: NgramModel
    classes: ClassModel

    @classmethod
    def shipped(cls) -> Self:
        config = load_config(None, "ngram")
        lexicon = Lexicon.read(config.lexicon)
        words = NgramModel(config.ngram.model, lexicon)
        return cls(lexicon, words, ClassModel(config.ngram.classes, lexicon))


def translate_line(translator: Translator, line: str) -> str:
    """Return a line's best correction. A long line is translated in parts."""
    words = [word for part in tokenized_sentences(line) for word in translator.best(part.words)]
    return written(line, read_tokens(line), words)


def line_lattice(translator: Translator, line: str) -> pynini.Fst:
    """Return a line's lattice, which for a long line joins those of its parts."""
    parts = [part.words for part in tokenized_sentences(line)] or [()]
    lattices = [*map(translator.lattice, parts)]
    table = pynini.SymbolTable()
    for fst in lattices:
        for _, name in fst.input_symbols():
            table.add_symbol(name)
    for fst in lattices:
        fst.relabel_tables(new_isymbols=table, new_osymbols=table)
    return reduce(pynini.Fst.concat, lattices)


def written(line: str, tokens: Sequence[Token], words: Sequence[str]) -> str:
    """Return words as a tokenised line. The tokens that were kept are as `line` has them."""
    typed = [line[start:end] for _, start, end in tokens]
    for start, end, new in reversed(differences([token.word for token in tokens], words)):
        typed[start:end] = map(plain, new)
    return " ".join(typed)

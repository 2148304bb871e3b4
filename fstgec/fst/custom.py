"""The user's own E and the user's own constraint."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path

import pynini
from pynini import Arc, Fst

from fstgec.candidates.candidate import CUSTOM, Candidate, Offer
from fstgec.candidates.case import recased, uncapitalised
from fstgec.candidates.screen import Screen
from fstgec.candidates.sets import parse_rules
from fstgec.errors import InputError
from fstgec.files import read_lines
from fstgec.fst.machines import FREE, add_path, new_fst
from fstgec.fst.strokes import marked_kind
from fstgec.fst.symbols import EPSILON, Symbols, escape, read_arcs, unescape
from fstgec.text.diff import Span, differences, word_edits
from fstgec.text.sentences import Sentence
from fstgec.text.spacing import plain
from fstgec.text.tokens import token_form

OTHER = "<other>"
"""In a constraint, this stands for every word that its symbol table lacks."""
_SPAN, _PER_SPAN, _PER_SENTENCE = 4, 32, 1000
_PER_CHANGE = 64.0
"""Added to each arc that changes something, so that paths of one edit are listed first."""
_LAST_RESORT = 1000.0

type Words = tuple[str, ...]
type Rewrite = tuple[Words, Sequence[str], float]
"""What some words may become, the kinds that are marked on the way, and the cost."""
type Edits = Fst | str | PathLike[str]
type Constraint = Fst | Callable[[Words, Candidate], bool]


class OwnEdits:
    """Reads a sentence's candidates off a transducer or a grammar file."""

    def __init__(self, edits: Edits, screen: Screen) -> None:
        self._screen, self._span = screen, _SPAN
        self._fst: Fst | None = None
        self._rules: defaultdict[Words, list[Rewrite]] = defaultdict(list)
        if isinstance(edits, Fst):
            self._fst = _with_prices(edits)
        elif isinstance(edits, str | PathLike):
            for rule in parse_rules(read_lines(Path(edits)), CUSTOM, str(edits)):
                self._rules[*map(plain, rule.source),].append((rule.target, (), rule.cost))
            self._span = max(map(len, self._rules), default=0)
        else:
            raise InputError(f"E is a pynini.Fst or a TSV file, not {type(edits).__name__}")
        self._of_span = lru_cache(maxsize=1 << 14)(self._rewrites)

    def candidates(self, sentence: Sentence) -> list[Candidate]:
        words = tuple(map(plain, sentence.words))
        found = self._of_sentence(words)
        if found is None:
            lowered = uncapitalised(words, self._screen.lexicon)
            others = self._of_spans((*lowered,)).items()
            found = {recased(words, lowered, edit): it for edit, it in others} | self._of_spans(
                words
            )
        offers: list[tuple[int, Offer]] = []
        for (start, end, new), (kind, cost) in found.items():
            new = tuple(token_form(word) if len(word) < 3 else word for word in new)
            if sentence.permits(start, end, new) and new != sentence.words[start:end]:
                offers.append((start, self._screen.prices.offer(end - start, new, kind, own=cost)))
        return self._screen.priced(sentence.words, offers, {}, 0.0)

    def _of_sentence(self, words: Words) -> dict[Span, tuple[str, float]] | None:
        """Return the edits of a transducer of words that reads the whole sentence."""
        if self._fst is None or self._fst.input_symbols() is None:
            return None
        if not (rewrites := self._rewrites(words, _PER_SENTENCE)):
            return None
        found: dict[Span, tuple[str, float]] = {}
        free = next((cost for new, _, cost in rewrites if new == words), 0.0)
        for new, kinds, cost in rewrites:
            if len(kinds) <= max(1, len(rewrites[0][1])) and not _is_known(words, new, 0, found):
                for edit in (edits := differences(words, new)):
                    found.setdefault(edit, ([*kinds, CUSTOM][0], (cost - free) / len(edits)))
        return found

    def _of_spans(self, words: Words) -> dict[Span, tuple[str, float]]:
        found: dict[Span, tuple[str, float]] = {}
        for length in range(self._span + 1):
            for start in range(len(words) - length + 1):
                old = words[start : start + length]
                for new, kinds, cost in self._of_span(old):
                    if len(kinds) < 2 and not _is_known(old, new, start, found):
                        first, last = (edits := differences(old, new))[0], edits[-1]
                        own = new[first.start : len(new) - (length - last.end)]
                        edit = Span(start + first.start, start + last.end, own)
                        found.setdefault(edit, ([*kinds, CUSTOM][0], cost))
        return found

    def _rewrites(self, words: Words, count: int = _PER_SPAN) -> list[Rewrite]:
        if (fst := self._fst) is None:
            return self._rules.get(words, [])
        if (table := fst.input_symbols()) is None:
            labels = [*" ".join(words).encode()]
        elif min(labels := [table.find(escape(word)) for word in words], default=0) < 0:
            return []
        chain = new_fst(2).set_final(1)
        add_path(chain, 0, 1, [(label, label) for label in labels or [EPSILON]])
        composed = pynini.compose(chain, fst)
        if composed.start() < 0:
            return []
        paths, found = pynini.shortestpath(composed, nshortest=count).paths(), []
        while not paths.done():
            changes = sum(a != b for a, b in zip(paths.ilabels(), paths.olabels(), strict=True))
            names = [*_names(filter(None, paths.olabels()), fst.output_symbols())]
            new = tuple(plain(unescape(name)) for name in names if not marked_kind(name))
            kinds = [*filter(None, map(marked_kind, names))]
            found.append((changes, float(paths.weight()) - _PER_CHANGE * changes, new, kinds))
            paths.next()
        return [(new, kinds, cost) for _, cost, new, kinds in sorted(found)]


def _names(labels: Iterator[int], table: pynini.SymbolTable | None) -> list[str]:
    try:
        if table is None:
            return bytes(labels).decode().split()
        return [word for label in labels for word in table.find(label).split()]
    except ValueError:
        raise InputError("E has no symbol tables, and its labels are not UTF-8 bytes") from None


def _is_known(old: Words, new: Words, start: int, found: dict[Span, tuple[str, float]]) -> bool:
    """Is this change nothing, or only edits that have been found already?"""
    return any(
        all(
            Span(start + each.start, start + each.end, each.words) in found
            for each in split(old, new)
        )
        for split in (differences, word_edits)
    )


def _with_prices(edits: Fst) -> Fst:
    if edits.start() < 0:
        raise InputError("E is empty: it has no start state")
    reads, writes = edits.input_symbols(), edits.output_symbols()
    if (reads is None) != (writes is None):
        raise InputError("E needs both symbol tables, or else neither and labels that are bytes")
    fst = pynini.arcmap(edits, map_type="identity" if edits.arc_type() == "standard" else "to_std")
    for state, outgoing in enumerate(read_arcs(fst)):
        fst.delete_arcs(state)
        for read, written, cost, target in outgoing:
            if cost <= -_PER_CHANGE or (cost < 0 and read == written == EPSILON):
                raise InputError(f"E has an arc of cost {cost:g}, which is too low for its place")
            fst.add_arc(state, Arc(read, written, cost + _PER_CHANGE * (read != written), target))
    return fst.arcsort("ilabel")


def check_constraint(constraint: object) -> None:
    if not isinstance(constraint, Fst) and not callable(constraint):
        raise InputError(f"a constraint is a pynini.Fst or a function, not {constraint!r}")
    if isinstance(constraint, Fst) and constraint.input_symbols() is None:
        raise InputError("the constraint has no input symbol table to give its words")


def constraint_acceptor(constraint: Fst, edited: Fst, source: Words, symbols: Symbols) -> Fst:
    """Return what `edited` writes and a constraint accepts, and as a last resort the source."""
    table, naming = constraint.input_symbols(), new_fst().set_final(0)
    for label, word in enumerate(symbols.words):
        if word and (theirs := table.find(name := escape(plain(word)))) != EPSILON:
            if (theirs := theirs if table.member(name) else table.find(OTHER)) > 0:
                naming.add_arc(0, Arc(label, theirs, FREE, 0))
    theirs = constraint.copy().set_input_symbols(None).set_output_symbols(None)
    written = pynini.project(pynini.arcmap(edited, map_type="rmweight"), "output")
    accepted = (written @ naming @ theirs.project("input").rmepsilon()).project("input")
    fallback = new_fst(2).set_final(1)
    add_path(fallback, 0, 1, [(label, label) for label in map(symbols.word, source)], _LAST_RESORT)
    return pynini.determinize(fallback.union(accepted).rmepsilon()).arcsort("ilabel")

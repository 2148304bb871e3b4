"""Sentences that come with other systems' lattices or outputs, one for each line of a text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pynini import Fst

from fstgec.errors import InputError
from fstgec.files import split_lines
from fstgec.fst.graph import Graph
from fstgec.fst.pruning import check
from fstgec.text.sentences import Sentence, line_spans, whole_sentence
from fstgec.text.tokens import read_tokens

MAX_TOKENS = 400
"""A line with a lattice cannot be corrected in parts."""


@dataclass(frozen=True, slots=True)
class Guided(Sentence):
    """A sentence whose I is given."""

    graph: Graph


@dataclass(frozen=True)
class Lattices:
    """One lattice for each line. `name` says where they come from, for messages."""

    lattices: Sequence[Fst]
    name: str = "lattice="


@dataclass(frozen=True)
class Systems:
    """Each system's tokenised text, with one line for each line of the source."""

    texts: Sequence[str]


type Outside = Lattices | Systems
type Given = Fst | Sequence[Fst] | Lattices | None


def as_lattices(given: Given) -> Lattices | None:
    if given is None or isinstance(given, Lattices):
        return given
    if isinstance(given, str | bytes) or not isinstance(given, Fst | Iterable):
        raise InputError("lattice= takes a pynini.Fst, or a list of them from read_lattices")
    return Lattices([given] if isinstance(given, Fst) else [*given])


def guided_sentences(
    text: str,
    outside: Outside,
    of_lattice: Callable[[Fst, Sequence[str]], Graph],
    of_outputs: Callable[[Sequence[str], Sequence[Sequence[str]]], Graph],
) -> Iterator[Guided]:
    """Check all that came with a text, and return its sentences with their graphs, lazily."""
    lines = [read_tokens(text, *span) for span in line_spans(text)]
    name = f"{outside.name}: " if isinstance(outside, Lattices) else ""

    def naming[T](number: int, call: Callable[..., T], *arguments: object) -> T:
        try:
            return call(*arguments)
        except InputError as error:
            raise InputError(f"{name}sentence {number + 1}: {error}") from None

    if isinstance(outside, Lattices):
        if len(outside.lattices) != len(lines):
            raise InputError(
                f"{name}{len(outside.lattices)} lattices for {len(lines)} lines of text"
            )
        for number, lattice in enumerate(outside.lattices):
            naming(number, check, lattice)
    else:
        outputs = [split_lines(each) for each in outside.texts]
        for number, output in enumerate(outputs, 1):
            if len(output) != len(lines):
                raise InputError(f"system {number} has {len(output)} lines for {len(lines)} lines")
    for number, tokens in enumerate(lines):
        naming(number, _check_length, len(tokens), MAX_TOKENS)

    def graph(number: int, words: Sequence[str]) -> Graph:
        if isinstance(outside, Lattices):
            return of_lattice(outside.lattices[number], words)
        said = [[token.word for token in read_tokens(output[number])] for output in outputs]
        _check_length(max(map(len, said)), 2 * MAX_TOKENS)
        return of_outputs(words, said)

    return (
        Guided(each.tokens, each.opens, naming(number, graph, number, each.words))
        for number, each in enumerate(map(whole_sentence, lines))
        if each.tokens
    )


def _check_length(tokens: int, limit: int) -> None:
    if tokens > limit:
        raise InputError(f"a line of {tokens:,} tokens is past the limit of {limit}")

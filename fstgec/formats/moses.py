"""Reading Moses n-best lists and search graphs as lattices."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pynini

from fstgec.errors import InputError
from fstgec.formats.builder import Builder, MalformedError, integer, located, number

MOST_SKIPPED_IDS = 100_000

_ENTITIES = {
    "&amp;": "&",
    "&#124;": "|",
    "&lt;": "<",
    "&gt;": ">",
    "&apos;": "'",
    "&quot;": '"',
    "&#91;": "[",
    "&#93;": "]",
}
_ENTITY = re.compile("|".join(_ENTITIES))
_SPAN_MARK = re.compile(r"\|\d+-\d+(?:,.*)?\|")
_SENTENCE_ID = re.compile(r"\s*([^\s|]*)")

type _Lines = list[tuple[int, str]]


@dataclass(frozen=True, slots=True)
class _Hypothesis:
    """A line of a search graph. The root has no `back`, and only there is `forward` optional."""

    id: int
    back: int | None
    target: int
    forward: int | None
    words: list[str]
    cost: float


def read_nbest(lines: Sequence[str], name: str) -> list[pynini.Fst]:
    """Return each sentence's hypotheses as a prefix tree, with their costs on its final states."""
    return _by_sentence(lines, name, _prefix_tree)


def read_graph(lines: Sequence[str], name: str) -> list[pynini.Fst]:
    return _by_sentence(lines, name, _search_graph)


def _by_sentence(
    lines: Sequence[str], name: str, build: Callable[[_Lines, str], pynini.Fst]
) -> list[pynini.Fst]:
    sentences: dict[int, _Lines] = {}
    for at, line in enumerate(lines, 1):
        if line.strip():
            with located(name, at):
                sentence = integer(_SENTENCE_ID.split(line, maxsplit=1)[1], "a sentence id")
            sentences.setdefault(sentence, []).append((at, line))
    last = max(sentences, default=-1)
    if last + 1 - len(sentences) > MOST_SKIPPED_IDS:
        raise InputError(
            f"{name}: line {sentences[last][0][0]}: sentence id {last} leaves over "
            f"{MOST_SKIPPED_IDS:,} sentences without a lattice; ids count from 0"
        )
    empty = Builder().finish()
    return [build(sentences[i], name) if i in sentences else empty.copy() for i in range(last + 1)]


def _words(text: str) -> list[str]:
    """Return the surface words, without span marks, factors or escapes."""
    words = text.split()
    if "|" in text:
        words = [w.partition("|")[0] or w for w in words if not _SPAN_MARK.fullmatch(w)]
    if "&" in text:
        words = [_ENTITY.sub(lambda found: _ENTITIES[found[0]], word) for word in words]
    return words


def _prefix_tree(lines: _Lines, name: str) -> pynini.Fst:
    builder = Builder()
    root = builder.new_state()
    children: dict[tuple[int, str], int] = {}
    for at, line in lines:
        with located(name, at):
            fields = line.split("|||")
            if len(fields) < 4:
                raise MalformedError("expected `id ||| words ||| features ||| score`")
            integer(fields[0].strip(), "a sentence id")
            state = root
            for word in _words(fields[1]):
                if (child := children.get((state, word))) is None:
                    child = children[state, word] = builder.new_state()
                    builder.arc(state, child, builder.word(word))
                state = child
            builder.final(state, -number(fields[3].strip(), "a score"))
    return builder.finish()


def _search_graph(lines: _Lines, name: str) -> pynini.Fst:
    graph: dict[int, tuple[int, _Hypothesis]] = {}
    for at, line in lines:
        with located(name, at):
            hypothesis = _hypothesis(line)
            if hypothesis.id in graph:
                raise MalformedError(f"hyp={hypothesis.id} occurs twice in one sentence")
        graph[hypothesis.id] = at, hypothesis
    roots = [hypothesis.id for _, hypothesis in graph.values() if hypothesis.back is None]
    if len(roots) != 1:
        at = graph[roots[-1]][0] if roots else lines[0][0]
        raise InputError(f"{name}: line {at}: a sentence needs exactly one line without `back=`")
    builder = Builder()
    builder.state(roots[0])
    for at, hypothesis in graph.values():
        with located(name, at):
            for other in (hypothesis.back, hypothesis.target, hypothesis.forward):
                if other not in graph and other not in (None, -1):
                    raise MalformedError(f"hypothesis {other} has no line; is the file cut off?")
            target = builder.state(hypothesis.target)
            if hypothesis.back is not None:
                source = builder.state(hypothesis.back)
                builder.phrase(source, target, hypothesis.words, hypothesis.cost)
            # The graph of an empty sentence is its root alone.
            if hypothesis.forward == -1 or len(graph) == 1:
                builder.final(target)
    if not builder.has_final:
        raise InputError(
            f"{name}: line {lines[-1][0]}: the sentence has no `forward=-1`; is the file cut off?"
        )
    return builder.finish()


def _hypothesis(line: str) -> _Hypothesis:
    head, has_output, output = line.partition(" out=")
    fields = dict(field.partition("=")[::2] for field in head.split()[1:])
    is_root = not has_output and "back" not in fields and fields.get("stack", "0") == "0"
    needed = {"hyp"} if is_root else {"hyp", "back", "transition", "forward"}
    if missing := sorted(needed - fields.keys()) or ([] if is_root or has_output else ["out"]):
        raise MalformedError(f"no `{missing[0]}=`: this is not a whole line of a search graph")
    ids = {
        key: -1 if (key, text) == ("forward", "-1") else integer(text, f"an id after `{key}=`")
        for key, text in fields.items()
        if key in ("hyp", "back", "recombined", "forward")
    }
    return _Hypothesis(
        id=ids["hyp"],
        back=ids.get("back"),
        target=ids.get("recombined", ids["hyp"]),
        forward=ids.get("forward"),
        words=_words(_target_phrase(output.strip(), fields.get("scores"))),
        cost=-number(fields.get("transition", "0"), "a score after `transition=`"),
    )


def _target_phrase(output: str, scores: str | None) -> str:
    """Return the target side of `out=`. Only an extended graph has `scores=`."""
    if scores is not None:
        if output.startswith('"') and output.endswith('"') and "|" in output:
            return output[1:-1].partition("|")[2]
        if scores.startswith('"'):
            raise MalformedError('expected `out="source|target"`')
    return f" {output}".partition(" , pC=")[0]

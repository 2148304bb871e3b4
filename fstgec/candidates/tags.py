"""Edits as tags: one for each word, and one for each gap before a word or the end.

A tag is a phrase, which replaces its word or fills its gap, or one of `OPERATIONS`.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from fstgec.candidates.case import STOPS, recased, starts_sentence, uncapitalised
from fstgec.candidates.lexicon import COMMON, Lexicon
from fstgec.text.diff import MAX_MOVE, Span, likeness, word_edits
from fstgec.text.spacing import HYPHEN

WORD, GAP = 0, 1
OTHER, SPELL, DELETE = "<other>", "<spell>", "<delete>"
_FORMS = """noun:base noun:plural verb:base verb:third verb:past verb:participle verb:gerund
adj:base adj:comparative adj:superlative""".split()
OPERATIONS = (
    *(OTHER, SPELL, DELETE, "<capital>", "<lower>", "<merge>", "<hyphen>", "<possessive>"),
    *(f"<{form}>" for form in _FORMS),
    *(f"<{way}:{places}>" for way in ("right", "left") for places in range(1, MAX_MOVE + 1)),
)
MAX_PHRASE = 3

type Tag = tuple[int, int, str]
"""A position, `WORD` or `GAP`, and the tag there."""


def tags_of(source: Sequence[str], target: Sequence[str], lexicon: Lexicon) -> list[Tag]:
    """Return the tags that turn one sentence into another. What no tag can say is `OTHER`."""
    old, new = uncapitalised(source, lexicon), uncapitalised(target, lexicon)
    tags: list[Tag] = []
    edits = word_edits(old, new)
    for edit in edits:
        start, end, words = edit
        if words == (HYPHEN,) and 0 < start == end < len(old):
            tags.append((start - 1, WORD, "<hyphen>"))
        elif start == end:
            tags.append((start, GAP, _phrase(words)))
        elif operation := next(_operations(old, edit, lexicon), None):
            tags.append(operation)
        elif end - start == 1:
            tags.append((start, WORD, _phrase(words)))
        else:
            tags += [(at, WORD, OTHER) for at in range(start, end)]
    first_is_kept = source and target and not (edits and edits[0].start == 0)
    if first_is_kept and source[0] != target[0]:
        tags.append((0, WORD, "<capital>" if source[0].islower() else "<lower>"))
    starts = {*pairwise(target)} - {*pairwise(source)}
    for at, (stop, word) in enumerate(pairwise(source), 1):
        if stop in STOPS and (stop, word.title()) in starts:
            if not any(edit.start <= at < edit.end for edit in edits):
                tags.append((at, WORD, "<capital>"))
    return tags


def expand(
    words: Sequence[str], lowered: Sequence[str], tag: Tag, lexicon: Lexicon
) -> Iterator[Span]:
    """Yield the edits that a tag stands for. `lowered` is `uncapitalised(words)`."""
    at, slot, name = tag
    if name in ("<capital>", "<lower>"):
        word = words[at]
        changed = word[0].upper() + word[1:] if name == "<capital>" else word.lower()
        if changed != word and (name == "<capital>" or not starts_sentence(words, at)):
            yield Span(at, at + 1, (changed,))
        return
    if name in OPERATIONS:
        edits = _apply(lowered, at, name, lexicon) if slot == WORD else []
    else:
        edits = [Span(at, at + (slot == WORD), (*name.split(" "),))]
    for edit in edits:
        edit = recased(words, lowered, edit)
        if edit.words != (*words[edit.start : edit.end],):
            yield edit


def _phrase(words: Sequence[str]) -> str:
    phrase = " ".join(words)
    return phrase if len(words) <= MAX_PHRASE and "<" not in phrase else OTHER


def _operations(words: Sequence[str], edit: Span, lexicon: Lexicon) -> Iterator[Tag]:
    """Yield the operations that make an edit, the most telling first."""
    start, end, new = edit
    word = words[start]
    if not new:
        yield start, WORD, DELETE
    if end - start == 1 and new == (word[0].upper() + word[1:],):
        yield start, WORD, "<capital>"
    if end - start == 1 and new == (word.lower(),):
        yield start, WORD, "<lower>"
    for name in OPERATIONS[5:]:
        at = end - 1 if name.startswith("<left") else start
        if edit in _apply(words, at, name, lexicon):
            yield at, WORD, name
    if end - start == 1 and word.isalpha() and likeness(word, "".join(new)) > 0.55:
        if max(map(lexicon.level, (word, *new[: 2 - len(new)]))) > COMMON:
            yield start, WORD, SPELL


def _apply(words: Sequence[str], at: int, name: str, lexicon: Lexicon) -> list[Span]:
    word, (does, _, detail) = words[at], name[1:-1].partition(":")
    match does:
        case "delete":
            return [Span(at, at + 1, ())]
        case "merge" | "hyphen" if word.isalnum() and "".join(words[at + 1 : at + 2]).isalnum():
            return [Span(at, at + 2, (("-" * (does == "hyphen")).join(words[at : at + 2]),))]
        case "possessive" if len(word) > 3 and word.endswith("s"):
            return [Span(at, at + 1, (word[:-1], "'s"))]
        case "right" if (end := at + 1 + int(detail)) <= len(words):
            return [Span(at, end, (*words[at + 1 : end], word))]
        case "left" if (start := at - int(detail)) >= 0:
            return [Span(start, at + 1, (word, *words[start:at]))]
        case "noun" | "verb" | "adj":
            return [Span(at, at + 1, (form,)) for form in lexicon.forms(word, does, detail)]
    return []

"""The edit operations of a rule, as features (Junczys-Dowmunt and Grundkiewicz 2016)."""

from collections import Counter
from collections.abc import Sequence

from fstgec.candidates.lexicon import RARE
from fstgec.formats.grammars import Rule, Side, gap_label
from fstgec.smt.morphology import Morphology
from fstgec.smt.patterns import PHRASE, STEM
from fstgec.text.diff import word_edits

_ARTICLES = frozenset({"a", "an", "the"})
_PREPOSITIONS = frozenset("about at by for from in into of on to with".split())


def operations(rule: Rule, morphology: Morphology) -> Counter[str]:
    """Count a rule's edits by operation and by the kind of word, its gaps and its context."""
    source, target = _slots(rule.source), _slots(rule.target)
    labels = [*map(gap_label, rule.source)]
    found = Counter(
        length=len(target) - len(source),
        context=len(source),
        gaps=labels.count(PHRASE),
        stems=labels.count(STEM),
    )
    for start, end, new in word_edits(source, target):
        old = source[start:end]
        found["context"] -= len(old)
        if sorted(old) == sorted(new):
            found["moves"] += 1
        else:
            found["insertions" if not old else "substitutions" if new else "deletions"] += 1
            found[_kind(old, new, morphology)] += 1
    return found


def _slots(side: Side) -> list[str]:
    """Return one string for each word or phrase gap: a stem is joined to its suffix."""
    slots: list[str] = []
    for symbol in side:
        if slots and gap_label(slots[-1]) == STEM:
            slots[-1] += " " + symbol
        else:
            slots.append(symbol)
    return slots


def _kind(old: Sequence[str], new: Sequence[str], morphology: Morphology) -> str:
    words = {word.lower() for word in (*old, *new)}
    if not any(character.isalnum() for word in words for character in word):
        return "punctuation"
    # Language models take any word in capitals for a rare name, and would gladly lose it.
    if any(len(word) > 1 and word.isupper() and word[0] != "[" for word in old):
        return "capitals"
    if "".join(old).lower() == "".join(new).lower():
        return "orthography"
    if words <= _ARTICLES:
        return "article"
    if words <= _PREPOSITIONS:
        return "preposition"
    if len(old) == len(new) == 1:
        if " " in old[0] and " " in new[0]:
            changes = [(old[0].split()[1], new[0].split()[1])]
        else:
            changes = morphology.changes(old[0], new[0])
        if changes:
            if {*changes[0]} == {"+verb.base", "+verb.third"}:
                return "agreement"
            suffixes = "".join(changes[0])
            return "noun" if "+noun" in suffixes else "tense" if ".past" in suffixes else "form"
        if old[0].isalpha() and morphology.lexicon.level(old[0]) >= RARE:
            return "spelling"
    return "other"

"""What the words before a verb settle about its form."""

from collections.abc import Sequence

from fstgec.candidates.lexicon import Lexicon

_BEFORE_PARTICIPLES = frozenset("has have had having 've be been being".split())
_ADVERBS = frozenset("not n't never already just also always ever often since".split())
_BE, _CLAUSES = frozenset({"is", "was", "were"}), frozenset("what whatever who where how".split())
_MODALS = frozenset("can could will would shall should may might must need dare".split())
_IS_SINGULAR = {"he": True, "she": True, "it": True, "we": False, "you": False, "they": False}


def disagrees(words: Sequence[str], at: int, lexicon: Lexicon) -> bool:
    """Does a verb disagree with a pronoun that opens the sentence, perhaps after an adverb?"""
    *others, subject, verb = "", *(word.lower() for word in words[: at + 1])
    paradigms = lexicon.paradigms
    if subject not in _IS_SINGULAR or verb.endswith("s") == _IS_SINGULAR[subject]:
        return False
    # After a verb it may be in a question, and "it" or "you" may be an object.
    is_clear = at == 1 or (
        subject not in ("it", "you")
        and others[-1] not in _MODALS
        and not any(each.part_of_speech == "verb" for each in paradigms(others[-1]))
    )
    is_past = any(("past", verb) in each.forms for each in paradigms(verb))
    return is_clear and verb not in _MODALS and not is_past


def needed_forms(words: Sequence[str], at: int, lexicon: Lexicon) -> tuple[str, ...]:
    """Return the participles of an irregular past that follows "have" or a non-finite "be"."""
    word, forms = words[at], lexicon.forms
    helper = next((w for w in reversed(words[max(0, at - 2) : at]) if w not in _ADVERBS), "")
    if helper not in _BEFORE_PARTICIPLES or word.endswith("ed") or not lexicon.is_past(word):
        return ()
    paradigms = lexicon.paradigms(word)
    is_participle = any(("participle", word) in each.forms for each in paradigms)
    return () if is_participle or word in _BE else forms(word, "verb", "participle")


def may_be_two_verbs(words: Sequence[str], at: int) -> bool:
    """Is a doubled word perhaps right, as in "we do do that" or "what it is is clear"?"""
    word = words[at]
    return word == "do" or (word in _BE and any(each.lower() in _CLAUSES for each in words[:at]))

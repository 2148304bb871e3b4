"""Other forms of a word: inflected, derived, and irregular where a regular one was made up."""

from collections.abc import Iterator

from fstgec.candidates.candidate import Offer, Prices
from fstgec.candidates.lexicon import Lexicon, Paradigm

_REGULAR_ENDINGS = {
    "ed": ("past", "participle"),
    "d": ("past", "participle"),
    "en": ("participle",),
    "ing": ("gerund",),
    "es": ("plural", "third"),
    "s": ("plural", "third"),
    "er": ("comparative",),
    "est": ("superlative",),
}
_DERIVATIONS = [
    tuple(pair.split(":")[::way])
    for pair in (
        ":ly y:ily le:ly ic:ically nce:nt ncy:nt y:ic y:ical ic:ical :al e:al :ful y:iful :ness "
        "y:iness e:ion :ion e:ation :ation :ment :ity e:ity ble:bility :y :ty :ous e:ive :ive "
        "ion:ive :ance :ence :th d:se ve:f ve:fe se:ce"
    ).split()
    for way in (1, -1)
]


def regularised(word: str, lexicon: Lexicon) -> list[str]:
    """Return the true forms for a word inflected by rule: "ate" and "eaten" for "eated"."""
    forms = []
    for ending, tags in _REGULAR_ENDINGS.items():
        stem = word.removesuffix(ending)
        if stem == word or len(stem) < 2 or (ending == "d" and stem[-1] != "e"):
            continue
        stems = [stem, stem + "e"] if ending[0] in "ei" else [stem]
        stems += [stem[:-1]] * (stem[-1] == stem[-2]) + [stem[:-1] + "y"] * (stem[-1] == "i")
        for paradigm in (found for stem in stems for found in lexicon.paradigms(stem)):
            tagged = [form for tag, form in paradigm.forms if tag in tags]
            if not tagged and paradigm.part_of_speech == "noun" and "plural" in tags:
                tagged = [paradigm.forms[0][1]]  # A mass noun.
            forms += [form for form in tagged if form != paradigm.forms[0][1]] or tagged
    return [form for form in dict.fromkeys(forms) if form != word]


def inflections(word: str, lexicon: Lexicon, prices: Prices, as_verb: bool | None) -> list[Offer]:
    """Return the other forms of a lower-case word. `as_verb` is what its context suggests."""
    paradigms = lexicon.paradigms(word)
    if as_verb is None:
        as_verb = any(is_mostly_verb(paradigm, lexicon) for paradigm in paradigms)
    # "need" and "needs" are both noun and verb: the likelier reading names the edit.
    paradigms.sort(key=lambda paradigm: (paradigm.part_of_speech == "verb") != as_verb)
    offers = {}
    for paradigm in paradigms:
        own = {tag for tag, form in paradigm.forms if form == word}
        if "base" in own:
            own.discard("plural")  # Most nouns are also listed as mass nouns.
        for tag, form in paradigm.forms:
            if form not in offers and form != word and tag not in own:
                kind = _kind(paradigm.part_of_speech, own, tag)
                features = {f"to-{tag}": 1, f"{kind}-frequency": _rise(word, form, lexicon)}
                offers[form] = prices.offer(1, [form], kind, **features)
    for form in _derived(word, lexicon):
        rise = _rise(word, form, lexicon)
        offers.setdefault(form, prices.offer(1, [form], "word-form", word_form_frequency=rise))
    return [*offers.values(), *_phrases(word, paradigms, prices)]


def gerunds(word: str, lexicon: Lexicon, prices: Prices) -> Iterator[Offer]:
    """Yield the -ing form that may stand for "to" and this word."""
    for paradigm in lexicon.paradigms(word):
        forms = dict(paradigm.forms)
        if forms["base"] == word and "gerund" in forms:
            yield prices.offer(2, [forms["gerund"]], "verb-form", infinitive=1)


def _phrases(word: str, paradigms: list[Paradigm], prices: Prices) -> Iterator[Offer]:
    for paradigm in paradigms:
        base = paradigm.forms[0][1]
        if ("gerund", word) in paradigm.forms:
            yield prices.offer(1, ["to", base], "verb-form", infinitive=1)
        if word == base + "s" and paradigm.part_of_speech == "noun":
            yield prices.offer(1, [base, "'s"], "possessive")


def _kind(part_of_speech: str, own: set[str], tag: str) -> str:
    if part_of_speech != "verb":
        return "noun-number" if part_of_speech == "noun" else "comparison"
    present = {"base", "third"}
    if own & present and tag in present:
        return "agreement"
    if (own & present and tag == "past") or ("past" in own and tag in present):
        return "tense"
    return "verb-form"


def is_mostly_verb(paradigm: Paradigm, lexicon: Lexicon) -> bool:
    if paradigm.part_of_speech != "verb":
        return False
    seen = {tag: lexicon.entry(form).frequency for tag, form in reversed(paradigm.forms)}
    return 2 * (seen.get("past", 0) + seen.get("gerund", 0)) > seen["base"] + seen.get("third", 0)


def _rise(word: str, form: str, lexicon: Lexicon) -> float:
    """Language models favour frequent words, right or wrong; this feature lets tuning undo it."""
    return lexicon.log_frequency(form) - lexicon.log_frequency(word)


def _derived(word: str, lexicon: Lexicon) -> Iterator[str]:
    for old, new in _DERIVATIONS:
        if word.endswith(old) and len(stem := word.removesuffix(old)) >= 4:
            if lexicon.entry(stem + new).level <= 35:
                yield stem + new

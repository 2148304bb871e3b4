"""Why an edit is made, in a few plain words."""

_REASONS = {
    "agreement": "the verb should agree with its subject",
    "article": "the next word's first sound decides between a and an",
    "auxiliary": "the helping verb",
    "capital": "the capital letter does not fit here",
    "comparison": "another degree of comparison fits here",
    "confusion": "these words are easily confused",
    "custom": "your own rules prefer this",
    "determiner": "the article or determiner",
    "dialect": "the chosen dialect spells it this way",
    "inflection": "this word has an irregular form",
    "merge": "this is written as one word",
    "noun-number": "the noun should change between singular and plural",
    "possessive": "the possessive ending",
    "preposition": "the preposition",
    "pronoun": "the pronoun",
    "punctuation": "the punctuation mark",
    "repeat": "the word is written twice",
    "run-on": "a new sentence starts here",
    "smt": "the translation system prefers this wording",
    "spelling": "the word is misspelt",
    "split": "these are separate words",
    "system": "the combined systems prefer this wording",
    "tense": "another tense fits here",
    "verb-form": "another form of the verb is needed here",
    "word-form": "another part of speech is needed here",
    "word-order": "the words are out of order",
    "wording": "this is the more usual wording",
}


def reason(kind: str, original: str, replacement: str) -> str:
    if kind == "capital" and replacement[:1].isupper():
        return "this word needs a capital"
    said = _REASONS.get(kind, f"the grammar `{kind}` prefers this")
    if kind not in (
        "auxiliary",
        "determiner",
        "possessive",
        "preposition",
        "pronoun",
        "punctuation",
    ):
        return said
    fault = (
        "is not needed" if not replacement.strip() else "does not fit" if original else "is missing"
    )
    return f"{said} {fault}"

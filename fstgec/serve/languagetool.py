"""The requests and answers of LanguageTool's `/v2/check`."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

from fstgec import __version__
from fstgec.errors import InputError
from fstgec.results import Correction, Edit
from fstgec.serve.annotated import Annotated
from fstgec.text.documents import Document

_VARIANTS = {
    "US": "US",
    "GB": "GB",
    "AU": "Australian",
    "CA": "Canadian",
    "NZ": "New Zealand",
    "ZA": "South African",
}
_NAMES = {"en": "English"} | {f"en-{code}": f"English ({name})" for code, name in _VARIANTS.items()}
LANGUAGES = [{"name": name, "code": "en", "longCode": code} for code, name in _NAMES.items()]
_GRAMMAR = "GRAMMAR", "Grammar", "grammar"
_CATEGORIES = {
    **dict.fromkeys(
        ("spelling", "split", "merge", "dialect"), ("TYPOS", "Possible Typo", "misspelling")
    ),
    **dict.fromkeys(("punctuation", "run-on"), ("PUNCTUATION", "Punctuation", "typographical")),
    "capital": ("CASING", "Capitalization", "typographical"),
    "confusion": ("CONFUSED_WORDS", "Commonly Confused Words", "grammar"),
}
_CONTEXT = 40

type Json = dict[str, Any]


class Check:
    """One request, checked."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        if ("text" in fields) == ("data" in fields):
            raise InputError("give exactly one of `text` and `data`")
        if "language" not in fields:
            raise InputError("`language` is missing; give en-US or auto, for example")
        codes, wanted = {code.lower(): code for code in _NAMES}, [fields["language"].lower()]
        if wanted == ["auto"]:
            wanted = [*_listed(fields.get("preferredVariants", "").lower()), "en-us"]
        if not (language := next((codes[code] for code in wanted if code in codes), None)):
            raise InputError(f"`language` must be auto or one of {', '.join(_NAMES)}")
        self._language, self._only = language, fields.get("enabledOnly") in ("true", "yes")
        self._on, self._off = (
            {
                *_listed(fields.get(f"{state}Rules", "")),
                *_listed(fields.get(f"{state}Categories", "")),
            }
            for state in ("enabled", "disabled")
        )
        if self._only and not self._on:
            raise InputError("`enabledOnly` needs `enabledRules` or `enabledCategories`")
        # Some plug-ins ask a second time for the rules that span sentences, and we have none.
        self.asks_nothing = fields.get("mode") == "textLevelOnly"
        has_text = "text" in fields
        self.text = (
            Annotated.of_text(fields["text"]) if has_text else Annotated.of_data(fields["data"])
        )

    def answer(self, document: Document, correction: Correction) -> Json:
        text, language = self.text, {"name": _NAMES[self._language], "code": self._language}
        spans = [(each.tokens[0].start, each.tokens[-1].end) for each in document.sentences()]
        matches = []
        for edit in text.matches([*filter(self._is_wanted, correction.edits)]):
            start, end = spans[max(0, bisect_right(spans, edit.start, key=lambda s: s[0]) - 1)]
            matches.append(self._match(edit) | {"sentence": text.read[start:end]})
        software = {"name": "fstgec", "version": __version__, "buildDate": "", "apiVersion": 1}
        return {
            "software": software | {"premium": False, "status": ""},
            "warnings": {"incompleteResults": False},
            "language": language | {"detectedLanguage": language | {"confidence": 1.0}},
            "matches": matches,
            "sentenceRanges": [[*map(text.units, text.span(*span))] for span in spans],
        }

    def _is_wanted(self, edit: Edit) -> bool:
        rule, category = _rule(edit.kind), _CATEGORIES.get(edit.kind, _GRAMMAR)[0]
        if self._only:
            return bool(self._on & {rule, category}) and rule not in self._off
        return rule not in self._off and (category not in self._off or rule in self._on)

    def _match(self, edit: Edit) -> Json:
        start, end = map(self.text.units, self.text.span(edit.start, edit.end))
        read, (category, name, issue) = self.text.read, _CATEGORIES.get(edit.kind, _GRAMMAR)
        before = "..." * (edit.start > _CONTEXT) + read[max(0, edit.start - _CONTEXT) : edit.start]
        after = read[edit.end : edit.end + _CONTEXT] + "..." * (edit.end + _CONTEXT < len(read))
        excerpt, title = re.sub(r"\s", " ", before + edit.original + after), edit.kind.capitalize()
        lead = len(before.encode("utf-16-le", "surrogatepass")) // 2
        return {
            "message": f"{edit.reason[0].upper()}{edit.reason[1:]}.",
            "shortMessage": title,
            "replacements": [{"value": edit.replacement}],
            "offset": start,
            "length": end - start,
            "context": {"text": excerpt, "offset": lead, "length": end - start},
            "type": {"typeName": "UnknownWord" if edit.kind == "spelling" else "Other"},
            "rule": {
                "id": _rule(edit.kind),
                "description": title,
                "issueType": issue,
                "category": {"id": category, "name": name},
                "confidence": round(edit.confidence, 3),
            },
            "ignoreForIncompleteSentence": False,
            "contextForSureMatch": 0,
        }


def _rule(kind: str) -> str:
    return kind.upper().replace("-", "_")


def _listed(names: str) -> list[str]:
    return names.replace(",", " ").split()

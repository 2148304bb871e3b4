"""The lexicon, from SCOWL's word lists, LemmInflect's table and a corpus."""

import json
import math
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from fstgec.candidates.lexicon import LISTED, RARE, UNLISTED, VERSION, shape, sound_key
from fstgec.errors import InputError
from fstgec.files import read_lines, replacing
from fstgec.train.classes import induce_classes
from fstgec.train.corpus import Corpus

_MIN_COUNT = 4
_MIN_CLASS_COUNT = 15
_SHAPES = [shape(example) for example in ("1", "A", "a-b", "a")]
_TAGS = {
    "noun": ("base", "plural"),
    "verb": ("base", "past", "participle", "gerund", "third"),
    "adj": ("base", "comparative", "superlative"),
}


def train_lexicon(corpus: Corpus, scowl: Path, inflections: Path, output: Path) -> None:
    """Write a lexicon. `scowl` is a folder of lists, `inflections` LemmInflect's infl_lu.csv.gz."""
    levels = read_levels(scowl)
    counts = dict(zip(corpus.words[1:], corpus.counts[1:].tolist(), strict=True))
    paradigms = sorted(set(_paradigms(inflections, levels, counts)))
    with replacing(output) as target, zipfile.ZipFile(target, "w") as archive:
        classes = _classes(corpus)
        frequent = (word for word, seen in counts.items() if seen >= _MIN_COUNT and word.isalpha())
        rows = [
            f"{word}\t{levels.get(word, UNLISTED)}\t{counts.get(word, 0)}\t"
            + classes.get(word, "\t")
            for word in sorted({*levels, *classes, *frequent})
        ]
        header = {"version": VERSION, "starts_with_vowel": _first_sounds(corpus)}
        for name, text in (
            ("lexicon.json", json.dumps(header)),
            ("words.tsv", "\n".join(rows)),
            ("inflections.tsv", "\n".join(paradigms)),
        ):
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, 9)


def read_levels(folder: Path) -> dict[str, int]:
    """Return each word's level, over all dialects. Possessives are left out."""
    levels: dict[str, int] = {}
    for path in sorted(folder.glob("*-*.[0-9][0-9]")):
        level = int(path.suffix[1:])
        if path.name.startswith("special") or level > RARE:
            continue
        if "variant_2" in path.name or "variant_3" in path.name:
            level = max(level, RARE if "variant_3" in path.name else LISTED)
        for word in read_lines(path):
            if not word.endswith("'s") or "contractions" in path.name:
                levels[word] = min(level, levels.get(word, UNLISTED))
    if not levels:
        raise InputError(f"{folder}: no SCOWL lists here, such as english-words.10")
    return levels


def _paradigms(path: Path, levels: Mapping[str, int], counts: Mapping[str, int]) -> Iterator[str]:
    for row in read_lines(path):
        base, _, rest = row.partition(",")
        part_of_speech, *cells = rest.split(",")
        if part_of_speech not in _TAGS or not base.islower():
            continue
        if part_of_speech == "verb" and len(cells) > 1:
            cells[1] = cells[1] or cells[0]
        forms = [
            f"{tag}={form}"
            for tag, cell in zip(_TAGS[part_of_speech], [base, *cells], strict=False)
            for form in cell.split("/")
            if levels.get(form, UNLISTED) <= LISTED
        ]
        if counts.get(base, 0) >= _MIN_COUNT and forms and forms[0] == f"base={base}":
            yield "\t".join([part_of_speech, *forms])


def _classes(corpus: Corpus) -> dict[str, str]:
    """Return the class and -ln P(word | class) of each frequent word and each shape."""
    numbers = {word: number for number, word in enumerate(["\n", *_SHAPES])}
    pooled = [
        numbers.setdefault(word if seen >= _MIN_CLASS_COUNT else shape(word), len(numbers))
        for word, seen in zip(corpus.words[1:], corpus.counts[1:], strict=True)
    ]
    ids = np.array([0, *pooled], np.int32)[corpus.ids]
    assigned = induce_classes(list(numbers), ids)
    counts = np.bincount(ids, minlength=len(numbers)) + 1
    totals = np.bincount(assigned, weights=counts)
    return {
        word: f"c{assigned[number]}\t{math.log(totals[assigned[number]] / counts[number]):.1f}"
        for word, number in numbers.items()
        if number
    }


def _first_sounds(corpus: Corpus) -> dict[str, bool | None]:
    """Learn from "a" and "an" which beginnings of words are said with a vowel.

    A prefix is kept if its evidence overrules that of the next shorter one.
    """
    votes: defaultdict[str, Counter[bool]] = defaultdict(Counter)
    for article in {"a", "an"} & set(corpus.words):
        following = corpus.ids[1:][corpus.ids[:-1] == corpus.words.index(article)]
        for number, seen in Counter(following.tolist()).items():
            key = sound_key(corpus.words[number])
            for length in range(1, len(key) + 1) if key[0].isalnum() else ():
                votes[key[:length]][article == "an"] += seen
    verdicts: dict[str, bool | None] = {}
    kept = {}
    for prefix, vote in sorted(votes.items()):
        inherited = verdicts[prefix] = verdicts.get(prefix[:-1])
        share = vote[True] / vote.total()
        if vote.total() >= 5:
            verdicts[prefix] = True if share > 0.8 else False if share < 0.2 else None
            if verdicts[prefix] is None and len(prefix) > 1 and vote.total() < 20:
                verdicts[prefix] = inherited
        if verdicts[prefix] != inherited:
            kept[prefix] = verdicts[prefix]
    return kept

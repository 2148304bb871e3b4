"""The table of spellings that only American or only British English has, from SCOWL's lists."""

import re
from collections.abc import Iterator
from pathlib import Path

from fstgec.candidates.dialects import HEADER
from fstgec.errors import InputError
from fstgec.files import join_lines, read_lines, replacing

_LEVEL = 60
_DIFFERENCES = [
    (*pair.split(":"),)
    for pair in (
        "our:or is:iz ys:yz re:er red:ered ring:ering ll:l l:ll ence:ense ae:e oe:e ogue:og mme:m "
        "ey:ay yre:ire que:ck ium:um ough:ow oul:ol ous:us sc:sk ke:cu yj:aj ellery:elry os:oz "
        "ise:ice ising:icing ph:f aero:air ey:y eys:ies eing:ing ea:a gem:gm "
        "pp:p ught:ft iality:ialty"
    ).split()
]
"""The ways in which a British spelling differs from the American one."""


def train_dialects(scowl: Path, output: Path) -> None:
    def listed(name: str) -> set[str]:
        paths = (p for p in scowl.glob(f"{name}-words.[0-9][0-9]") if int(p.suffix[1:]) <= _LEVEL)
        return {word for path in paths for word in read_lines(path) if word.isalpha()}

    shared, american, british = map(listed, ("english", "american", "british"))
    if not (american and british):
        raise InputError(f"{scowl}: no SCOWL lists here, such as british-words.10")
    rows = []
    for name, own, other, way in (("gb", british, american, 1), ("us", american, british, -1)):
        for word in sorted(own - other - shared):
            once = [*_changed(word, way)]
            twice = [again for each in once for again in _changed(each, way)]
            found = [each for each in once + twice if each in other]
            if found := found or [each for each in once if each in shared]:
                rows.append(f"{word}\t{name}\t{found[0]}")
    with replacing(output) as target:
        target.write_text(join_lines([HEADER, *rows]), encoding="utf-8")


def _changed(word: str, way: int) -> Iterator[str]:
    for old, new in (pair[::way] for pair in _DIFFERENCES):
        for found in re.finditer(old, word):
            yield word[: found.start()] + new + word[found.end() :]

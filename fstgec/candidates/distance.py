"""How unlikely a misspelling is: an edit distance that knows which slips are common."""

from itertools import pairwise, permutations

_VOWELS = "aeiouy"
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SOUND_ALIKE = ("ckq", "csz", "cst", "gj", "fv", "vw", "bv", "mn", "lr", "bp", "dt", "xs", "gq")
_SUBSTITUTIONS: dict[tuple[str, ...], float] = {
    **{pair: 1.0 for row in _KEY_ROWS for keys in pairwise(row) for pair in permutations(keys)},
    **{pair: 0.8 for letters in _SOUND_ALIKE for pair in permutations(letters, 2)},
    **dict.fromkeys(permutations(_VOWELS, 2), 0.7),
}
_OTHER_SUBSTITUTION, _SWAP, _FIRST_LETTER = 1.4, 0.6, 0.5


def _gap_costs(word: str, consonant: float) -> list[float]:
    """Return the cost of each letter of a word having no counterpart."""
    return [
        0.4 if letter in (before, "'") else 0.7 if letter in "aeiouh" else consonant
        for before, letter in pairwise(" " + word)
    ]


def distance(typed: str, meant: str) -> float:
    """Return the cost of typing one lower-case word for another. An average slip costs 1."""
    extra, missing = _gap_costs(typed, 1.1), _gap_costs(meant, 0.9)
    above = [0.0]
    for cost in missing:
        above.append(above[-1] + cost)
    two_above = above
    for row, letter in enumerate(typed):
        here = [above[0] + extra[row]]
        for column, wanted in enumerate(meant):
            cost = above[column]
            if letter != wanted:
                cost += _SUBSTITUTIONS.get((letter, wanted), _OTHER_SUBSTITUTION)
                if row and column and letter == meant[column - 1] and wanted == typed[row - 1]:
                    cost = min(cost, two_above[column - 1] + _SWAP)
            here.append(min(cost, above[column + 1] + extra[row], here[-1] + missing[column]))
        two_above, above = above, here
    return above[-1] + _FIRST_LETTER * (typed[0] != meant[0])

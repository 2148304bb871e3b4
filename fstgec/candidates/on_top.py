"""E's candidates on top of another system's edits."""

from collections.abc import Sequence

from fstgec.candidates.candidate import Candidate, Prices


def on_top(
    words: Sequence[str],
    own: Sequence[Candidate],
    edits: Sequence[Candidate],
    path: Sequence[int],
    further: Sequence[Candidate],
    prices: Prices,
) -> list[Candidate]:
    """Return the source's `own` candidates, with those of what a path of one-word `edits` spells.

    One that changes the word of an edit stands for both, and names that edit as its `base`.
    """
    origins: list[tuple[int, int]] = []
    at = 0
    for number in path:
        edit = edits[number]
        origins += [(kept, -1) for kept in range(at, edit.start)]
        origins += [(edit.start, number)] * len(edit.words)
        at = edit.end
    origins += [(kept, -1) for kept in range(at, len(words) + 1)]
    found = {(*each[:3], -1): each for each in own}
    for each in further:
        (start, base), length = origins[each.start], each.end - each.start
        if origins[each.start : each.end] == [(start + n, -1) for n in range(length)]:
            each = each._replace(start=start, end=start + length)
        elif base >= 0 and length == 1 and each.words:
            first, second = edits[base], (("second-edit", 1.0),)
            each = each._replace(
                start=first.start,
                end=first.end,
                features=first.features + each.features + second,
                cost=first.cost + each.cost + prices.weigh(second),
                base=base,
            )
        else:
            continue
        if each.words != (*words[each.start : each.end],):
            found.setdefault((*each[:3], each.base), each)
    # A system that offers other changes has weighed these too, which tells against them.
    doubt = (("smt-on-top", 1.0),)
    price = prices.weigh(doubt)
    return sorted(
        each._replace(features=each.features + doubt, cost=each.cost + price)
        for each in found.values()
    )

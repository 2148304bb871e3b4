"""Word classes, induced from the classes of each word's neighbours."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_ENDING = re.compile(r"(?:ing|ed|ly|(?<![sui])s)$")


def induce_classes(
    words: Sequence[str], ids: NDArray[np.int32], *, classes: int = 400, alone: int = 200
) -> NDArray[np.int64]:
    """Return a class for each word of a text given as indices into `words`.

    The `alone` most frequent words get a class each. The others move, a random half at a time, to
    the class whose neighbours are most like their own. Words with different endings or case never
    share a class, since telling "dog" from "dogs" is what the classes are for.
    """
    size = len(words)
    bigrams = sparse.coo_array(
        (np.ones(len(ids) - 1, np.float32), (ids[:-1], ids[1:])), shape=(size, size)
    ).tocsr()
    counts = np.bincount(ids, minlength=size)
    assigned, allowed = _first_guess(words, counts, classes, alone)
    random = np.random.default_rng(0)
    # The root keeps a class from being defined by its most frequent member alone.
    damping = sparse.diags_array(1 / np.sqrt(np.maximum(counts, 1), dtype=np.float32))
    for _ in range(40):
        member = sparse.csr_array(
            (np.ones(size, np.float32), (np.arange(size), assigned)), (size, allowed.shape[1])
        )
        neighbours = damping @ sparse.hstack([bigrams @ member, bigrams.T @ member]).tocsr()
        profile = (member.T @ neighbours).toarray() + np.float32(1e-3)
        fit = neighbours @ np.log(profile / profile.sum(axis=1, keepdims=True)).T
        best = np.where(allowed, fit, -np.inf).argmax(axis=1)
        assigned = np.where(random.random(size) < 0.6, best, assigned)
    return assigned


def _first_guess(
    words: Sequence[str], counts: NDArray[np.int64], classes: int, alone: int
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Deal the words of each family out to its classes; also say which classes each may join."""
    families: dict[object, list[int]] = {}
    for rank, index in enumerate(np.argsort(-counts, kind="stable")):
        word = words[index]
        ending = _ENDING.search(word) if word.islower() else None
        family = (word[0].isupper(), word[0].isalpha(), ending and ending[0])
        families.setdefault(rank if rank < alone or not index else family, []).append(index)
    # Names are many, but their classes say little about grammar.
    weights = [
        np.sqrt(counts[members]).sum() * (0.2 if words[members[0]][0].isupper() else 1)
        for members in families.values()
    ]
    shares = np.maximum(1, np.array(weights) * (classes - alone) // sum(weights)).astype(int)
    assigned = np.zeros(len(words), np.int64)
    allowed = np.zeros((len(words), shares.sum()), np.bool_)
    for members, share, end in zip(families.values(), shares, shares.cumsum(), strict=True):
        assigned[members] = end - share + np.arange(len(members)) % share
        allowed[members, end - share : end] = True
    return assigned, allowed

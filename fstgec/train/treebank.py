"""Trees with errors put in, for the second stage of the parser."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from random import Random

from fstgec.candidates.candidate import Candidate, apply_candidates
from fstgec.formats.trees import Tree
from fstgec.text.diff import Span, word_edits
from fstgec.train.corrupt import Corrupter


def corrupted(
    trees: Sequence[Tree], corrupter: Corrupter, random: Random, tagged: Sequence[Tree] = ()
) -> Iterator[Tree]:
    """Yield each tree that admits an error, with one. It keeps the structure that was meant.

    A wrong word keeps the right one's tag. An extra word takes its commonest in `tagged`.
    """
    leaves = Counter(leaf for tree in tagged or trees for leaf in tree.nodes() if leaf.word)
    tags = {leaf.word: leaf.label for leaf, _ in reversed(leaves.most_common())}
    for tree in trees:
        words = tree.words()
        faulty = apply_candidates(
            words, (Candidate(*each, "") for each in corrupter(words, random))
        )
        if faulty and (edits := word_edits(words, faulty)):
            yield from _changed(tree, edits, tags)


def _changed(tree: Tree, edits: Sequence[Span], tags: dict[str, str]) -> list[Tree]:
    places = count()
    written = [[leaf] for leaf in tree.nodes() if leaf.word]
    for start, end, words in edits:
        for at, word in zip(range(start, end), [*words, *[""] * end], strict=False):
            written[at][:1] = [written[at][0]._replace(word=word)] if word else []
        extra = [Tree(tags.get(word, "NN"), (), word) for word in words[end - start :]]
        if end:
            written[end - 1] += extra
        else:
            written[0] = extra + written[0]

    def rebuilt(node: Tree) -> list[Tree]:
        if node.word:
            return written[next(places)]
        children = [each for child in node.children for each in rebuilt(child)]
        return [Tree(node.label, (*children,))] if children else []

    return rebuilt(tree)

"""Training RNNsearch on sentences, and its speller on misspelt words."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from string import ascii_lowercase

from fstgec.candidates.lexicon import LISTED, Lexicon
from fstgec.files import make_folder
from fstgec.formats.pairs import Pair
from fstgec.recurrent.member import RESPELT
from fstgec.recurrent.network import EncoderDecoder, Shape
from fstgec.recurrent.rnnsearch import SPELLER
from fstgec.recurrent.vocabulary import END, RESERVED, UNK, Vocabulary, Words
from fstgec.smt.align import Aligner
from fstgec.smt.clean import clean
from fstgec.store import ABOUT, WEIGHTS, reading, write_model
from fstgec.text.diff import likeness, word_edits
from fstgec.text.spacing import plain
from fstgec.train.recurrent import Run, Translation, Vectors, frequent, size_of, start_from

_WORDS, _GENERATED = 30_000, 1500
_CONFIG = """\
# Corrects with this model alone: its n-best list is I, and nothing else has a say.
version = 1
preset = "ngram"
propose = false
ngram.weight = 0.0
document.surcharge = 0.0
caution.surcharge = 0.0
penalties.smt = 0.0

[lattice]
rnnsearch = "."

[features]
smt = 1.0
"""
_SILENT = "smt-length smt-words smt-classes length classes rarity".split()


def _translation(source: Words, target: Words, vocabulary: Vocabulary) -> list[int]:
    """A respelt unknown word stays `<UNK>`: the model cannot see it, and would learn to guess."""
    written, at = [], 0
    for start, end, words in word_edits(source, target):
        old, new = vocabulary.ids(source[start:end]), vocabulary.ids(words)
        is_respelt = old == [UNK] and len(new) == 1 and likeness(source[start], words[0]) > RESPELT
        written += vocabulary.ids(source[at:start]) + (old if is_respelt else new)
        at = end
    return [*written, *vocabulary.ids(source[at:]), END]


def train_rnnsearch(
    pairs: Sequence[Pair],
    dev: Sequence[Pair],
    vectors: Vectors,
    speller: Path | None,
    hidden: int,
    run: Run,
) -> None:
    """Write the model, a table of unknown words' translations, a copy of a speller and a config."""
    if speller and speller.resolve() != (run.folder / SPELLER).resolve():
        with reading(speller, SPELLER):
            make_folder(run.folder / SPELLER)
            for name in ABOUT, WEIGHTS:
                shutil.copyfile(speller / name, run.folder / SPELLER / name)
    sides = [[[*map(plain, side)] for side in pair.words()] for pair in pairs]
    vocabulary = Vocabulary(frequent((target for _, target in sides), _WORDS))
    sizes = len(vocabulary.names), min(len(vocabulary.names), _GENERATED), size_of(vectors)
    model = EncoderDecoder(shape := Shape(*sizes, hidden + hidden % 2))
    start_from(vectors, model.embedding, vocabulary)
    run.fit(Translation(model, vocabulary, _translation), pairs, dev)
    rows = Aligner(clean((old, new) for old, new in sides)).table.items()
    best = {word: max(row, key=row.__getitem__) for word, row in rows if word and row}
    table = {
        w: new for w, new in best.items() if new not in (w, "") and vocabulary.ids([w]) == [UNK]
    }
    about = {"kind": "rnnsearch", "shape": asdict(shape), "words": vocabulary.words, "table": table}
    write_model(run.folder, about, model)
    (run.folder / "alone.toml").write_text(_CONFIG + "".join(f"{name} = 0.0\n" for name in _SILENT))


def train_speller(
    misspellings: Sequence[tuple[str, str]], lexicon: Lexicon, hidden: int, run: Run
) -> None:
    """The lists hold only wrong words, so listed words are added: as they are, and with slips."""
    random = Random(run.schedule.seed)
    near = [(old.lower(), new.lower()) for old, new in misspellings if likeness(old, new) > RESPELT]
    listed = [(w, count) for w, count in lexicon.listed(LISTED) if w.isalpha() and w.islower()]
    words, weights = [word for word, _ in listed], [count**0.75 for _, count in listed]
    right = [(word, word) for word in random.choices(words, k=len(near) // 2 + 1)]
    slips = [*_slips(random.choices(words, weights, k=2 * len(near)), random)]
    spelt = [each for each in near + right + slips if "".join(each).isalpha()]
    vocabulary = Vocabulary(frequent((old + new for old, new in spelt), 200))
    size = len(RESERVED) + len(vocabulary.words)
    model = EncoderDecoder(shape := Shape(size, size, 32, hidden + hidden % 2))
    pairs = [Pair(" ".join(old), " ".join(new), True) for old, new in spelt]
    run.fit(Translation(model, vocabulary, lambda _, new, own: [*own.ids(new), END]), pairs)
    about = {"kind": SPELLER, "shape": asdict(shape), "words": vocabulary.words}
    write_model(run.folder, about, model)


def _slips(words: Sequence[str], random: Random) -> Iterator[tuple[str, str]]:
    """Yield words with a letter dropped, doubled, replaced, or exchanged with the next."""
    for word in (word for word in words if len(word) > 3):
        at = random.randrange(1, len(word))
        one, other = word[at], word[at + 1 : at + 2]
        slips = other, 2 * one + other, random.choice(ascii_lowercase) + other, other + one
        yield word[:at] + random.choice(slips) + word[at + 2 :], word

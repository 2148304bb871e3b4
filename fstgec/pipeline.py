"""The one place that wires a corrector's parts together."""

from collections.abc import Iterable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from fstgec.candidates.candidate import DIALECT, Prices
from fstgec.candidates.dialects import Dialects
from fstgec.candidates.guard import Guard
from fstgec.candidates.kinds import Kinds
from fstgec.candidates.lexicon import Lexicon
from fstgec.candidates.proposer import Proposer
from fstgec.candidates.screen import Screen
from fstgec.candidates.sets import read_rules, read_word_list
from fstgec.candidates.spelling import Speller
from fstgec.candidates.tagged import TaggedScreen
from fstgec.config import (
    Config,
    LatticeSettings,
    ScorerSettings,
    Table,
    adjusted,
    config_from,
    load_config,
)
from fstgec.corrector import Pipeline
from fstgec.decode.load import Place, load_scorer, load_tagger
from fstgec.decode.scorer import WHOLE
from fstgec.decode.search import Limits, Member
from fstgec.engine import Engine, Load, Translate
from fstgec.fst.custom import Constraint, Edits, OwnEdits, check_constraint
from fstgec.fst.lists import list_lattice
from fstgec.fst.subwords import Subwords
from fstgec.ngram import ClassModel, NgramModel
from fstgec.workers import default_count

_GPU_BATCHES = 16


def build_pipeline(
    config: str | Path | Table | Config | None = None,
    *,
    device: str | None = None,
    threads: int | None = None,
    dictionary: Iterable[str] | str | PathLike[str] = (),
    dialect: str | None = None,
    disable: Iterable[str] = (),
    min_confidence: float | None = None,
    members: Sequence[Member] | None = None,
    edits: Edits | None = None,
    more_edits: Edits | None = None,
    constraint: Constraint | None = None,
) -> Pipeline:
    """Return a corrector, from a preset's name, a TOML file or a dict. The default is `neural`.

    `dictionary` holds words to accept, or is a file of them. `dialect`, `disable` and
    `min_confidence` are the config's keys, and `members` takes the place of its scorers. `edits`
    takes the place of E and `more_edits` adds to it; docs/notebooks.md has those and `constraint`.
    """
    if constraint is not None:
        check_constraint(constraint)
    if isinstance(config, dict):
        config = config_from(config)
    elif not isinstance(config, Config):
        config = load_config(config)
    config = adjusted(config, dialect, disable, min_confidence)
    if isinstance(dictionary, str | PathLike):
        dictionary = read_word_list(Path(dictionary))
    search, rules = config.search, read_rules(config.grammars)
    lexicon = Lexicon.read(config.lexicon)
    prices = Prices(config.penalties, config.features)
    listed = (word for path in config.dictionaries for word in read_word_list(path))
    speller = Speller(lexicon, prices, {*dictionary, *config.words, *listed})
    proposer = Proposer(lexicon, prices, rules, speller)
    guard = Guard(
        lexicon, speller, Dialects("any" if DIALECT in config.disable else config.dialect)
    )
    words = NgramModel(config.ngram.model, lexicon)
    classes = ClassModel(config.ngram.classes, lexicon)
    precision = "fp32" if search.exact and search.precision == "auto" else search.precision
    place = Place(device, precision, threads)
    are_users = bool(members)
    if members is None:
        members = [_member(each, place, search.exact) for each in config.scorers]
    weights = config.ngram.weight, sum(member.weight for member in members)
    screen = Screen(proposer, prices, lexicon, words, classes, *weights)
    tagged, proposes = None, config.propose and edits is None
    if config.tagger.model and proposes:
        tagger, kinds = load_tagger(config.tagger.model, place), Kinds(lexicon, prices, rules)
        tagged = TaggedScreen(screen, tagger, kinds, config.tagger.threshold)
    composes_with_torch = bool(tagged or config.lattice.rnnsearch)
    on_gpu = bool(composes_with_torch or (members and not are_users)) and not place.is_cpu()
    workers = 1 if on_gpu and composes_with_torch else threads or default_count()
    load = Load(search.batch * (_GPU_BATCHES if on_gpu else 1), workers, not (on_gpu or are_users))
    limits = Limits(search.beam, search.margin, search.window, search.exact)
    subwords = [Subwords(member.scorer) for member in members]
    engine = Engine(
        screen,
        guard,
        search.screen,
        members,
        subwords,
        limits,
        config.lattice,
        load,
        tagged,
        _translator(config.lattice, screen, classes, place),
        proposes,
        [OwnEdits(each, screen) for each in (edits, more_edits) if each is not None],
        constraint,
    )
    return Pipeline(config, engine)


def _translator(
    settings: LatticeSettings, screen: Screen, classes: ClassModel, place: Place
) -> Translate | None:
    if settings.rnnsearch:
        place.prepare()
        from fstgec.recurrent.rnnsearch import RnnCorrector

        model = RnnCorrector(
            Path(settings.rnnsearch), screen.lexicon, settings.unknown, place.device
        )
        return lambda sentences: map(list_lattice, model.nbest(sentences))
    if settings.smt:
        from fstgec.smt.decoder import Decoder

        return partial(
            map, Decoder(Path(settings.smt), screen.lexicon, screen.words, classes).lattice
        )
    return None


def _member(settings: ScorerSettings, place: Place, exact: bool) -> Member:
    vocabulary = WHOLE if exact else settings.vocabulary
    return Member(load_scorer(settings.model, settings.prompt, place, vocabulary), settings.weight)

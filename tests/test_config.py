import re
import tomllib

import pytest

from fstgec import ConfigError
from fstgec.config import as_toml, load_config, read_overrides


def test_a_config_overrides_only_its_own_keys(configured):
    config, preset = configured("\ufeff[penalties]\r\nspelling = inf\r\n"), load_config("ngram")
    assert config.penalties == preset.penalties | {"spelling": float("inf")}
    assert config.search == preset.search


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[search]\nbeem = 3", "`search.beem`; did you mean `beam`"),
        ("[penalties]\nspeling = 3", "`penalties.speling`"),
        ("[features]\nnope = 3", "`features.nope`"),
        ("colour = 1", "`colour`"),
        ("[search]\nbeam = 0", "`search.beam`"),
        ("[search]\nexact = 1", "`search.exact`"),
        ("[search]\nprecision = 'fp8'", "`search.precision`"),
        ("[ngram]\nweight = nan", "`ngram.weight`"),
        ("[penalties]\nspelling = -inf", "`penalties.spelling`"),
        ("search = 1", "`search`"),
        ("[[scorers]]\nweight = 1", "`scorers.model` is missing"),
        ("grammars = ['absent']", "absent"),
        ("version = 2", "version 2"),
        ("preset = 'neural'", "not on ngram"),
        ("= 1", "not TOML"),
    ],
)
def test_a_wrong_key_or_value_is_named(configured, text, named):
    with pytest.raises(ConfigError, match=re.escape(named)):
        configured(text)


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(ConfigError, match="neural, ngram"):
        load_config("nueral")


def test_paths_are_relative_to_the_config_and_stay_so_when_it_is_written(tmp_path):
    (path := tmp_path / "my.toml").write_text("preset = 'ngram'\n[ngram]\nmodel = 'lm/my.arpa'")
    assert load_config(path).ngram.model == tmp_path / "lm/my.arpa"
    written = tomllib.loads(as_toml(read_overrides(path), tmp_path))
    assert written == {"version": 1, "preset": "ngram", "ngram": {"model": "lm/my.arpa"}}

import pytest
from hypothesis import HealthCheck, settings

from fstgec import build_pipeline
from fstgec.config import load_config

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def ngram():
    return build_pipeline("ngram")


@pytest.fixture(scope="session")
def neural():
    return build_pipeline()


@pytest.fixture(scope="session", params=["ngram", "neural"])
def pipeline(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def configured(tmp_path_factory):
    """Loads TOML text as a config on top of a preset."""

    def load(text, preset="ngram"):
        path = tmp_path_factory.mktemp("config") / "fstgec.toml"
        path.write_text(text)
        return load_config(path, preset)

    return load

"""Libraries that only some commands need."""

from collections.abc import Iterator
from contextlib import contextmanager

from fstgec.errors import FstgecError


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Turn a failed import into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise FstgecError(
            f"this needs {error.name}; in fstgec's source folder, run: pip install '.[{name}]'"
        ) from error

"""Progress bars, on standard error and on a terminal only."""

from __future__ import annotations

import sys
from collections.abc import Iterable


def progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total=total, console=Console(stderr=True), transient=True)

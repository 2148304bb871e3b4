"""The XML of the AESW 2016 shared task: `<sentence>`s with `<del>` and `<ins>` inside."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

from fstgec.errors import InputError
from fstgec.files import read_bytes


def read_aesw(path: Path) -> Iterator[tuple[str, str]]:
    """Yield each sentence before and after editing, untokenised."""
    try:
        for _, element in ElementTree.iterparse(BytesIO(read_bytes(path, unpack=True))):
            if element.tag == "sentence":
                old, new = (" ".join(_without(element, tag).split()) for tag in ("ins", "del"))
                yield old, new
                element.clear()
    except (ElementTree.ParseError, LookupError) as error:
        raise InputError(f"{path}: not AESW's XML: {error}") from error


def _without(sentence: ElementTree.Element, tag: str) -> str:
    parts = ("".join(each.itertext()) * (each.tag != tag) + (each.tail or "") for each in sentence)
    return (sentence.text or "") + "".join(parts)

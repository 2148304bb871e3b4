"""What the HTML tags in a Markdown document do to its prose."""

import re

from fstgec.text.prose import CODE, Prose

_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]*)")
_FOREIGN = re.compile(r"""\s(?:lang=["']?(?!["']|en\b)|translate=["']?no)""", re.IGNORECASE)
_HIDDEN = frozenset("code kbd samp var tt pre script style textarea math svg".split())
_STYLES = frozenset(
    "a abbr b big cite del dfn em font i ins mark q s small span strong u wbr".split()
)
_BLOCKS = frozenset(
    "address article aside blockquote caption center dd details div dl dt figcaption figure footer "
    "h1 h2 h3 h4 h5 h6 header hr li main nav ol p section summary table tbody td tfoot th thead tr "
    "ul".split()
)


class Tags:
    """Follows the tags in order. What stands in code or in another language is hidden."""

    def __init__(self, prose: Prose) -> None:
        self._prose, self._hiding, self._depth = prose, "", 0

    @property
    def is_hidden(self) -> bool:
        return self._depth > 0

    def end_paragraph(self) -> None:
        """Only a block's element may reach over several paragraphs."""
        if self._hiding not in _BLOCKS and self._hiding != "pre":
            self._depth = 0

    def take(self, text: str, start: int, end: int) -> None:
        prose = self._prose
        if not (tag := _TAG.match(text)):
            prose.comments += [(start, end)] * text.startswith("<!--")
            return
        closes, name = bool(tag[1]), tag[2].lower()
        if self.is_hidden:
            self._depth += (-1 if closes else 1) * (name == self._hiding)
        elif not closes and not text.endswith("/>") and (name in _HIDDEN or _FOREIGN.search(text)):
            self._hiding, self._depth = name, 1
            prose.write(CODE, start, end, opaque=True)
        elif name in _BLOCKS:
            prose.begin(closes or name == "p")
        elif name == "br":
            prose.write(" ", start, end)
        elif name in ("sub", "sup"):
            prose.write("" if closes else "^", start, end, opaque=True)
        elif name not in _STYLES:
            prose.write(CODE, start, end, opaque=True)

"""What LaTeX's common macros and environments do with their arguments."""

import re


def _each[T](value: T, names: str) -> dict[str, T]:
    return dict.fromkeys(names.split(), value)


SILENT = (
    _each(
        0,
        "emph textbf textit textsl textsf textrm textup textmd textnormal underline uline mbox hl "
        "enquote text em bf it sl rm sf bfseries itshape slshape rmfamily sffamily upshape "
        "mdseries normalfont "
        "tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge "
        "centering raggedright raggedleft noindent indent protect relax xspace footnotemark "
        "linebreak pagebreak nolinebreak nopagebreak allowbreak qedhere alert pause - / @ !",
    )
    | _each(
        1, "label index vspace hspace color textcolor colorbox href hypertarget hyperlink nocite"
    )
    | _each(1, "parbox phantom glossary")
    | _each(2, "multicolumn multirow")
    | _each(0, "hyperref")
)
"""These write nothing themselves. After so many other arguments, a group is running prose."""
APART = _each(
    False,
    "part chapter section subsection subsubsection paragraph subparagraph title subtitle "
    "frametitle framesubtitle caption subcaption",
) | _each(True, "footnote footnotetext thanks marginpar sidenote endnote abstract")
"""Their argument is a block of its own; it is made of whole sentences if true."""
BREAKS = _each(True, "par maketitle newpage clearpage medskip bigskip smallskip") | _each(
    False, "item hline toprule midrule bottomrule tabularnewline and"
)
WRITES = (
    {name: name for name in "% & # _ $ { } i j o O l L aa AA ae AE oe OE ss TeX LaTeX".split()}
    | _each(" ", ", ; : quad qquad enspace thinspace newline hfill space")
    | _each("...", "dots ldots textellipsis")
    | {"textemdash": "—", "textendash": "–", "S": "§", "pounds": "£", "euro": "€"}
)
ACCENTS = frozenset("'`\"^~=.cHvurkdbt")
TYPEWRITER = frozenset({"tt", "ttfamily"})
VERBATIM = _each(0, "verb Verb lstinline url path nolinkurl") | _each(1, "mintinline mint")
"""After so many arguments comes one in which no character is special."""
DEFINITION = re.compile(
    r"[egx]?def|let|(?:re|lst)?new(?!cite)\w+|provide\w+|(?:Declare|New|Renew|Define)\w+"
)
STAND_INS = [
    (re.compile(r"[Cc]ite(?:t|author|alt)|[Tt]extcite|newcite"), "Smith"),
    (re.compile(r"\w*[Cc]ite\w*"), "[1]"),
    (re.compile(r"eqref"), "(1)"),
    (re.compile(r"(?:page|sub)?ref|num"), "1"),
    (re.compile(r"(?:[CcVv]|[Aa]uto|name)ref"), "Section 1"),
]

MATHS = re.compile(
    r"(?:equation|(?:fl|x)?align(?:at)?|gather|multline|(?:IEEE)?eqnarray|(?:display|d)?math)\*?"
)
NOT_PROSE = re.compile(
    r"(?i).*(?:verb|code|listing|minted|picture|algorithmic|tikz|filecontents|otherlanguage).*"
    r"|comment|alltt|thebibliography|lstlisting|forest|CCSXML|S(?:in|out)put|CJK\*?"
)
TABLES = re.compile(r"(?i)tab(?:ular|u|bing).*|longtab.*|(?:long)?tblr|nicetabular")

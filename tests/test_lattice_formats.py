import gzip
import math
import struct

import pynini
import pytest
import pywrapfst
from helpers import HOSTILE, ROOT, WORDS, paths
from hypothesis import given, settings
from hypothesis import strategies as st

from fstgec import Hypothesis, InputError, read_lattices, write_lattices
from fstgec.formats.lattices import FORMATS
from fstgec.formats.nbest import nbest_line
from fstgec.fst.symbols import escape, unescape

EXAMPLES = ROOT / "lattices"
WORD_TABLE = EXAMPLES / "words.txt"
EXAMPLE_FILES = {
    "moses-nbest": "example.nbest",
    "moses-graph": "example.graph",
    "plf": "example.plf",
    "openfst": "example.fst.txt",
    "slf": "example.slf",
    "kaldi": "example.ark.txt",
}
SAMPLES = ROOT.parent / "shared" / "data" / "formats"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="no other tools' sample files")


def language(fst, limit=200):
    """The cheapest strings, each with its lowest cost, best first."""
    found = {}
    for labels, cost in paths(fst, limit):
        text = " ".join(unescape(fst.output_symbols().find(label)) for label in labels)
        found.setdefault(text, round(cost, 4))
    return found


def best(fst):
    return next(iter(language(fst, 1).items()))


def arc_count(*fsts):
    return sum(fst.num_arcs(state) for fst in fsts for state in fst.states())


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Reads text or bytes as the file `sample`."""
    path = tmp_path_factory.mktemp("lattices") / "sample"

    def load(content, format=None, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_lattices(path, format, **options)

    return load


@pytest.fixture(scope="module")
def examples():
    return read_lattices(str(EXAMPLES / "example.plf"))


@pytest.fixture(scope="module")
def contents(examples, tmp_path_factory):
    """A well-formed file of each kind."""
    far = tmp_path_factory.mktemp("far") / "example.far"
    write_lattices(far, examples)
    return {format: (EXAMPLES / name).read_bytes() for format, name in EXAMPLE_FILES.items()} | {
        "far": far.read_bytes(),
        "vector": examples[0].write_to_string(),
        "const": pywrapfst.convert(examples[0], "const").write_to_string(),
    }


def test_the_examples_mend_their_sources(examples):
    sources = (EXAMPLES / "source.txt").read_text().splitlines()
    assert all(source in language(fst) for source, fst in zip(sources, examples, strict=True))
    assert list(map(best, examples)) == [
        ("He goes to school .", 0.5),
        ("She has an apple .", 0.75),
        ("I agree with you .", 0.25),
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_lattices_however_it_is_saved(format, contents, examples, load):
    variants = [data := contents[format], gzip.compress(data)]
    if format != "far":
        variants += [b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"), data.rstrip()]
    for variant in variants:
        for named in (format, None):
            fsts = load(variant, named, symbols=WORD_TABLE if format == "kaldi" else None)
            assert list(map(language, fsts)) == list(map(language, examples))
            for fst in fsts:
                assert fst.verify() and fst.properties(pynini.ACCEPTOR, True) == pynini.ACCEPTOR
                assert fst.input_symbols().find(0) == fst.output_symbols().find(0) == "<eps>"


ROOT_LINE = "0 hyp=0 stack=0\n"
GRAPH = ROOT_LINE + "0 hyp=1 stack=1 back=0 transition=-2 forward=-1 covered=0-0 "
LINK = "N=2 L=1\nI=0\nI=1\nJ=0 S=0 E=1 "
LN2 = round(math.log(2), 4)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0||| a|DT |0-0| b|NN | |1-2| ||| lm: -4 ||| -1 ||| 0-0", [{"a b |": 1}]),
        ("0 ||| &amp;lt; &#124; &apos;s <eps> ||| ||| 2", [{"&lt; | 's <eps>": -2}]),
        ("0 ||| a ||| ||| -3\n0 ||| a ||| ||| -1\n0 |||  ||| ||| -2", [{"a": 1, "": 2}]),
        ("2 ||| c ||| ||| 0\n0 ||| a ||| ||| 0\n0 ||| b ||| ||| -inf", [{"a": 0}, {}, {"c": 0}]),
        (GRAPH + "out=a , b , pC=-1, c=-2", [{"a , b": 2}]),
        (GRAPH + "out=", [{"": 2}]),
        (GRAPH + 'out=" out=x "', [{'" out=x "': 2}]),
        (GRAPH + 'scores="core=(1,2) sparse=1" out="x "|" a"', [{'" a': 2}]),
        (GRAPH + "scores=[ 1, 2 ] out=a", [{"a": 2}]),
        ("1 hyp=0 stack=0", [{}, {"": 0}]),
        ("( a ) b\n\n()\n((('*EPS*',1,1),),)", [{"( a ) b": 0}, {"": 0}, {"": 0}, {"": 0}]),
        ("((('a',0.5,1),('b',0,1),),)", [{"a": LN2, "b": 100}]),
        ("((('a',0.5,1),),)\n((('b',-1,-2e0,1),),)", [{"a": -0.5}, {"b": 3}]),
        (
            r"""((('\'),',1,x=-2,1),("\\",{'f}':-1,'g':-2,},1),('c', 1)),)""",
            [{"'),": 2, "\\": 3, "c": 0}],
        ),
        ("7 9 a x 1\n9 3 b <epsilon>\n9 Infinity\n3 2.", [{"x": 3}]),
        ("0 1 a b\n1 2 c 7\n2", [{"b 7": 0}]),
        ("0 1 a 1\n1 2 7 2\n2", [{"a 7": 3}]),
        ("0 1 1,000 1,000\n1 2 a\u00a0b a\u00a0b\n2", [{"1,000 a\u00a0b": 0}]),
        ("0 999999999999 a\n\n999999999999", [{"a": 0}]),
        ("0 1 a\n0 2 b 1\n\n0 1 c", [{"a": 0, "b": 1}, {"c": 0}]),
        ("lmscale=2 wdpenalty=-1 prscale=3\n" + LINK + "W=a a=-1 l=-2 r=-1 n=9", [{"a": 9}]),
        ("# note\nwdpenalty=-1\n" + LINK + "W=!NULL a=-1 # note", [{"": 1}]),
        ("base=2\n" + LINK + r"WORD=\'em acoustic=-1", [{"'em": LN2}]),
        ("base=0\n" + LINK + r'W="caf\303\251" l=0.5', [{"café": LN2}]),
        ("NODES=2 LINKS=1\nJ=0 START=1 END=0\nI=0 W='s\nI=1 W=<s>", [{"<s> 's": 0}]),
        ("N=3 L=2 start=1 end=2\nJ=0 S=0 E=1 W=a\nJ=1 S=1 E=2 W=b", [{"b": 0}]),
        ('N=3 L=2\nx1scale=2\nJ=0 S=0 E=1 W=" x1=-1 x2=-3\nJ=1 S=1 E=2', [{'"': 5}]),
        ("17\n0 1 a 1,2,3_4\n1 0.5,0.5,\n\nnone\n\nk\n0 1 9 b 1,1\n1", [{"a": 4}, {}, {"b": 2}]),
        ("key\n0 1 a\n1", [{"a": 0}]),
    ],
)
def test_dialects(text, expected, load):
    assert list(map(language, load(text))) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no lattice"),
        ("Plain words only .", "format=.*--lattice-format"),
        ("0 ||| a ||| ||| 0\n0 ||| b ||| lm", "line 2: expected `id"),
        ("0 ||| a ||| ||| nan", "line 1: expected a score"),
        ("0 ||| a ||| ||| 1e99", "line 1: a cost of"),
        ("0 ||| a ||| ||| 0\n-1 ||| a ||| ||| 0", "line 2: expected a sentence id"),
        ("99999999999 ||| a ||| ||| 0", "line 1: sentence id"),
        (GRAPH, "line 2: no `out=`"),
        (GRAPH + 'scores="core=(1)" out="x|a', "line 2: expected `out="),
        (GRAPH.replace("forward=-1", "forward=5") + "out=a", "line 2: hypothesis 5 has no line"),
        (GRAPH.replace("forward=-1", "forward=0") + "out=a", "line 2: .* no `forward=-1`"),
        (ROOT_LINE * 2, "line 2: hyp=0 occurs twice"),
        ("()\n((('a',1,1),),", "line 2: .*cut off"),
        ("((('a',1,2),),)", "line 1: node 0 has a jump of 2"),
        ("((('a',1,0),),)", "line 1: node 0 has a jump of 0"),
        ("((('a',NaN,1),),)", "line 1: expected a score"),
        ("((('a',len('x'),1),),)", "line 1: expected a number"),
        ("((('a',1,1),),) x", "line 1: 'x' follows"),
        ("0 1 a a 1\n1 2 b b 1", "line 2: .*no final state"),
        ("0 1 a\n1\n\n0 1 b", "line 4: .*no final state"),
        ("0 1 a a 1\n1 2 b\n2", "line 2: expected a transducer's"),
        ("0 1 a nan\n1", "line 1: expected a cost"),
        ("0 1 a\n1 -Infinity", "line 2: a cost of -inf"),
        ("0 1 5 5\n1", "line 1: .*acceptor=.*--acceptor.*--transducer"),
        ("0 1 a 0.5\n1 2 b 0.5x\n2", "acceptor="),
        ("0 1 5\n1", "line 1: .*symbols=.*--symbols"),
        (LINK.replace("L=1", "L=2") + "W=a", "line 1: .*L=2, but there are 1 links"),
        (LINK.replace("N=2", "N=99999999999") + "W=a", "line 1: .*but there are 2 nodes"),
        (LINK.replace("E=1", "E=7"), "line 4: there is no node 7"),
        (LINK + "W=a l=", "line 4: expected a score"),
        (LINK + r"W=\351", "line 4: .*not UTF-8"),
        ("VERSION=1.0", "line 1: .*lacks `N=`"),
        ("base=1\n" + LINK, "line 1: base=1"),
        ("N=2 L=2\nJ=0 S=0 E=1 W=a\nJ=1 S=1 E=0 W=b", "line 1: .*cyclic"),
        ("k\n0 1 5 1,1,\n1", "line 2: .*symbols=.*--symbols"),
        ("k\n0 1 a 1,1,\n\n", "line 2: lattice 'k' .*cut off"),
        ("k\n0 1 a 1,1,\n0 2 b 1,1,\n1\n", "line 4: lattice 'k' .*cut off"),
        ("k\n0 1 a 1,1,\n1\n\nnext", "line 5: lattice 'next' .*cut off"),
        ("k\n0 1 a 1,1,\n1 2 b 0.5\n2", "line 3: expected `from to"),
        ("k\n0 1 a 1,1,\n1 3", "line 3: expected `graph,acoustic`"),
    ],
)
def test_a_bad_file_is_named_with_its_line(text, message, load):
    with pytest.raises(InputError, match=f"sample: .*{message}"):
        load(text)


def test_options_settle_what_a_file_cannot_say(load):
    assert best(*load("((('a',0.5,1),),)", scores="log")) == ("a", -0.5)
    assert best(*load("0 1 1 2\n1", symbols=WORD_TABLE, acceptor=True)) == ("He", 2)
    assert best(*load("0 1 1 2\n1", symbols=WORD_TABLE, acceptor=False)) == ("goes", 0)
    assert best(*load("He go", "plf")) == ("He go", 0)
    with pytest.raises(InputError, match=r"line 1: .*scores=.*--scores"):
        load("((('a',-1,1),),)", scores="probability")
    with pytest.raises(InputError, match=r"scores=.*--scores"):
        load("()", scores="cost")
    with pytest.raises(InputError, match=r"format=.*--lattice-format"):
        load("()", "lat")


def test_only_id_zero_is_epsilon(load, tmp_path):
    (table := tmp_path / "table").write_text("- 0\n<eps> 4\n")
    assert best(*load("0 1 -\n1 2 <eps>\n2", symbols=table)) == ("<eps>", 0)
    with pytest.raises(InputError, match=r"line 1: label 9 has no symbol in .*table"):
        load("0 1 9\n1", symbols=table)
    table.write_text("a 1\nb 1\n")
    with pytest.raises(InputError, match="table: line 2: id 1"):
        load("0 1 1\n1", symbols=table)


def test_a_cycle_is_kept(load):
    [fst] = load("0 1 a 1\n1 0 b 1\n1")
    assert language(fst, 2) == {"a": 1, "a b a": 3}


def test_binaries_of_other_types(examples, contents, load, tmp_path):
    fst = examples[0]
    fst.output_symbols().write(table := tmp_path / "table")
    bare = fst.copy().set_input_symbols(None).set_output_symbols(None).write_to_string()
    assert language(*load(bare, symbols=table)) == language(fst)
    for data in (
        contents["const"],
        pynini.arcmap(fst, map_type="to_log").write_to_string(),
        fst.copy().set_output_symbols(None).write_to_string(),
    ):
        assert language(*load(data)) == language(fst)
    with pytest.raises(InputError, match=r"symbols=.*--symbols"):
        load(bare)
    with pytest.raises(InputError, match="'log64' are not supported"):
        load(pynini.arcmap(fst, map_type="to_log64").write_to_string())
    with pytest.raises(InputError, match="cut off or damaged"):
        load(bare[:50] + struct.pack("<q", 2**60) + bare[58:])


@pytest.mark.parametrize("far_type", ["sttable", "stlist"])
def test_far_keys_are_in_natural_order(far_type, examples, tmp_path):
    with pynini.Far(path := tmp_path / "a.far", "w", far_type=far_type) as far:
        for key, fst in sorted(zip(["s1", "s2", "s10"], examples, strict=True)):
            far[key] = fst
    assert list(map(best, read_lattices(path))) == list(map(best, examples))


@pytest.mark.parametrize("kind", ["far", "vector", "const"])
def test_every_cut_off_binary_is_refused_quietly(kind, contents, load, capfd):
    for size in range(len(contents[kind])):
        with pytest.raises(InputError, match="sample"):
            load(contents[kind][:size])
    assert capfd.readouterr().err == ""


def test_a_folder_is_read_in_the_order_of_its_numbers(tmp_path):
    for number in range(11):
        (tmp_path / f"{number}.fst.txt").write_text(f"0 1 w{number}\n1\n")
    (tmp_path / "words.txt").write_text("ignored")
    assert [best(fst)[0] for fst in read_lattices(tmp_path)] == [f"w{n}" for n in range(11)]
    (tmp_path / "5.fst.txt").rename(tmp_path / "4.fst")
    with pytest.raises(InputError, match="the same number"):
        read_lattices(tmp_path)
    (tmp_path / "4.fst").unlink()
    with pytest.raises(InputError, match="no lattice 5"):
        read_lattices(tmp_path)


def test_openfst_opens_what_is_written(examples, tmp_path):
    fsts = examples * 4
    write_lattices(tmp_path / "out", iter(fsts))
    write_lattices(tmp_path / "out.far", iter(fsts))
    files = [pynini.Fst.read(tmp_path / "out" / f"{n}.fst") for n in range(1, 13)]
    far = pynini.Far(tmp_path / "out.far")
    for opened in (files, [fst for _, fst in far]):
        assert list(map(language, opened)) == list(map(language, fsts))
    assert language(far["000000011"]) == language(fsts[10])


@pytest.mark.parametrize("name", ["out", "out.far"])
def test_a_write_replaces_all_or_nothing(name, examples, tmp_path):
    failing = [examples[1], pynini.accep("no symbols")]
    with pytest.raises(InputError, match="lattice 2 has no output symbol table"):
        write_lattices(tmp_path / name, failing)
    assert not list(tmp_path.iterdir())
    write_lattices(tmp_path / name, examples)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError):
        write_lattices(tmp_path / name, failing)
    assert sorted(tmp_path.rglob("*")) == before
    assert list(map(best, read_lattices(tmp_path / name))) == list(map(best, examples))
    write_lattices(tmp_path / name, examples[2:])
    assert list(map(best, read_lattices(tmp_path / name))) == [best(examples[2])]


def test_foreign_files_are_not_written_over(examples, tmp_path):
    (notes := tmp_path / "notes").write_text("mine")
    for target in (tmp_path, notes):
        with pytest.raises(InputError, match="notes"):
            write_lattices(target, examples)
    assert list(tmp_path.iterdir()) == [notes] and notes.read_text() == "mine"


def test_a_large_lattice_is_read_whole(load):
    arcs = (f"{n // 10} {n // 10 + 1} w{n % 997} {n % 10}\n" for n in range(100_000))
    [fst] = load("".join(arcs) + "10000\n")
    assert arc_count(fst) == 100_000 and best(fst)[1] == 0


def test_hypotheses_share_their_prefixes(load):
    [fst] = load("".join(f"0 ||| a b c w{n} ||| ||| -{n}\n" for n in range(1000)))
    assert arc_count(fst) == 1003


words = st.sampled_from([*WORDS, *HOSTILE, "&amp;", "|", "a|b", "|0-1|", "<mcorr>"])
costs = st.integers(-400, 400).map(lambda quarters: quarters / 4)
nbests = st.dictionaries(st.lists(words, max_size=5).map(" ".join), costs, min_size=1, max_size=5)


@given(word=words | st.text())
def test_unescape_undoes_escape(word):
    assert unescape(escape(word)) == word


@given(sentences=st.lists(nbests, min_size=1, max_size=3), name=st.sampled_from(["a", "a.far"]))
def test_our_nbest_lists_survive_reading_and_writing(sentences, name, load, tmp_path_factory):
    lines = [
        nbest_line(n, Hypothesis(text=text, edits=(), cost=cost, features={"lm": cost}))
        for n, nbest in enumerate(sentences)
        for text, cost in nbest.items()
    ]
    write_lattices(path := tmp_path_factory.mktemp("out") / name, load("".join(lines)))
    assert list(map(language, read_lattices(path))) == sentences


@given(nodes=st.lists(st.dictionaries(words, costs, min_size=1, max_size=3), max_size=6))
def test_a_plf_sausage_costs_the_sum_of_its_cheapest_arcs(nodes, load):
    plf = tuple(tuple((word, -cost, 1) for word, cost in node.items()) for node in nodes)
    text, cost = best(*load(repr(plf), scores="log"))
    chosen = [node[word] for node, word in zip(nodes, text.split(), strict=True)]
    assert cost == sum(chosen) == sum(min(node.values()) for node in nodes)


pieces = st.binary(max_size=4) | st.sampled_from(
    [
        b"\n",
        b"\n\n",
        b" ",
        b"-",
        b"=",
        b",",
        b"(",
        b"'",
        b"\\",
        b"nan",
        b"inf",
        b"9" * 12,
        b"\xff" * 4,
    ]
)


@pytest.mark.parametrize("kind", [*FORMATS, "vector", "const"])
@settings(max_examples=150)
@given(data=st.data())
def test_a_damaged_file_gives_sound_lattices_or_an_error_that_names_it(kind, data, contents, load):
    content = bytearray(contents[kind])
    places = st.integers(0, len(content))
    for at, piece, cut in data.draw(
        st.lists(st.tuples(places, pieces, st.integers(0, 4)), max_size=3)
    ):
        content[at : at + cut] = piece
    size = data.draw(st.none() | places)
    format = data.draw(st.sampled_from([None, kind if kind in FORMATS else "openfst"]))
    try:
        fsts = load(bytes(content[:size]), format, symbols=WORD_TABLE if kind == "kaldi" else None)
    except InputError as error:
        assert "sample" in str(error)
    else:
        assert all(fst.start() == pynini.NO_STATE_ID or fst.verify() for fst in fsts)


@needs_samples
@pytest.mark.parametrize(
    ("name", "symbols", "count", "index", "text", "cost"),
    [
        (
            "moses-nbest/europarl.nbest",
            None,
            3,
            0,
            "this should also be there is looking further .",
            14.6262,
        ),
        ("moses-nbest/equals-labels.nbest.gz", None, 10, 0, None, -0.514045),
        (
            "moses-nbest/segmented.nbest",
            None,
            1,
            0,
            "taming politicians on both sides of the Atlantic",
            16.9717,
        ),
        ("moses-nbest/joshua.nbest", None, 5, 0, "A", 2.737),
        ("moses-nbest/joshua.nbest", None, 5, 1, "A X", 104.090),
        ("plf/fisher-dev.plf", None, 500, 0, "tarde", 0.8232),
        ("plf/fisher-dev.plf", None, 500, 162, "", 0),
        ("plf/compounds.plf", None, 5, 0, None, 26.8355),
        ("plf/compounds.plf", None, 5, 1, None, 80.1588),
        ("plf/moses-probabilities.plf", None, 7, 6, "'", 0),
        ("plf/joshua-mixed.plf", None, 4, 0, "haus", 0.5),
        ("plf/joshua-mixed.plf", None, 4, 1, "ein haus", 0),
        ("plf/joshua-mixed.plf", None, 4, 2, "haus", 0.5),
        ("plf/cdec-features.plf", None, 2, 0, "A B", -2.5),
        ("openfst-text/cyclic.fst.txt", None, 1, 0, "a c", 10),
        ("openfst-text/cyclic.fst.txt", "openfst-text/letters.syms", 1, 0, "a c", 10),
        ("openfst-text/nsp.fst.txt", "openfst-text/letters.syms", 1, 0, "a c", 10),
        ("openfst-text/three-lattices.txt", None, 3, 0, "das Buch", 0.7133),
        ("openfst-text/three-lattices.txt", None, 3, 1, "das Haus", 0.7133),
        ("openfst-text/three-lattices.txt", None, 3, 2, "ein Haus", 0.7133),
        ("openfst-binary/cyclic.fst", "openfst-text/letters.syms", 1, 0, "a c", 10),
        ("htk-slf/words-on-links.slf", None, 1, 0, "!ENTER it didn't elaborate !EXIT", 22670.692),
        ("htk-slf/ami-large.lat.gz", None, 1, 0, "<s> OH </s>", 6994.064),
        ("htk-slf/ami-rescored.lat.gz", None, 1, 0, "<s> HERE WE GO </s>", -160.406),
        ("htk-slf/sphinx.slf", None, 1, 0, "the green one right in the middle [SPEECH]", 26671.002),
        ("kaldi/compact.lat", "kaldi/compact.words", 1, 0, "it didn't elaborate", 20218.25),
        (
            "kaldi/aligned.ark.txt",
            "kaldi/aligned.words",
            1,
            0,
            "the dog is the man's best friend",
            0.2231,
        ),
        ("kaldi/five-column.ark.txt", "kaldi/five-column.words", 1, 0, "a a b", 1.8971),
    ],
)
def test_best_paths_of_other_tools_files(name, symbols, count, index, text, cost):
    fsts = read_lattices(SAMPLES / name, symbols=symbols and SAMPLES / symbols)
    found_text, found_cost = best(fsts[index])
    assert len(fsts) == count and text in (None, found_text)
    assert found_cost == pytest.approx(cost, rel=5e-6, abs=2e-4)


@needs_samples
@pytest.mark.parametrize(
    ("name", "symbols", "states", "arcs"),
    [
        ("plf/fisher-dev.plf", None, None, 11_669),
        ("plf/compounds.plf", None, None, 159),
        ("plf/moses-probabilities.plf", None, None, 25),
        ("openfst-text/cyclic.fst.txt", None, 4, 5),
        ("openfst-text/nsp.fst.txt", None, None, 18),
        ("openfst-binary/words.fst", "openfst-binary/words.syms", 10, 12),
        ("htk-slf/words-on-links.slf", None, 24, 39),
        ("htk-slf/ami-large.lat.gz", None, 920, 1560),
        ("htk-slf/ami-rescored.lat.gz", None, 27, 36),
        ("htk-slf/sphinx.slf", None, 54, 96),
        ("kaldi/compact.lat", "kaldi/compact.words", None, 37),
        ("kaldi/aligned.ark.txt", "kaldi/aligned.words", None, 10),
        ("kaldi/five-column.ark.txt", "kaldi/five-column.words", None, 9),
    ],
)
def test_sizes_of_other_tools_files(name, symbols, states, arcs):
    fsts = read_lattices(SAMPLES / name, symbols=symbols and SAMPLES / symbols)
    assert arc_count(*fsts) == arcs and states in (None, fsts[0].num_states())


@needs_samples
def test_distinct_strings_of_other_tools_nbest_lists():
    names = ["europarl.nbest", "equals-labels.nbest.gz", "segmented.nbest"]
    firsts = [read_lattices(SAMPLES / "moses-nbest" / name)[0] for name in names]
    assert [len(language(fst)) for fst in firsts] == [70, 5, 4]


@needs_samples
def test_other_tools_plf():
    fsts = read_lattices(SAMPLES / "plf/fisher-dev.plf")
    lines = (SAMPLES / "plf/fisher-dev.1best").read_text().splitlines()
    pairs = enumerate(zip(fsts, lines, strict=True), 1)
    assert [n for n, (fst, line) in pairs if best(fst)[0].split() != line.split()] == [319, 360]
    compounds = read_lattices(SAMPLES / "plf/compounds.plf")
    assert best(compounds[1])[0].startswith("allein die stahl produktion")
    ties = read_lattices(SAMPLES / "plf/moses-probabilities.plf")
    assert {cost for fst in ties for cost in language(fst).values()} == {0}


@needs_samples
def test_other_tools_binaries(tmp_path):
    folder = SAMPLES / "openfst-binary"
    with pytest.raises(InputError, match=r"1\.fst\.gz: .*symbols="):
        read_lattices(folder / "hifst")
    raw = [gzip.decompress(file.read_bytes()) for file in (folder / "hifst").iterdir()]
    machines = map(pynini.Fst.read_from_string, raw)
    labels = {arc.olabel for fst in machines for state in fst.states() for arc in fst.arcs(state)}
    (table := tmp_path / "numbers").write_text("".join(f"{n} {n}\n" for n in labels))
    fsts = read_lattices(folder / "hifst", symbols=table)
    assert [(fst.num_states(), arc_count(fst), best(fst)[1]) for fst in fsts] == [
        (2002, 3144, pytest.approx(298.270, abs=1e-3)),
        (3930, 5926, pytest.approx(150.343, abs=1e-3)),
        (8217, 13475, pytest.approx(495.560, abs=1e-3)),
        (1105, 1653, pytest.approx(138.873, abs=1e-3)),
    ]
    assert (
        best(fsts[3])[0] == "1 2576 5328 78 1462 8 1038 10 452 13 180 1086 79 8 1394 11 10 8121 6 2"
    )
    with pytest.raises(InputError, match="tropical_LT_tropical"):
        read_lattices(folder / "lexicographic.fst.gz")
    [fst] = read_lattices(folder / "words.fst", symbols=folder / "words.syms")
    ties = [text for text, cost in language(fst).items() if cost == 1]
    assert fst.start() == 1 and len(ties) == 6 and "this is a test and very good one" in ties

import bz2
import gzip
import io
import json
import lzma
import random
from compression import zstd
from fractions import Fraction

import pytest
from generators import unate_formulas
from hypothesis import given

import mcnf
from mcnf import ParseError

PATH = "p cnf 4 3\n1 2 0\n2 3 0\n3 4 0\n"  # 8 models

# A path of four vertices, which has 8 vertex covers.
GRAPHS = [
    ("g.gr", "c a comment\np td 4 3\n1 2\n2 3\n3 4\n"),
    ("g.col", "p edge 4 6\ne 1 2\ne 2 1\ne 2 3\ne 3 2\ne 3 4\ne 4 3\n"),
    ("g.col", "p col 4 3\ne 1 2\ne 2 1\ne 2 3\ne 3 2\ne 3 4\ne 4 3\n"),
    ("g.hgr", "p hs 4 3\n1 2\n2 3\n3 4\n"),
    ("g.hgr", "p htd 4 3\n\n1 1 2\n2 2 3\n3 3 4\n"),
    ("g.hgr", "% a comment\n3 4\n1 2\n2 3\n3 4\n"),
    ("g.hgr", "3 4 11\n9 1 2\n9 2 3\n9 3 4\n7\n7\n7\n7\n"),
    ("g.graph", "4 3\n2\n% a comment\n1 3\n2 4\n3\n"),
    ("g.graph", "4 3 11 2\n5 5 2 9\n5 5 1 9 3 9\n5 5 2 9 4 9\n5 5 3 9\n"),
    ("g.json", json.dumps({"incidences": [{"edge": e, "node": f"n{e + i}"} for e in range(3) for i in (0, 1)]})),
    ("g.dat", "10 20\n20 30\n30 40\n"),
    ("g.edges", "# a comment\n0\t1\n1\t2\n2\t3\n"),
    ("g.csv", "My network\n\nSource,Target\n1,2\n2,3\n,\n3,4\n"),
    ("g.csv", 'source;target\n"New York";Boston\nBoston;Los Angeles\nLos Angeles;Rome;;\n'),
    ("g.cutsets", "e1 e2\ne2 e3\ne3 e4\n"),
    ("g.tsv", "a\tb\t\nb\tc\t\nc\td\t\n"),
]


def exact(text, **options):
    return mcnf.count(mcnf.read(io.StringIO(text), **options)).exact


@pytest.mark.parametrize(
    "text",
    [
        "A title\nP CNF 4 3 extra\n1 2 0 2\n3 0\n\n c note\n3\t4 4 0",
        "p,cnf,4,3\n1,2,0,\n2;3;0\n,,,\n+3 4 0\n",
        PATH + "%\n0\n",
        "\ufeff" + PATH.replace("\n", "\r\n"),
        PATH.replace("\n", "\r"),
        "c t mc\nc ind 1 0\n" + PATH,
    ],
)
def test_dimacs_as_it_occurs(text):
    assert exact(text) == mcnf.count(mcnf.read(io.BytesIO(text.encode()))).exact == 8


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        ("c p weight 1 0.3 0", Fraction(13, 10)),
        ("c p weight 1 3e-1", Fraction(13, 10)),
        ("c t wmc\nc p weight -1 7/10 0", Fraction(13, 10)),
        ("c p weight 1 2 0\nc p weight -1 0 0", 4),
        ("c p weight 1 1e-400 0\nc p weight -1 0 0", Fraction(2, 10**400)),
        ("w 1 0.3", Fraction(13, 20)),
        ("w 1 1\nw 2 -1", 2),
        ("c weights 1 2 3 4", 13),
        ("c t pmc\nc p show 1 0", 2),
        ("c p show 1\nc p show 2 0", 3),
        ("c p show 0", 1),
        ("c ind 2 0", 2),
    ],
)
def test_weights_and_projections(lines, value):
    assert exact(f"p cnf 2 1\n{lines}\n1 2 0\n") == exact(f"{lines}\np cnf 2 1\n1 2 0\n") == value


def test_the_weights_of_2020():
    assert exact("p wcnf 2 1\nw 1 0.3 0\nw -1 0.7 0\n1 2 0\n") == Fraction(13, 10)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("p cnf 2 2\n1 2 0\n", 1, "2 clauses, but 1"),
        ("p cnf 2 1\n1 0\n2 0\n", 1, "1 clauses, but 2"),
        ("p cnf 2 1\n\n1 3 0\n", 3, "found 3"),
        ("p cnf 2 1\n1 2", 2, "cut short"),
        ("p cnf 2 1\n1 x 0\n", 2, "integers"),
        ("p cnf 2 1\n1 99999999999999999999 0\n", 2, "integers"),
        ("p cnf 2 1\np cnf 2 1\n1 0\n", 2, "integers"),
        ("1 0\np cnf 2 1\n2 0\n", 1, "above the header"),
        ("p cnf 2 1\n1 0\n%\n2 0\n", 4, "trailer"),
        ("p cnf 2\n", 1, "two counts"),
        ("p sp 2 1\n", 1, "found p sp"),
        ("p cnf 1000000000000 0\n", 1, "limit"),
        ("p wcnf 2 1 10\n10 1 2 0\n", 1, "MaxSAT"),
        ("p cnf 1 0\nc p weight 1 1 0\n", 2, "needs a weight"),
        ("p cnf 1 0\nc p weight 1 nan 0\n", 2, "finite"),
        ("p cnf 1 0\nc p weight 1 -0.5 0\n", 2, "0 or more"),
        ("p cnf 1 0\nc p weight 1 1/0 0\n", 2, "finite"),
        ("p cnf 1 0\nc p weight 1 1e999999999 0\n", 2, "beyond"),
        ("p cnf 1 0\nc p weight 1 0,5 0\n", 2, "a literal and a weight"),
        ("p cnf 1 0\nc p weight 2 0.5 0\n", 2, "variables 1 to 1"),
        ("p cnf 1 0\nc p weight 1 .5\nc p weight 1 .6\n", 3, "on line 2"),
        ("c t mc\np cnf 1 0\nc p weight 1 .5\n", 1, "unweighted"),
        ("c t pmc\np cnf 1 0\n", 1, "no show line"),
        ("c t amc\np cnf 1 0\n", 1, "type"),
        ("1 2 0\n", None, "no p line"),
        ("p td 2 1\n1 2\n", None, "independent-sets, vertex-covers"),
        ("p dnf 2 1\n1 2 0\n", None, "probability"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, line, cause):
    with pytest.raises(ParseError, match=cause) as caught:
        mcnf.read(io.StringIO(text))
    assert caught.value.line == line


@pytest.mark.parametrize(("name", "text"), GRAPHS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_graph_formats(tmp_path, name, text, line_end):
    (tmp_path / name).write_bytes(text.replace("\n", line_end).encode())
    assert mcnf.count(mcnf.read(tmp_path / name, problem="vertex-covers")).exact == 8


def test_pace_headers_name_their_problem():
    assert exact("p ds 4 2\n1 2\n2 3\n") == 5
    assert exact("p hs 4 2\n1 2\n2 3\n") == 10


def test_isolated_vertices_and_empty_edges_in_files():
    assert exact("3 1\n3\n\n1\n", format="metis", problem="independent-sets") == 6
    document = {"nodes": [{"node": 9}], "incidences": [{"edge": 1, "node": 1}, {"edge": 1, "node": "1"}]}
    assert exact(json.dumps(document), problem="hitting-sets") == 6
    assert exact(json.dumps(document | {"edges": [{"edge": 2}]}), problem="hitting-sets") == 0


@pytest.mark.parametrize(
    ("format", "text", "cause"),
    [
        ("sets", "1 2 0\n2 3 0\n", "DIMACS"),
        ("sets", "1 2 0.5\n2 3 0.25\n", "weight column"),
        ("sets", "a,b,0.5\nb,c,1\n", "weight column"),
        ("sets", "source,target,weight\n1,2,7\n", "'weight'"),
        ("sets", "1 2 1\n2 3 1\n", "repeated"),
        ("sets", ",source,target\n0,5,6\n1,6,7\n", "2 columns"),
        ("sets", "1 2\n2 3\nTotal 2\n", "line 3"),
        ("sets", "Minimal cut sets\ne1 e2\ne2 e3\n", "title"),
        ("sets", "\n", "no sets"),
        ("sets", "source,target\n", "no sets"),
        ("sets", "source,target,notes\nAl,Bo,new\n", "'notes'"),
        ("sets", "source,target\n1,2\n,3\n", "line 3: .* 2 columns"),
        ("sets", "1,2\n#N/A,3\n", "spreadsheet error"),
        ("sets", "Al,Bo\nBO,Cy\n", "'BO' is almost 'Bo'"),
        ("metis", "3 1\n\n2\n1\n", "one end only"),
        ("metis", "2 1\n\n2\n1\n", "blank"),
        ("hmetis", "3 4\n1 2\n", "3 lines"),
        ("pace", "p td 3 1\n1 2 3\n", "two vertices"),
        ("pace", "p td 3 1\n0 2\n", "from 1 to 3"),
        ("hif", "[" * 200_000, "nested"),
        ("hif", '{"incidences": [{"edge": 1}]}', '"node"'),
        ("hif", '{"network-type": "asc", "incidences": []}', "simplicial"),
    ],
    ids=lambda value: value[:20],
)
def test_ambiguous_graph_files_are_refused(format, text, cause):
    with pytest.raises(ParseError, match=cause):
        mcnf.read(io.StringIO(text), format=format, problem="hitting-sets")


@pytest.mark.parametrize("module", [gzip, bz2, lzma, zstd])
def test_compression_is_told_by_content(tmp_path, module):
    packed = module.compress(PATH.encode())
    (tmp_path / "f.cnf").write_bytes(packed)
    assert mcnf.count(mcnf.read(tmp_path / "f.cnf")).exact == 8
    for damaged in packed[:-9], packed[:6] + b"\xff" * 40:
        with pytest.raises(ParseError, match="damaged"):
            mcnf.read(io.BytesIO(damaged))


def test_a_decompression_bomb_is_refused(monkeypatch):
    monkeypatch.setattr("mcnf.formats.text.MAX_FILE_BYTES", 10**6)
    with pytest.raises(ParseError, match="limit"):
        mcnf.read(io.BytesIO(gzip.compress(b" " * 10**6) * 1000))


def test_utf_16_is_named():
    with pytest.raises(ParseError, match="UTF-16"):
        mcnf.read(io.BytesIO(PATH.encode("utf-16")))


@given(unate_formulas())
def test_written_formulas_read_back(arguments):
    formula, stream = mcnf.Formula(**arguments), io.BytesIO()
    mcnf.write(formula, stream)
    stream.seek(0)
    assert mcnf.count(mcnf.read(stream)).exact == mcnf.count(formula).exact


def test_writing_compresses_by_suffix(tmp_path):
    mcnf.write(mcnf.Formula([[1, -2], []]), tmp_path / "f.cnf.gz")
    assert gzip.decompress((tmp_path / "f.cnf.gz").read_bytes()) == b"c t mc\np cnf 2 2\n1 -2 0\n0\n"


def test_damaged_files_raise_only_formula_errors(tmp_path):
    rng, outcomes = random.Random(1), set()
    for name, text in [*GRAPHS, ("f.cnf", "c p weight 1 0.5 0\nc p show 1 2 0\nw 2 .5\n" + PATH)] * 60:
        damaged = list(text)
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(len(damaged))] = rng.choice(["", *'0159-. \n,"%pce{é', "99999999999"])
        (tmp_path / name).write_text("".join(damaged), encoding="utf-8")
        try:
            formula = mcnf.read(tmp_path / name, problem=None if name == "f.cnf" else "matchings")
            outcomes.add(mcnf.count(formula).converged)
        except mcnf.FormulaError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}

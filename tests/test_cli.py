import csv
import io
import json
import math
import subprocess
import sys

import pytest
from generators import regular

import mcnf
from mcnf.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.cnf").write_text("p cnf 3 2\n1 2 0\n2 3 0\n")
    (tmp_path / "names.csv").write_text("=1+1,b\nb,c\n")
    mcnf.write(mcnf.Formula(regular(300, 3, 6)), tmp_path / "hard.cnf")

    def run(line):
        return main(line.split()), *capsys.readouterr()

    return run


def test_standard_input_through_python_dash_m():
    done = subprocess.run(
        [sys.executable, "-m", "mcnf", "count", "-"], input=b"p cnf 2 1\n1 2 0\n", capture_output=True
    )
    assert (done.returncode, done.stdout.split()[:3], done.stderr) == (0, [b"count", b"3", b"(exact)"], b"")


def test_json_and_a_limit(run):
    status, out, err = run("count hard.cnf --json --work-limit 1e6")
    result = json.loads(out)
    assert (status, err, result["status"], result["exact"]) == (3, "", "work_limit", None)
    assert math.log(float(result["lower"])) == pytest.approx(result["log_lower"])


def test_competition_lines(run):
    assert run("count small.cnf --competition")[1].splitlines()[1:] == [
        "s SATISFIABLE",
        "c s type mc",
        f"c s log10-estimate {math.log(5) / math.log(10)!r}",
        "c s exact arb int 5",
    ]
    lines = run("count hard.cnf --competition --depth 2")[1].splitlines()
    assert lines[-2].startswith("c s approx double prec-sci ")
    assert lines[-1].endswith("delta: 0")


def test_every_digit_of_a_huge_count_is_printed(run, tmp_path):
    (tmp_path / "huge.cnf").write_text("p cnf 20000 0\n")
    digits = json.loads(run("count huge.cnf --epsilon 0 --json")[1])["exact"]
    assert (len(digits), int(digits[-9:])) == (6021, pow(2, 20000, 10**9))


@pytest.mark.parametrize(
    "line",
    ["count missing.cnf", "count names.csv", "count small.cnf --epsilon -1", "marginals small.cnf --variables 9"],
)
def test_bad_input_is_one_line(run, line):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)


def test_probability(run):
    assert run("probability names.csv -p 0.1")[1].split()[:2] == ["probability", "19/1000"]


def test_labels_stay_text_in_csv(run):
    rows = list(csv.reader(io.StringIO(run("marginals names.csv --problem vertex-covers")[1])))
    assert [row[0] for row in rows] == ["variable", "'=1+1", "b", "c"]
    assert float(rows[2][1]) < 0.8 < float(rows[2][2])
    assert run("sample names.csv --problem vertex-covers -n 2")[1].startswith("'=1+1,b,c\n")


def test_sample_estimate_info_and_plot(run, tmp_path):
    assert set(run("sample small.cnf -n 200")[1].split()[1:]) == {"0,1,0", "0,1,1", "1,0,1", "1,1,0", "1,1,1"}
    assert run("sample hard.cnf --work-limit 1000")[0] == 3
    assert "not proved" in run("estimate hard.cnf")[1]
    assert json.loads(run("estimate hard.cnf --json")[1])["log_stderr"] < 0.0051
    assert "Theorem 2" in run("info hard.cnf")[1]
    assert "width" in run("count hard.cnf --work-limit 1e6 --progress --plot out.png")[2]
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")

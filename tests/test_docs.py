"""Every example in the manual runs."""

import doctest
import re
from pathlib import Path

import pytest

from mcnf.cli import main

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


@pytest.mark.parametrize("name", sorted(name for name, text in PAGES.items() if ">>>" in text))
def test_python_examples(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = doctest.DocTestParser().get_doctest(PAGES[name].replace("```", ""), {}, name, name, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


@pytest.mark.parametrize("line", re.findall(r"^\$ mcnf (.*)", "".join(sorted(PAGES.values())), re.MULTILINE))
def test_commands(line, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert main(line.split()) == 0

"""The manual's examples run, its links lead somewhere, and it lists every public name."""

import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import genetempo as gt
from genetempo.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def named_files(small, tmp_path, monkeypatch):
    """Small stand-ins for the files that the examples name, in the working folder."""
    monkeypatch.chdir(tmp_path)
    course = small.courses[0].take(range(60))
    course.to_frame().to_csv("alpha.tsv", sep="\t")
    terms = ["process", "response to stress", "growth", "transport"]
    Path("go.obo").write_text(
        "".join(
            f"[Term]\nid: GO:{n}\nname: {name}\nnamespace: biological_process\n"
            + "is_a: GO:0\n" * (n > 0)
            for n, name in enumerate(terms)
        )
    )
    Path("sgd.gaf").write_text(
        "".join(
            f"DB\t{gene}\t{gene}\t\tGO:{1 + n % 3}\tref\tIDA\t\tP\t\t\tgene\ttaxon:1\t2020\tDB\n"
            for n, gene in enumerate(course.genes)
        )
    )
    yield
    plt.close("all")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, named_files):
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert names["gt"] is gt


@each_page
def test_commands_use_options_that_exist(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    for _, name, *words in (shlex.split(s, True) for s in lines if s.startswith("genetempo ")):
        known = {option for parameter in main.commands[name].params for option in parameter.opts}
        assert {word for word in words if word.startswith("-")} <= known


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_reference_has_every_public_name():
    words = set(re.findall(r"\w+", (ROOT / "docs/api.md").read_text()))
    assert set(gt.__all__) | set(gt.plots.__all__) <= words | {"__version__"}

"""The manual's examples run, its links lead somewhere, and it lists every public name."""

import doctest
import inspect
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genetempo as gt
from genetempo.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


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


PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module, names in [
        (gt, gt.__all__),
        (gt.simulate, gt.simulate.__all__),
        (gt.dask, ["cdist", "neighbors", "neighbors_within"]),
    ]
    for name in names
    if inspect.isfunction(getattr(module, name)) or inspect.isclass(getattr(module, name))
}


@pytest.mark.parametrize("name", PUBLIC)
def test_docstrings_say_what_comes_back_and_their_examples_run(name, named_files):
    text = inspect.getdoc(PUBLIC[name])
    if inspect.isfunction(PUBLIC[name]):
        assert "Returns:" in text
        assert ">>>" in text
    example = doctest.DocTestParser().get_doctest(text, {"gt": gt, "np": np, "pd": pd}, name, "", 0)
    assert doctest.DocTestRunner().run(example).failed == 0

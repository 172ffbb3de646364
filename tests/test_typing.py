"""A user's type checker accepts the manual's examples, and catches misspellings."""

import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import genetempo as gt
from genetempo import _core
from genetempo._typing import Cost, Steps
from reference.dtw import STEPS

ROOT = Path(__file__).parents[1]
MISTAKES = [
    "gt.fsue([])",
    'gt.fuse([], method="tempalte")',
    'gt.pdist([[1]], "dtw", raduis=2)',
    "gt.dtw([1], [2], raduis=2)",
    'gt.neighbors([[1]], 1, "peasron")',
    'gt.cluster([[1]], method="kmedians")',
    'gt.cluster([[1]], metric="dtw", raduis=2)',
    'gt.read("a.tsv", scale="count")',
    'gt.dask.cdist([[1]], metric="dtw", raduis=2)',
    "gt.fuse([]).rnaked",
]


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typing")
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        (folder / f"page_{page.stem.replace('-', '_')}.py").write_text("".join(blocks))
    (folder / "mistakes.py").write_text("\n".join(["import genetempo as gt", *MISTAKES]))
    command = [sys.executable, "-m", "mypy", "--no-error-summary", *map(str, folder.glob("*.py"))]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    return [line for line in said.splitlines() if ": error:" in line]


def test_the_manual_passes(errors):
    assert [line for line in errors if "mistakes.py" not in line] == []


def test_each_mistake_is_caught(errors):
    caught = {int(match[1]) for line in errors if (match := re.search(r"mistakes.py:(\d+)", line))}
    assert caught == set(range(2, 2 + len(MISTAKES)))


def test_the_choices_are_those_of_the_core():
    assert set(get_args(gt.Metric)) == {name for names, *_ in _core.metrics() for name in names}
    assert set(get_args(Steps)) == set(STEPS)
    assert all(gt.dtw(*[[[1, 2], [3, 1], [2, 5]]] * 2, cost=c) < 1e-9 for c in get_args(Cost))

import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import genetempo as gt
from genetempo import _core
from genetempo.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("GENETEMPO_EXAMPLES", 40)),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def simd_levels():
    """Iterate over the result of calling this to repeat a check at every level the CPU has."""

    def each():
        for level in _core.simd_levels():
            _core.set_simd_level(level)
            yield level

    yield each
    _core.set_simd_level(_core.simd_levels()[0])


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("GENETEMPO_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real data sets are absent; set GENETEMPO_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def cell_cycle_files(data):
    return sorted(data.glob("cell_cycle/*/*.tsv.gz"), key=lambda path: path.name)


@pytest.fixture(scope="session")
def yeast(cell_cycle_files):
    return [gt.read(path, unit="min") for path in cell_cycle_files]


@pytest.fixture(scope="session")
def small():
    return gt.simulate.cell_cycle(4, 600, 60)


@pytest.fixture
def files(small, tmp_path):
    """The small simulation as TSV files."""
    paths = [tmp_path / f"{course.name}.tsv" for course in small.courses]
    for course, path in zip(small.courses, paths, strict=True):
        course.to_frame().round(4).to_csv(path, sep="\t")
    return paths


@pytest.fixture
def run():
    """Runs a command, and returns its result once its exit status is as expected."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def go2012_files(data):
    return [next(data.glob(f"go/2012/*.{kind}.gz")) for kind in ("obo", "gaf")]


@pytest.fixture(scope="session")
def go2012(go2012_files):
    return gt.read_obo(go2012_files[0]), gt.read_gaf(go2012_files[1])


@pytest.fixture(scope="session")
def tumours():
    """Thirty samples in three classes, which differ in shape and not in level."""
    rng, classes = np.random.default_rng(0), np.arange(30) % 3
    values = (
        rng.normal(size=(3, 40))[classes] + rng.normal(0, 0.8, (30, 40)) + rng.normal(0, 4, (30, 1))
    )
    samples = pd.Index([f"s{number}" for number in range(30)], name="sample")
    return pd.DataFrame(values, samples, [f"g{n}" for n in range(40)]), pd.Series(
        [*"ABC"] * 10, samples
    )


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


@pytest.fixture(scope="session")
def replicated():
    """Counts of two strains at six times in three cultures; the mutant is 30 minutes later."""
    rng = np.random.default_rng(0)
    times, cultures = np.tile([0, 15, 30, 60, 90, 120], 3), np.repeat([*"abc"], 6)
    levels = rng.lognormal(4.5, 1.5, (300, 1))
    heights = rng.choice([-3, 3], (300, 1)) * (np.arange(300) < 60)[:, None]
    onsets, courses = rng.uniform(10, 50, (300, 1)), []
    for name, delay in [("wt", 0), ("mut", 30)]:
        means = levels * 2 ** (heights / (1 + np.exp((onsets + delay - times) / 8)))
        counts = rng.negative_binomial(50, 50 / (50 + means * rng.uniform(0.5, 2, 18)))
        genes = [f"g{n}" for n in range(300)]
        courses.append(gt.TimeCourse(counts, times, genes, name, "min", replicates=cultures))
    return courses

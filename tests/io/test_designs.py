"""Random designs, written in each layout and spelling, come back whole or are refused."""

import itertools
import random

import numpy as np
import pandas as pd
import pytest

import genetempo as gt

GRIDS = [[0, 15, 30, 60], [0, 2, 4, 8, 24], [-30, 0, 30], [0, 0.5, 1, 1.5], [1, 3, 7], [0, 1, 2, 3]]
CONDITIONS = [
    [""],
    ["wt"],
    ["wt", "ko"],
    ["cdc15", "cdc28"],
    ["Dox+", "Dox-"],
    ["25C", "37C"],
    ["heat shock", "mock"],
    ["H1", "H9"],
]
TIMES = {
    "{}": None,
    "t{}": None,
    "{}h": "h",
    "{} min": "min",
    "Day{}": "d",
    "ZT{}": "h",
    "{}hr": "h",
    "T{}": None,
}
REPLICATES = ["r{n}", "rep{n}", "{n}", "{letter}", "Rep {letter}", "R{n}"]
GENES = ["Abx1", "Bqr2", "Cmz3"]


def draw(seed):
    rng = random.Random(seed)
    spelling = rng.choice(list(TIMES))
    samples = list(
        itertools.product(rng.choice(CONDITIONS), rng.choice(GRIDS), range(1, rng.randint(2, 5)))
    )
    if rng.random() < 0.3:
        rng.shuffle(samples)
    sheet = pd.DataFrame(samples, columns=["condition", "time", "replicate"])
    sheet["spelled"] = [spelling.format(f"{time:g}") for time in sheet["time"]]
    values = np.random.default_rng(seed).normal(size=(3, len(sheet))).round(3)
    return rng, sheet, values, TIMES[spelling]


def labels(rng, sheet):
    gap, mark, is_time_first = rng.choice("_ .-"), rng.choice(REPLICATES), rng.random() < 0.2
    wrap = rng.choice(["{}", "{}", "{}", "bam/{}.sorted.bam", "GSM{serial}_{}"])
    for serial, (condition, _, n, spelled) in enumerate(sheet.itertuples(index=False), 1001):
        replicate = mark.format(n=n, letter="ABCD"[n - 1]) if sheet["replicate"].max() > 1 else ""
        parts = [spelled, condition] if is_time_first else [condition, spelled]
        yield wrap.format(gap.join(filter(None, [*parts, replicate])), serial=serial)


def facts(rng, sheet):
    headings = [
        rng.choice(names)
        for names in (["condition", "Strain", "line"], ["time", "Time point"], ["replicate", "Rep"])
    ]
    table = sheet[["condition", "spelled", "replicate"]].set_axis(headings, axis=1)
    return table if sheet["condition"][0] else table.iloc[:, 1:]


def wide(rng, sheet, values, folder):
    return pd.DataFrame(
        values, pd.Index(GENES, name="gene"), list(labels(rng, sheet))
    ).reset_index(), None


def with_sheet(rng, sheet, values, folder):
    names = [f"lib{n}" for n in rng.sample(range(100, 999), len(sheet))]
    about = facts(rng, sheet).assign(sample=names, RIN=[rng.randint(70, 99) / 10 for _ in names])
    about.sample(frac=1, random_state=0).to_csv(folder / "sheet.csv", index=False)
    return pd.DataFrame(
        values, pd.Index(GENES, name="id"), names
    ).reset_index(), folder / "sheet.csv"


def by_sample(rng, sheet, values, folder):
    return facts(rng, sheet).join(pd.DataFrame(values.T, columns=GENES)), None


def long(rng, sheet, values, folder):
    table = by_sample(rng, sheet, values, folder)[0]
    table = table.melt(
        list(table.columns[:-3]), var_name="gene", value_name=rng.choice(["value", "logFC"])
    )
    return table.assign(padj=0.05)[rng.sample([*table.columns, "padj"], table.shape[1] + 1)], None


@pytest.mark.parametrize("layout", [wide, with_sheet, by_sample, long])
def test_a_design_comes_back_or_is_refused(layout, tmp_path):
    seeds, refused = range(400 if layout is wide else 100), 0
    for seed in seeds:
        rng, sheet, values, unit = draw(seed)
        table, samples = layout(rng, sheet, values, tmp_path)
        table.to_csv(tmp_path / "table.txt", sep=rng.choice(",;\t"), index=False)
        try:
            courses = gt.read_experiments(tmp_path / "table.txt", samples)
        except ValueError:
            refused += 1
            continue
        expected = {
            frozenset(zip(own["time"], values[0, own.index], strict=True))
            for _, own in sheet.groupby("condition")
        }
        found = {
            frozenset(zip(c.samples["time"], c.measurements[0], strict=True))
            for c in courses.values()
        }
        assert found == expected, (seed, list(table.columns))
        assert {(c.unit, c.genes) for c in courses.values()} == {(unit, tuple(GENES))}, (
            seed,
            list(table.columns),
        )
    assert refused < 0.2 * len(seeds)

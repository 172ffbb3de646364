"""The public data sets that the benchmarks use."""

from dataclasses import replace
from functools import cache

import genetempo as gt
from harness import data_file


@cache
def experiments(path, unit=None):
    return gt.read_experiments(data_file(f"{path}.tsv.gz"), unit=unit)


def course(path, unit=None):
    (only,) = experiments(path, unit).values()
    return replace(only, name=path.rpartition("/")[2])


def genes(path):
    return data_file(f"{path}.txt").read_text().split()


def leong():
    return experiments("stress/leong2014/counts", "min")


def yeast():
    """The six cell-cycle courses, with the dye swap corrected."""
    paths = sorted(data_file("cell_cycle").glob("*/*.tsv.gz"))
    courses = [gt.read(path, unit="min") for path in paths]
    return [replace(c, values=-c.values) if c.name == "pramila_inverted" else c for c in courses]


def liver():
    names = ["hughes2009", "hughes2012", "zhang2014", "menet2012", "yang2016"]
    chow = experiments("circadian/quagliarini2019_chow_hfd")["chow"]
    wild = next(iter(experiments("circadian/cho2012_wt_reverbko").values()))
    return [course(f"circadian/{name}") for name in names] + [chow, replace(wild, name="cho2012")]


def plasmodium():
    return [course(f"plasmodium/smith2020_{strain}") for strain in ["3D7", "D6", "FVO", "SA250"]]


def worm():
    names = ["kim2013_20C", "kim2013_25C", "hendriks2014_25C", "meeuse2020_25C"]
    return [course(f"worm_development/{name}") for name in names]


def gasch():
    names = ["heat", "diamide", "dtt", "h2o2", "menadione", "sorbitol"]
    return [course(f"stress/gasch2000/{name}", "min") for name in names]

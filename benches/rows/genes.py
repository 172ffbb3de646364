"""The tests of single genes. Their rivals fit other models, so `make accuracy` compares answers."""

import numpy as np
import pandas as pd

import genetempo as gt
import real
from harness import CORES, Contest, Rival, row
from r_peers import Jtk, Voom


@row("genes", changes=(gt.changes, 1), differences=(gt.differences, 2))
def counts(test, conditions):
    courses = list(real.leong().values())[:conditions]

    def with_deseq():
        from pydeseq2.dds import DeseqDataSet
        from pydeseq2.ds import DeseqStats

        samples = pd.concat(c.samples.assign(strain=c.name) for c in courses).set_index("sample")
        reads = pd.DataFrame(
            np.hstack([c.measurements for c in courses]).T.astype(int), samples.index
        )
        design, quiet = (
            "~strain * time" if conditions == 2 else "~time",
            {"quiet": True, "n_cpus": CORES},
        )
        data = DeseqDataSet(counts=reads, metadata=samples.astype(str), design=design, **quiet)
        data.deseq2()
        DeseqStats(data, np.eye(6 * conditions)[-1], **quiet).summary()

    voom = Voom(*courses)
    rivals = [Rival("PyDESeq2", with_deseq, None, 100), Rival("limma-voom", voom.run, None, 5)]
    # A course keeps its depths once it has estimated them, so each run gets a new one.
    fresh = [
        (c.measurements, c.samples["time"].to_numpy(), c.genes, c.name, c.unit, "counts")
        for c in courses
    ]
    return Contest(lambda: test(*(gt.TimeCourse(*own) for own in fresh)), rivals)


@row("genes/rhythms")
def rhythms():
    from scipy.stats import permutation_test

    course = real.course("circadian/hughes2009")
    angles = 2 * np.pi * course.times / 24
    centred, waves = (
        course.values - course.values.mean(axis=1, keepdims=True),
        np.c_[np.cos(angles), np.sin(angles)],
    )

    def with_scipy():
        def power(x, axis):
            return np.square(np.moveaxis(x, axis, -1) @ waves).sum(axis=-1)

        settings = {"batch": 10, "alternative": "greater", "axis": 1, "vectorized": True}
        return permutation_test([centred], power, permutation_type="pairings", **settings)

    return Contest(
        lambda: gt.rhythms(course, 24),
        [
            Rival("cosinor with SciPy's permutations", with_scipy, None, 30),
            Rival("MetaCycle's JTK", Jtk(course).run, None, 100),
        ],
    )

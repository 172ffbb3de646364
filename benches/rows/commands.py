"""Each command in a new process, on the real data, with its report."""

import subprocess
import sys
import tempfile
from pathlib import Path

import genetempo as gt
from harness import Contest, Rival, data_file, row

SPELLMAN = [f"cell_cycle/spellman1998/{name}.tsv.gz" for name in ("alpha", "cdc15", "cdc28", "elu")]
PRAMILA = [f"cell_cycle/pramila2006/{name}.tsv.gz" for name in ("pramila", "pramila_inverted")]
STRESSES = [f"stress/gasch2000/{name}.tsv.gz" for name in ("heat", "h2o2", "diamide")]
GO = (
    "--ontology go/2012/gene_ontology_2012-01-04.obo.gz --annotations go/2012/sgd_2011-12-24.gaf.gz"
)


YARDSTICK = (
    "import io, pandas, matplotlib.figure as f; "
    "figure = f.Figure(); figure.subplots().plot([1, 2]); figure.savefig(io.BytesIO())"
)


def running(arguments, folder, rivals=()):
    command = [sys.executable, "-m", "genetempo", *arguments, "--out"]
    return Contest(
        lambda: subprocess.run(
            [*command, Path(folder.name, "out")], check=True, capture_output=True
        ),
        list(rivals),
    )


def cold_start(*arguments, rivals=()):
    arguments = [data_file(word) if "/" in word else word for word in arguments]
    return running(arguments, tempfile.TemporaryDirectory(), rivals)


@row(
    "commands",
    fuse=(1.7, "fuse", *SPELLMAN),
    cluster=(2, "cluster", SPELLMAN[0]),
    evaluate=(3, "evaluate", "cancer/golub-1999-v1.txt.gz"),
)
def against_a_yardstick(most, *arguments):
    def yardstick():
        subprocess.run([sys.executable, "-c", YARDSTICK], check=True)

    return cold_start(
        *arguments, rivals=[Rival("pandas and one figure", yardstick, None, 1 / most)]
    )


row(
    "sweep/commands",
    demo=("demo",),
    fuse=("fuse", *SPELLMAN, *PRAMILA, "--flip", "pramila_inverted"),
    changes=("changes", SPELLMAN[0]),
    rhythms=("rhythms", SPELLMAN[0]),
    differences=("changes", "stress/leong2014/counts.tsv.gz"),
    timing=("timing", *STRESSES),
    distances=("distances", SPELLMAN[0]),
    terms=("cluster", SPELLMAN[0], *GO.split()),
    ontology=("evaluate", SPELLMAN[0], *GO.split()),
)(cold_start)


@row(
    "sweep/commands",
    **{
        f"{name}/{genes}-genes": (name, genes)
        for name in ("changes", "rhythms", "fuse", "timing", "cluster")
        for genes in (500, 60_000)
    },
)
def on_simulated_files(name, genes):
    folder = tempfile.TemporaryDirectory()
    courses = {
        "fuse": lambda: gt.simulate.cell_cycle(4, genes).courses,
        "timing": lambda: gt.simulate.delayed_response(20, n_genes=genes),
    }.get(name, lambda: gt.simulate.cell_cycle(2, genes).courses[:1])()
    files = [Path(folder.name, f"course{number}.csv") for number in range(len(courses))]
    for course, file in zip(courses, files, strict=True):
        course.to_frame().round(3).to_csv(file)
    return running([name, *files], folder)

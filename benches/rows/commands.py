"""Each command in a new process, on the real data, with its report."""

import subprocess
import sys
import tempfile

from harness import Contest, data_file, row

SPELLMAN = [f"cell_cycle/spellman1998/{name}.tsv.gz" for name in ("alpha", "cdc15", "cdc28", "elu")]
PRAMILA = [f"cell_cycle/pramila2006/{name}.tsv.gz" for name in ("pramila", "pramila_inverted")]
STRESSES = [f"stress/gasch2000/{name}.tsv.gz" for name in ("heat", "h2o2", "diamide")]
GO = (
    "--ontology go/2012/gene_ontology_2012-01-04.obo.gz --annotations go/2012/sgd_2011-12-24.gaf.gz"
)


@row(
    "sweep/commands",
    demo=("demo",),
    fuse=("fuse", *SPELLMAN, *PRAMILA, "--flip", "pramila_inverted"),
    timing=("timing", *STRESSES),
    distances=("distances", SPELLMAN[0]),
    cluster=("cluster", SPELLMAN[0]),
    classes=("evaluate", "cancer/golub-1999-v1.txt.gz"),
    ontology=("evaluate", SPELLMAN[0], *GO.split()),
)
def cold_start(*arguments):
    folder = tempfile.TemporaryDirectory()
    command = [sys.executable, "-m", "genetempo"]
    command += [data_file(word) if "/" in word else word for word in arguments]
    return Contest(
        lambda: subprocess.run([*command, "--out", folder.name], check=True, capture_output=True),
        [],
    )

"""limma-voom in an R process that stays open, so that only its work is timed."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from harness import UnavailableError

_PROGRAM = """
suppressMessages({library(limma); library(edgeR)})
counts <- as.matrix(read.delim("counts.tsv", row.names = 1)); samples <- read.delim("samples.tsv")
time <- factor(samples$time); strain <- factor(samples$strain); two <- nlevels(strain) > 1
design <- if (two) model.matrix(~ strain * time) else model.matrix(~ time)
tested <- grep(if (two) ":" else "time", colnames(design)); commands <- file("stdin", "r")
while (length(command <- readLines(commands, 1))) {
  reads <- calcNormFactors(DGEList(counts[filterByExpr(counts, design), ]))
  table <- topTable(eBayes(lmFit(voom(reads, design), design)), tested, Inf)
  if (command == "write") write.csv(table, "table.csv")
  cat("done\\n")
}
"""


class Voom:
    """The test of time in one course, or of its interaction with the strain in two."""

    def __init__(self, *courses):
        if not shutil.which("Rscript"):
            raise UnavailableError("needs R with limma and edgeR")
        self._folder = tempfile.TemporaryDirectory()
        self.folder = folder = Path(self._folder.name)
        counts = pd.DataFrame(np.hstack([c.measurements for c in courses]), list(courses[0].genes))
        counts.to_csv(folder / "counts.tsv", sep="\t")
        pd.concat(c.samples.assign(strain=c.name) for c in courses).to_csv(
            folder / "samples.tsv", sep="\t"
        )
        (folder / "voom.R").write_text(_PROGRAM)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(["Rscript", "voom.R"], cwd=folder, text=True, **pipes)

    def run(self, command="run"):
        print(command, file=self.process.stdin, flush=True)
        if not self.process.stdout.readline():
            raise UnavailableError("needs R with limma and edgeR")

    def qvalues(self):
        self.run("write")
        return pd.read_csv(self.folder / "table.csv", index_col=0)["adj.P.Val"]

"""Rivals in R, each in a process that stays open, so that only its work is timed."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from harness import CORES, UnavailableError

_VOOM = """
suppressMessages({library(limma); library(edgeR)})
counts <- as.matrix(read.delim("counts.tsv", row.names = 1)); samples <- read.delim("samples.tsv")
time <- factor(samples$time); strain <- factor(samples$strain); two <- nlevels(strain) > 1
design <- if (two) model.matrix(~ strain * time) else model.matrix(~ time)
tested <- grep(if (two) ":" else "time", colnames(design))
work <- function() {
  reads <- calcNormFactors(DGEList(counts[filterByExpr(counts, design), ]))
  topTable(eBayes(lmFit(voom(reads, design), design)), tested, Inf)
}
"""
_JTK = f"""
library(MetaCycle); values <- read.delim("values.tsv"); times <- read.delim("times.tsv")$time
work <- function() meta2d(
  "values.tsv", filestyle = "txt", inDF = values, timepoints = times, cycMethod = "JTK",
  minper = 24, maxper = 24, outputFile = FALSE, parallelize = TRUE, nCores = {CORES}
)$JTK
"""
_LOOP = """
commands <- file("stdin", "r")
while (length(command <- readLines(commands, 1))) {
  capture.output(table <- suppressMessages(work()))
  if (command == "write") write.csv(table, "table.csv")
  cat("done\\n")
}
"""


class _InR:
    """`program` defines `work`, and finds the `tables` in its folder."""

    def __init__(self, program, tables, needs, rscript="Rscript"):
        self._command, self._needs, self._process = (
            [rscript, "peer.R"],
            f"needs R with {needs}",
            None,
        )
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)
        for name, table in tables.items():
            table.to_csv(self.folder / f"{name}.tsv", sep="\t")
        (self.folder / "peer.R").write_text(program + _LOOP)

    def run(self, command="run"):
        if not shutil.which(self._command[0]):
            raise UnavailableError(self._needs)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = self._process or subprocess.Popen(
            self._command, cwd=self.folder, text=True, **pipes
        )
        print(command, file=self._process.stdin, flush=True)
        if not self._process.stdout.readline():
            raise UnavailableError(self._needs)


class Voom(_InR):
    """The test of time in one course, or of its interaction with the strain in two."""

    def __init__(self, *courses):
        counts = pd.DataFrame(np.hstack([c.measurements for c in courses]), list(courses[0].genes))
        samples = pd.concat(c.samples.assign(strain=c.name) for c in courses)
        super().__init__(_VOOM, {"counts": counts, "samples": samples}, "limma and edgeR")

    def qvalues(self):
        self.run("write")
        return pd.read_csv(self.folder / "table.csv", index_col=0)["adj.P.Val"]


class Jtk(_InR):
    """MetaCycle's JTK at 24 hours. METACYCLE_RSCRIPT names an R other than that on the path."""

    def __init__(self, course):
        tables = {"values": course.to_frame(), "times": pd.DataFrame({"time": course.times})}
        super().__init__(_JTK, tables, "MetaCycle", os.environ.get("METACYCLE_RSCRIPT", "Rscript"))

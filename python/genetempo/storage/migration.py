"""Opens pickles safely, and gives the folders and pickles of format 1 (0.1.0) today's types."""

from __future__ import annotations

import pickle
from dataclasses import MISSING, fields
from importlib import import_module
from typing import IO, TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from genetempo.clustering.workflow import Clustering
from genetempo.data import units
from genetempo.data.course import TimeCourse
from genetempo.data.summaries import zscore
from genetempo.distances.comparison import compare_metrics
from genetempo.distances.evaluation import Evaluation
from genetempo.distances.nearest import Distances
from genetempo.fusion.chain import Chain
from genetempo.fusion.result import AllGenes, Fusion
from genetempo.ontology.annotations import Annotations
from genetempo.ontology.terms import Term
from genetempo.results.notes import Note, as_notes
from genetempo.results.provenance import Provenance
from genetempo.results.result import Result
from genetempo.results.tsv import without_apostrophe
from genetempo.storage.old_template import Model, Template
from genetempo.timing.ordering import order_conditions
from genetempo.timing.result import Timing

if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

_VERSION = "0.1.0"

# Pickles

_MOVED = {
    "alignment": "CourseAlignment",
    "course": "TimeCourse",
    "evaluation.annotations": "Annotations",
    "evaluation.comparison": "MetricComparison",
    "evaluation.go": "GoDistances",
    "evaluation.ontology": "Ontology",
    "fusion.result": "Fusion",
    "fusion.sign": "InvertedSignError",
    "kernels.aggregation": "AggregationTrace",
    "kernels.hmm": "BestPath Posteriors",
    "kernels.pairwise": "Neighbors",
    "kernels.permutation": "PeriodicityResult RegulationResult",
    "kernels.separation": "RocCurve ThresholdAreas",
    "kernels.warping": "Alignment",
    "simulate.conditions": "PairedSequences",
    "simulate.experiments": "Simulation",
    "timing.estimator": "Monitor",
    "timing.gaussian": "GaussianHMM",
    "timing.timing_hmm": "TimingHMM",
    "timing.workflow": "Timing",
    "transformer": "NeighborsTransformer",
}
"""The public classes, by the modules that they were in."""

_FOREIGN = {
    "_codecs": "encode",
    "builtins": "bytearray complex frozenset object range set slice tuple",
    "genetempo": "_restore",
    "genetempo.exceptions": "GenetempoWarning InvertedSignError NoTimesError NothingToFuseError",
    "numpy": "dtype ndarray",
    "numpy._core.multiarray": "_reconstruct scalar",
    "numpy._core.numeric": "_frombuffer",
    "numpy.random._mt19937": "MT19937",
    "numpy.random._pcg64": "PCG64",
    "numpy.random._pickle": "__bit_generator_ctor __generator_ctor __randomstate_ctor",
    "numpy.random.bit_generator": "SeedSequence __pyx_unpickle_SeedSequence",
    "pandas": "DataFrame Index MultiIndex NA RangeIndex Series StringDtype",
    "pandas._libs.arrays": "__pyx_unpickle_NDArrayBacked",
    "pandas._libs.internals": "_unpickle_block",
    "pandas._libs.missing": "NA",
    "pandas.arrays": "ArrowStringArray StringArray",
    "pandas.core.arrays.string_": "StringArray StringDtype",
    "pandas.core.arrays.string_arrow": "ArrowStringArray",
    "pandas.core.frame": "DataFrame",
    "pandas.core.indexes.base": "Index _new_Index",
    "pandas.core.indexes.multi": "MultiIndex",
    "pandas.core.indexes.range": "RangeIndex",
    "pandas.core.internals.managers": "BlockManager SingleBlockManager",
    "pandas.core.series": "Series",
    "pyarrow.lib": "_restore_array py_buffer type_for_alias",
}
"""What our arrays, tables and seeds are made of."""


class _Record:
    """Stands in for a named tuple that was private, and becomes a plain one."""

    def __new__(cls, *values: object) -> Any:
        return values


def _reconstruct(cls: Any, base: type, state: Any) -> Any:
    """What protocols 0 and 1 make instances with."""
    return cls.__new__(cls) if base is object else cls(*state)


def _upgrade_fusion(state: dict[str, Any]) -> None:
    genes, values, merge = state.pop("_carrier")
    state["_all_genes"] = AllGenes(
        genes, lambda rows: merge.apply([zscore(matrix[rows]) for matrix in values])
    )


def _upgrade(result: Result | Annotations) -> None:
    """Gives an object that was built from its old attributes those that it has now."""
    state = vars(result)
    if isinstance(result, Annotations):
        state.pop("_owners", None)
        return
    state["notes"] = as_notes(state.get("notes", ()))
    state["provenance"] = Provenance(_VERSION)
    for added in fields(result):
        if added.name not in state and added.default_factory is not MISSING:
            state[added.name] = added.default_factory()
    if isinstance(result, Fusion):
        _upgrade_fusion(state)


class _Unpickler(pickle.Unpickler):
    _PRIVATE: ClassVar[dict[tuple[str, str], Any]] = {
        ("genetempo.fusion.result", "Carrier"): _Record,
        ("genetempo.fusion.chain", "Chain"): Chain,
        ("genetempo.fusion.template", "Template"): Template,
        ("genetempo.fusion.template", "_Model"): Model,
        ("genetempo.evaluation.ontology", "Term"): Term,
        ("copyreg", "_reconstructor"): _reconstruct,
    }

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.outdated: list[Result | Annotations] = []

    def _tracked(self, current: type[Result | Annotations]) -> type:
        """A class whose instances are those of `current`, listed for their upgrade."""
        outdated = self.outdated

        class Tracked:
            def __new__(cls) -> Any:
                outdated.append(object.__new__(current))
                return outdated[-1]

        return Tracked

    def find_class(self, module: str, name: str) -> Any:
        # Protocols 0 to 2 spell some names as Python 2 did.
        module = {"__builtin__": "builtins", "copy_reg": "copyreg"}.get(module, module)
        name = "range" if (module, name) == ("builtins", "xrange") else name
        if (module, name) in self._PRIVATE:
            return self._PRIVATE[module, name]
        if name in _FOREIGN.get(module, "").split():
            return super().find_class(module, name)
        package, _, within = module.partition(".")
        if package != "genetempo" or name not in _MOVED.get(within, "").split():
            raise ValueError(
                f"the pickle holds {module}.{name}, which genetempo does not write; if you trust "
                "it, open it with pickle"
            )
        current = getattr(import_module("genetempo"), name)
        return self._tracked(current) if issubclass(current, Result | Annotations) else current


def unpickle(file: IO[bytes]) -> Any:
    """A pickle of any format, as long as it names only what genetempo writes."""
    unpickler = _Unpickler(file)
    loaded = unpickler.load()
    for result in unpickler.outdated:
        _upgrade(result)
    return loaded


# Folders

_TEXT_COLUMNS = "a b class data_set direction earlier experiment neighbor reason response state"


class _Folder:
    """The tables that a command wrote, and its arguments."""

    def __init__(self, path: Path, record: dict[str, Any]) -> None:
        self.path = path
        self.record = record
        self.arguments: dict[str, Any] = record["arguments"]
        self.unit = units.canonical(self.arguments.get("unit"))

    def has(self, name: str) -> bool:
        # A file that the record does not list is left from an earlier run.
        return name in self.record["outputs"]

    def table(self, name: str, *, indexed: bool = True, named_columns: bool = True) -> pd.DataFrame:
        """`named_columns` is False where the headings are ids or times, and not ours."""
        path = self.path / f"{name}.tsv"
        options: dict[str, Any] = {"sep": "\t", "keep_default_na": False, "na_values": [""]}
        headings = pd.read_csv(path, header=None, nrows=1, dtype=str, **options).iloc[0].tolist()
        ours = _TEXT_COLUMNS.split() if named_columns else []
        texts = [at for at, heading in enumerate(headings) if heading in ours or at == 0]
        table: pd.DataFrame = pd.read_csv(
            path,
            header=0,
            names=range(len(headings)),
            dtype=dict.fromkeys(texts, str),
            float_precision="round_trip",
            **options,
        )
        for at in texts:
            table[at] = table[at].map(without_apostrophe, na_action="ignore")
        table = table.set_index(0).rename_axis(headings[0]) if indexed else table
        return table.set_axis(list(map(without_apostrophe, headings[indexed:])), axis=1)

    def course(self, name: str, title: str) -> TimeCourse:
        table = self.table(name, named_columns=False)
        times = table.columns.astype(float)
        return TimeCourse(table, times, table.index, title, self.unit, "log_ratio")

    def origin(self, lacking: str) -> dict[str, Any]:
        """The notes and provenance of the result."""
        record = self.record
        if self.unit is None and record["command"] in ("fuse", "demo", "timing"):
            lacking = f"the unit of time, {lacking}"
        text = f"opened from a folder of genetempo {record['version']}, which lacks {lacking}"
        provenance = Provenance(
            record["version"],
            None,
            self.arguments,
            record["seed"],
            record["command"],
            record["inputs"],
        )
        return {"notes": [Note(text, "migrated", format=1)], "provenance": provenance}


def _rule(arguments: dict[str, Any]) -> str:
    if arguments.get("genes"):
        return "they were on the given list"
    if arguments.get("top"):
        return "they had the lowest consensus p-values"
    if arguments.get("fdr"):
        return f"they passed a false discovery rate of {arguments['fdr']:g}"
    return f"their consensus p-value was under {arguments.get('alpha', 0.05):g}"


def _fusion(folder: _Folder) -> Fusion:
    course = folder.course("fused", "fused")
    selection = folder.table("selection")
    experiments = folder.table("experiments")
    distances = folder.table("distances", named_columns=False)
    lacking = "the notes, the aligned experiments and the convergence"
    if folder.has("all_genes.tsv"):
        everything = folder.course("all_genes", "fused")
    else:
        everything = course
        lacking = f"the profiles of unselected genes, {lacking}"
    ranked = selection[selection["selected"]].sort_values(["pvalue", "consensus"], kind="stable")
    return Fusion(
        course=course,
        spread=folder.course("spread", "spread"),
        aligned={},
        selection=selection,
        ranked=ranked.index.tolist(),
        experiments=experiments.loc[distances.index],
        order=experiments.index.tolist(),
        distances=[distances],
        convergence=pd.DataFrame(columns=["arithmetic", "geometric", "harmonic"]),
        dropped=folder.table("dropped"),
        method=folder.arguments.get("method", "template"),
        rule=_rule(folder.arguments),
        _all_genes=AllGenes.of(everything),
        **folder.origin(lacking),
    )


def _by_pair(table: pd.DataFrame) -> dict[tuple[str, str], pd.DataFrame]:
    groups = table.groupby(["a", "b"], sort=False)
    return {(str(a), str(b)): rows.drop(columns=["a", "b"]) for (a, b), rows in groups}


def _timing(folder: _Folder) -> Timing:
    pairs = folder.table("pairs", indexed=False)
    earlier = [None if pd.isna(name) else name for name in pairs["earlier"]]
    pairs["earlier"] = pd.Series(earlier, dtype=object)
    names = list(dict.fromkeys([*pairs["a"], *pairs["b"]]))
    order = folder.table("order")
    features = {}
    if folder.has("features.tsv"):
        for pair, means in _by_pair(folder.table("features", indexed=False)).items():
            features[pair] = means.set_index("state").set_axis(list(pair), axis=1)
    return Timing(
        pairs=pairs,
        order=[tier.index.tolist() for _, tier in order.groupby("rank")],
        contradictions=order_conditions(names, pairs)[2],
        delays=order["delay"][names],
        genes=_by_pair(folder.table("genes")),
        features=features,
        profiles={},
        joint=folder.table("joint", named_columns=False) if folder.has("joint.tsv") else None,
        unit=folder.unit,
        **folder.origin("the notes and the median profiles"),
    )


def _clustering(folder: _Folder) -> Clustering:
    table = folder.table("clusters")
    metrics = dict.fromkeys(folder.arguments["metrics"])
    return Clustering(
        labels=table["cluster"],
        members={metric: table.get(metric, table["cluster"]) for metric in metrics},
        classes=table.get("class"),
        method=folder.arguments["method"],
        options=folder.arguments["options"],
        data=None,
        **folder.origin("the notes, the data and the silhouettes"),
    )


def _distances(folder: _Folder) -> Distances:
    neighbors = folder.table("neighbors")
    matrix: Any = None
    ids = neighbors.index.unique()
    if folder.has("distances.tsv"):
        matrix = folder.table("distances", named_columns=False)
        ids = matrix.index
    elif folder.has("distances.npy"):
        matrix = np.load(folder.path / "distances.npy")
        ids = folder.table("rows").index
    metric, options = folder.arguments["metric"], folder.arguments["options"]
    origin = folder.origin("the notes and the data")
    return Distances(neighbors, matrix, ids, metric, options, None, **origin)


def _evaluation(folder: _Folder) -> Evaluation:
    rankings = {}
    for name, scores in folder.table("scores").groupby("data_set", sort=False):
        rankings[str(name)] = ranking = scores.drop(columns="data_set")
        ranking.attrs["measure"] = "IBSA" if folder.arguments["ontology"] else "ISA"
    comparison = compare_metrics(rankings) if len(rankings) > 1 else None
    return Evaluation(rankings, comparison, {}, **folder.origin("the notes and the ROC curves"))


_COMMANDS: dict[str, Callable[[_Folder], Result]] = {
    "cluster": _clustering,
    "demo": _fusion,
    "distances": _distances,
    "evaluate": _evaluation,
    "fuse": _fusion,
    "timing": _timing,
}


def read_folder(path: Path, record: dict[str, Any]) -> Result:
    return _COMMANDS[record["command"]](_Folder(path, record))

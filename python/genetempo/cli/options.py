"""The options that the commands share."""

from __future__ import annotations

import json
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from genetempo._typing import Format, Metric
from genetempo.data.scale import SCALES
from genetempo.kernels.settings import settings
from genetempo.preprocess.experiments import MIN_SHARED

if TYPE_CHECKING:
    from collections.abc import Callable


INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
DATA = click.Path(exists=True, path_type=Path)
METRIC = click.Choice(get_args(Metric), case_sensitive=False)


def _all[Command: Callable[..., Any]](
    *options: Callable[[Command], Command],
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _use_threads(context: click.Context, _: click.Parameter, threads: int | None) -> int | None:
    context.with_resource(settings(threads=threads))
    return threads


def running[Command: Callable[..., Any]](
    default_out: str | None = None,
) -> Callable[[Command], Command]:
    out: dict[str, Any] = {"default": default_out} if default_out else {"required": True}
    folder = click.Path(file_okay=False, path_type=Path)
    return _all(
        click.option(
            "-o", "--out", type=folder, show_default=True, help="The folder for the results.", **out
        ),
        click.option(
            "--seed",
            type=click.IntRange(0),
            default=0,
            show_default=True,
            help="Fixes every random draw.",
        ),
        click.option(
            "--threads",
            type=click.IntRange(1),
            callback=_use_threads,
            help="At most this many; by default all cores.",
        ),
    )


def reading[Command: Callable[..., Any]](command: Command) -> Command:
    """The arguments of `genetempo.io.collection.read_all`."""
    return _all(
        click.option("--unit", help="The unit of times given as bare numbers, such as min or h."),
        click.option(
            "--scale",
            type=click.Choice([scale for scale in SCALES if scale != "unknown"]),
            default="auto",
            show_default=True,
            help="What the values are.",
        ),
        click.option(
            "--samples",
            type=INPUT,
            help="A sample sheet: sample, time, and optionally experiment and replicate.",
        ),
        click.option(
            "--replicates",
            type=click.Choice(["mean", "separate"]),
            default="mean",
            show_default=True,
            help="Keep replicates in one course, or make each an experiment.",
        ),
        click.option(
            "--experiment",
            "only",
            metavar="NAME",
            multiple=True,
            help="Use only this experiment. Repeat for more.",
        ),
        click.option(
            "--format",
            type=click.Choice(get_args(Format)),
            metavar="NAME",
            help="The format, or the table's shape: wide, long, by_sample, gct, soft and others.",
        ),
        click.option("--sep", help="The separator, such as ; or tab."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
        click.option("--encoding", help="That of the text, such as latin-1."),
        click.option("--id-column", metavar="NAME", help="The column of gene ids."),
        click.option(
            "--time-column",
            metavar="NAME",
            multiple=True,
            help="The column of times. Repeat to add a day and an hour.",
        ),
        click.option("--value-column", metavar="NAME", help="The column of a long table's values."),
        click.option(
            "--group-by",
            metavar="NAME",
            multiple=True,
            callback=lambda _, __, names: names or None,
            help="A column that splits the samples into experiments. Repeat for more; '' for none.",
        ),
        click.option("--layer", metavar="NAME", help="In h5ad, a layer or raw in place of X."),
    )(command)


def gene_ids[Command: Callable[..., Any]](command: Command) -> Command:
    return _all(
        click.option(
            "--ids",
            type=INPUT,
            help="Translate gene ids: a table of old and new, such as orthologues, or a GAF file.",
        ),
        click.option(
            "--min-shared",
            type=click.FloatRange(0, 1),
            default=MIN_SHARED,
            show_default=True,
            help="The share of the smaller experiment's genes that any other must have.",
        ),
    )(command)


def gene_ontology[Command: Callable[..., Any]](command: Command) -> Command:
    return _all(
        click.option("--ontology", type=INPUT, help="The Gene Ontology, as an OBO file."),
        click.option("--annotations", type=INPUT, help="The genes' terms, as a GAF file."),
    )(command)


def enrichment[Command: Callable[..., Any]](command: Command) -> Command:
    """Options that `deliver` reads from the context, and the command itself never sees."""

    @wraps(command)
    def run(
        ontology: Path | None, annotations: Path | None, sets: Path | None, **others: Any
    ) -> Any:
        if (ontology is None) != (annotations is None) or (sets and ontology):
            raise click.UsageError("give --ontology with --annotations, or else --sets")
        return command(**others)

    sets = click.option(
        "--sets", type=INPUT, help="Gene sets to test for enrichment, as a GMT file."
    )
    return gene_ontology(sets(run))  # type: ignore[return-value]


def rows_option[Command: Callable[..., Any]](command: Command) -> Command:
    text = (
        "What to compare; by default the genes of a time course, and the samples of any other "
        "table."
    )
    return click.option("--rows", type=click.Choice(["genes", "samples"]), help=text)(command)


def settings_by_name(
    _: click.Context, __: click.Parameter, texts: tuple[str, ...]
) -> dict[str, Any]:
    """NAME=VALUE pairs. A value is a number, true or false if it can be, and otherwise text."""
    pairs = {}
    for text in texts:
        name, _equals, value = text.rpartition("=")
        try:
            pairs[name] = json.loads(value.lower().replace("inf", "Infinity"))
        except ValueError:
            pairs[name] = value
    return pairs


def metric_options[Command: Callable[..., Any]](command: Command) -> Command:
    text = "An option of the metric, such as p=3, radius=2 or min_overlap=5. Repeat for more."
    return click.option(
        "--option",
        "options",
        metavar="NAME=VALUE",
        multiple=True,
        callback=settings_by_name,
        help=text,
    )(command)


class CountOrFraction(click.ParamType):  # type: ignore[type-arg]
    name = "count|fraction"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value)
        try:
            number = float(text.removesuffix("%"))
        except ValueError:
            self.fail(f"{text!r} is not a count, a fraction or a percentage", param, ctx)
        return int(text) if text.isdigit() else number / (100 if text.endswith("%") else 1)


top_option = click.option(
    "--top", type=click.IntRange(2), help="Keep only this many of the most variable rows."
)


scale_of = click.option(
    "--scale-of",
    metavar="NAME=SCALE",
    multiple=True,
    callback=settings_by_name,
    help="The scale of one experiment among several. Repeat for more.",
)

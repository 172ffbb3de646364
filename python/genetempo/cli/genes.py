"""`genetempo changes` and `genetempo rhythms`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import genetempo as gt
from genetempo.cli.options import DATA, enrichment, gene_ids, reading, running, scale_of

if TYPE_CHECKING:
    from pathlib import Path

    from genetempo.data.course import TimeCourse

_fdr = click.option(
    "--fdr",
    type=float,
    default=0.05,
    show_default=True,
    help="The false discovery rate at which genes are selected.",
)
_normalize = click.option(
    "--normalize/--no-normalize",
    default=None,
    help="Take out each sample's median shift, or keep it. Needed if all genes move together.",
)


def _one_or_two(files: tuple[Path, ...], how_to_read: dict[str, Any]) -> list[TimeCourse]:
    from genetempo.io.collection import read_all

    courses = read_all(files, **how_to_read)
    if len(courses) > 2:
        names = ", ".join(str(course.name) for course in courses)
        raise ValueError(
            f"there are {len(courses)} experiments ({names}); choose one or two with experiment="
        )
    return courses


@click.command()
@click.argument("files", nargs=-1, required=True, type=DATA)
@_fdr
@_normalize
@gene_ids
@enrichment
@reading
@scale_of
@running()
def changes(
    files: tuple[Path, ...],
    fdr: float,
    normalize: bool | None,
    ids: Path | None,
    min_shared: float,
    out: Path,
    seed: int,
    threads: int | None,
    **how_to_read: Any,
) -> None:
    """Find the genes that change over time, or that differ between two experiments.

    \b
        genetempo changes counts.tsv --experiment wt --out changes
        genetempo changes wt.tsv mutant.tsv --out differences
    """
    from genetempo.cli.results import annotated, deliver

    first, *other = _one_or_two(files, how_to_read)
    deliver(
        annotated(
            gt.find_changes(
                first, *other, fdr=fdr, ids=ids, min_shared=min_shared, normalize=normalize
            )
        )
    )


@click.command()
@click.argument("files", nargs=-1, required=True, type=DATA)
@click.option("--period", type=float, help="In the unit of the times; by default estimated.")
@_fdr
@_normalize
@gene_ids
@enrichment
@reading
@scale_of
@running()
def rhythms(
    files: tuple[Path, ...],
    period: float | None,
    fdr: float,
    normalize: bool | None,
    ids: Path | None,
    min_shared: float,
    out: Path,
    seed: int,
    threads: int | None,
    **how_to_read: Any,
) -> None:
    """Find the genes that cycle, or how a second experiment's rhythms differ from the first's.

    \b
        genetempo rhythms liver.tsv --period 24 --out rhythms
    """
    from genetempo.cli.results import annotated, deliver

    courses = _one_or_two(files, how_to_read)
    deliver(
        annotated(
            gt.find_rhythms(
                courses, period, fdr=fdr, ids=ids, min_shared=min_shared, normalize=normalize
            )
        )
    )

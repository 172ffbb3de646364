"""What every command does at its end: save the result with its report, and say what was found."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from genetempo.cli.flags import with_flags
from genetempo.io.opening import sample_files
from genetempo.report.pages import page_of
from genetempo.results.notes import Note
from genetempo.results.provenance import described
from genetempo.results.saving import REPORT, write_folder

if TYPE_CHECKING:
    from collections.abc import Iterator

    from genetempo._typing import Tables
    from genetempo.results.result import GeneResult, Result

_MOST_NOTES = 12


def _paths(argument: Any) -> Iterator[Path]:
    if isinstance(argument, Path):
        yield from sample_files(argument) if argument.is_dir() else [argument]
    elif isinstance(argument, tuple | list | dict):
        for item in argument.values() if isinstance(argument, dict) else argument:
            yield from _paths(item)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def annotated(result: GeneResult) -> GeneResult:
    """With the terms of the running command's `--ontology` or `--sets`, if it was given either."""
    arguments = click.get_current_context().params
    if not (sets := arguments["ontology"] or arguments["sets"]):
        return result
    from genetempo.ontology.enrichment import annotate

    return annotate(result, sets, arguments["annotations"])


def deliver(result: Result, more_tables: Tables | None = None, remark: str = "") -> None:
    """Writes the running command's result into its `--out`. `remark` follows the finding."""
    context = click.get_current_context()
    arguments = context.params
    inputs = _paths([value for name, value in arguments.items() if name != "out"])
    provenance = replace(
        result.provenance,
        command=context.command.name,
        arguments=described(arguments),
        seed=arguments["seed"],
        inputs=[{"path": str(path), "sha256": checksum(path)} for path in inputs],
    )
    result = replace(result, provenance=provenance)
    page = page_of(result)
    notes = [
        Note(with_flags(note, context.command), note.code, note.level)
        for note in sorted(page.notes, key=lambda note: note.level != "warning")
    ]
    page = replace(page, finding=f"{page.finding} {remark}".strip(), notes=notes)
    figures = {f"{picture.name}.svg": picture.svg for picture in page.pictures}
    written = write_folder(
        result, arguments["out"], more_tables or {}, {REPORT: page.html(), **figures}
    )

    click.echo(page.finding)
    for note in notes[:_MOST_NOTES]:
        click.echo(f"  - {note}")
    if len(notes) > _MOST_NOTES:
        click.echo(f"  - and {len(notes) - _MOST_NOTES} more notes, in the report")
    named = ", ".join(name for name in written if name not in figures)
    click.echo(f"Wrote {named} and the report's figures as SVG to {arguments['out']}")

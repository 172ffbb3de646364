"""`genetempo rerun`."""

from __future__ import annotations

from contextlib import chdir
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from genetempo._core import __version__

if TYPE_CHECKING:
    from collections.abc import Iterator


def _words(command: click.Command, arguments: dict[str, Any]) -> Iterator[str]:
    """The command line that gives these arguments."""
    files = []
    for parameter in command.params:
        given = arguments.get(str(parameter.name))
        if isinstance(given, dict):
            joined = {
                name: ",".join(own) if isinstance(own, list) else own for name, own in given.items()
            }
            given = [f"{name}={own}" if name else own for name, own in joined.items()]
        for value in given if isinstance(given, list) else [given]:
            if isinstance(parameter, click.Argument):
                files += [str(value)]
            elif value is True:
                yield parameter.opts[-1]
            elif value is False:
                yield from parameter.secondary_opts[-1:]
            elif value is not None:
                yield from (parameter.opts[-1], str(value))
    yield from ("--", *files)


def _working_folder(folder: Path, out: Path) -> Path:
    """Where the run started, if its relative `out` still leads to its folder; else here."""
    depth = len(out.parts)
    leads_here = not out.is_absolute() and folder.parts[len(folder.parts) - depth :] == out.parts
    return Path(*folder.parts[: len(folder.parts) - depth]) if leads_here else Path.cwd()


@click.command()
@click.argument("record", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o",
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the results; by default the run's own.",
)
@click.pass_context
def rerun(context: click.Context, record: Path, out: Path | None) -> None:
    """Repeat a run from its run.json, and say if an input has changed.

    \b
        genetempo rerun fused/run.json --out again
    """
    from genetempo.cli.results import checksum
    from genetempo.results.saving import read_record

    folder = (record if record.is_dir() else record.parent).resolve()
    run, group = read_record(folder), context.find_root().command
    command = getattr(group, "commands", {}).get(str(run.get("command")))
    if command in (None, rerun) or not isinstance(run.get("arguments"), dict):
        raise ValueError(f"{folder} was saved from Python, and holds no command to repeat")
    target = out.resolve() if out else folder
    start = _working_folder(folder, Path(run["arguments"].get("out", folder)))
    with chdir(start):
        if lost := [own["path"] for own in run["inputs"] if not Path(own["path"]).is_file()]:
            raise ValueError(
                f"the input {lost[0]} is not there; run this where the first run started"
            )
        changes = [
            f"The input {own['path']} has changed."
            for own in run["inputs"]
            if checksum(Path(own["path"])) != own["sha256"]
        ]
        if run.get("version") != __version__ or "format" not in run:
            changes.append("The run was made by another release, whose results may differ.")
        if changes and target == folder:
            raise ValueError(
                f"{' '.join(changes)} Give out= another folder, so that the old results stay"
            )
        for change in changes:
            click.echo(change, err=True)
        shown = target.relative_to(start) if target.is_relative_to(start) else target
        words = list(_words(command, run["arguments"] | {"out": str(shown)}))
        with command.make_context(command.name, words, parent=context) as own:
            command.invoke(own)

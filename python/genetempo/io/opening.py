"""From a path to its tables: unpacks the file, finds its format, and has that read it."""

from __future__ import annotations

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from genetempo._typing import Format, ReadOptions
from genetempo.data.files import as_utf8, naming, read_bytes, stem, suffix
from genetempo.data.label_spellings import without_file_ending
from genetempo.io.formats import (
    by_sample,
    featurecounts,
    gct,
    h5ad,
    htseq,
    long,
    parquet,
    pcl,
    series_matrix,
    soft,
    star,
    wide,
    workbook,
)
from genetempo.io.grid import find_grid
from genetempo.io.headings import is_plain_time
from genetempo.io.joining import side_by_side
from genetempo.io.table import Table, without_stray_rows
from genetempo.io.text import NoTableError, Text
from genetempo.results.notes import Note

if TYPE_CHECKING:
    from collections.abc import Sequence

    from genetempo._typing import Source

type Sources = Source | Sequence[Source]

_SPECIFIED = {
    "series_matrix": series_matrix,
    "soft": soft,
    "gct": gct,
    "star": star,
    "featurecounts": featurecounts,
    "htseq": htseq,
    "pcl": pcl,
}
_SHAPES = {"long": long, "by_sample": by_sample, "wide": wide, "pvalues": wide}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PER_SAMPLE = ("htseq", "star")


def check_options(options: ReadOptions) -> None:
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        known = ", ".join(ReadOptions.__annotations__)
        raise TypeError(f"reading has no option {unknown.pop()!r}; it has {known}")
    if options.get("format") not in (None, *get_args(Format)):
        raise ValueError(
            f"unknown format {options['format']!r}; choose from {', '.join(get_args(Format))}"
        )


def open_texts(path: Source, options: ReadOptions) -> dict[str, Text | None]:
    """A text file's content, or each sheet of a workbook; None for a hidden one."""
    raw = read_bytes(path)
    stated = options.get("format")
    own: ReadOptions = {**options, "sep": "\t"}
    if stated == "parquet" or (raw.startswith(b"PAR1") and raw.endswith(b"PAR1")):
        return {stem(path): Text(parquet.as_text(raw).encode(), own)}
    # Many a file named .xls is text.
    is_text = suffix(path) == ".xls" and b"\t" in raw[:200] and b"\0" not in raw[:200]
    if stated == "xlsx" or (suffix(path) in _WORKBOOKS and not is_text):
        sheets = workbook.sheets(raw)
        return {
            name: None if text is None else Text(text.encode(), own)
            for name, text in sheets.items()
        }
    content, encoding = as_utf8(raw, options.get("encoding"))
    separator = options.get("sep") or {"csv": ",", "tsv": "\t"}.get(stated or "")
    # Excel's way to state the separator.
    if declared := re.match(rb'"?sep=(.)"?\r?\n', content):
        return {
            stem(path): Text(
                content[declared.end() :], {**options, "sep": declared[1].decode()}, encoding, 2
            )
        }
    return {stem(path): Text(content, {**options, "sep": separator}, encoding)}


def first_text(path: Source) -> Text:
    """The text of a list or a sample sheet."""
    texts = filter(None, open_texts(path, {}).values())
    if (text := next((text for text in texts if text.utf8.strip()), None)) is None:
        raise NoTableError("the file is empty")
    return text


def _parse(text: Text, ending: str) -> Table:
    stated = text.options.get("format") or ""
    if stated in _SPECIFIED:
        return without_stray_rows(_SPECIFIED[stated].read(text))
    if stated not in _SHAPES:
        for name, module in _SPECIFIED.items():
            if module.matches(text) or (name == "pcl" and ending in (".pcl", ".cdt")):
                return without_stray_rows(module.read(text))
    grid = find_grid(text)
    if stated not in _SHAPES:
        stated = "wide"
        if sum(map(is_plain_time, grid.header[1:100])) < 2 or text.options.get("value_column"):
            stated = (
                "long" if long.matches(grid) else "by_sample" if by_sample.matches(grid) else "wide"
            )
    return without_stray_rows(_SHAPES[stated].read(grid))


def _file_tables(path: Path, options: ReadOptions) -> dict[str, Table]:
    if options.get("format") == "h5ad" or suffix(path) in (".h5ad", ".h5"):
        return {stem(path): h5ad.read(path, options)}
    if options.get("layer"):
        raise ValueError("layer= is for h5ad files")
    texts = open_texts(path, options)
    if len(texts) == 1 and (text := next(iter(texts.values()))):
        return {stem(path): _parse(text, suffix(path))}
    tables, skipped = {}, {}
    for name, text in texts.items():
        with naming(f"sheet {name!r}"):
            try:
                if text is None:
                    skipped[name] = "which is hidden"
                elif text.utf8.strip():
                    tables[name] = _parse(text, "")
            except NoTableError as error:
                skipped[name] = f"where {error}".split(";")[0]
    if not tables:
        raise ValueError("no sheet holds a table of numbers")
    for table in tables.values():
        table.notes += [
            Note(f"skipped sheet {name!r}, {why}", "sheet_skipped", sheet=name)
            for name, why in skipped.items()
        ]
    return tables


def is_one_sample(table: Table) -> bool:
    return table.format in _PER_SAMPLE and len(table.samples) == 1


def sample_name(path: Path) -> str:
    """STAR gives every sample's file one name, in a folder of its own."""
    return without_file_ending(path.name).strip("._") or path.resolve().parent.name


def join_samples(tables: dict[Path, Table]) -> Table:
    """One table from the files of single samples, each named after its file."""
    strands = {n.numbers["strand"] for t in tables.values() for n in t.notes if n.code == "strand"}
    if len(strands) > 1:
        raise ValueError(
            f"the samples differ in their strand ({', '.join(sorted(strands))}); if they should "
            "not, choose one with value_column="
        )
    names = [sample_name(path) for path in tables]
    if len(set(names)) < len(names):
        names = [f"{path.resolve().parent.name}/{path.name}" for path in tables]
    return side_by_side(
        [replace(t, samples=[name]) for t, name in zip(tables.values(), names, strict=True)]
    )


def _read_samples(paths: Sequence[Path], options: ReadOptions) -> Table:
    tables = {}
    for path in paths:
        with naming(path.name):
            table, *others = _file_tables(path, options).values()
            if others or not is_one_sample(table):
                raise ValueError("is not one sample's counts from HTSeq or STAR; give it by itself")
        tables[path] = table
    if not tables:
        raise ValueError("holds no files of counts")
    return join_samples(tables)


def sample_files(folder: Path) -> list[Path]:
    """STAR's counts anywhere within the folder; without any, its files."""
    return sorted(folder.rglob("*ReadsPerGene.out.tab*")) or sorted(
        path for path in folder.iterdir() if path.is_file() and not path.name.startswith(".")
    )


def read_tables(source: Sources, options: ReadOptions) -> dict[str, Table]:
    """A file's table under its name, or a workbook's under their sheets' names.

    A folder or a list of files holds the counts of one sample each.
    """
    check_options(options)
    if not isinstance(source, str | PathLike):
        return {"counts": _read_samples(list(map(Path, source)), options)}
    path = Path(source)
    if not path.is_dir():
        return _file_tables(path, options)
    return {path.resolve().name: _read_samples(sample_files(path), options)}

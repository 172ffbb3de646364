"""AnnData's h5ad: samples x genes, with `obs` as the sample sheet."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from genetempo.data.conversion import OWN_KEY, anndata_matrix
from genetempo.data.files import check_size
from genetempo.data.label_spellings import as_label
from genetempo.io.headings import position_of
from genetempo.io.table import Table

if TYPE_CHECKING:
    from pathlib import Path

    from genetempo._typing import ReadOptions


def _open(path: Path) -> Any:
    try:
        import anndata
        import h5py
    except ImportError:
        raise ValueError("reading h5ad needs the anndata package: pip install anndata") from None
    path.stat()
    if not h5py.is_hdf5(path):
        raise ValueError("not an h5ad file, nor any other kind of HDF5")
    with h5py.File(path) as file:
        if not {"obs", "var"} <= file.keys():
            raise ValueError(
                f"an HDF5 file, but no AnnData: it has no obs and var, only {', '.join(file)}"
            )
        sizes: list[int] = []
        file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    check_size(max(sizes, default=0) // 2)
    return anndata.read_h5ad(path)


def read(path: Path, options: ReadOptions) -> Table:
    data = _open(path)
    matrix = anndata_matrix(data, options.get("layer"))
    genes = matrix.genes
    if named := options.get("id_column"):
        about = data.raw.var if options.get("layer") == "raw" else data.var
        genes = list(map(str, about.iloc[:, position_of(named, list(about), "id_column")]))
    obs = data.obs.drop(columns="depth", errors="ignore") if OWN_KEY in data.uns else data.obs
    unit = data.uns.get("unit")
    return Table(
        matrix.values,
        genes,
        list(data.obs_names),
        "h5ad",
        facts={str(name): list(map(as_label, column)) for name, column in obs.items()},
        unit=unit if isinstance(unit, str) else None,
        scale=matrix.scale,
        depths=matrix.depths,
        offset=matrix.offset,
    )

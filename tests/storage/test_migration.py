"""What release 0.1.0 stored opens whole. The samples in `stored/1` are simulated."""

import pickle
from fractions import Fraction
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import genetempo as gt
from equality import assert_same

STORED = Path(__file__).parent / "stored" / "1"
FOLDERS = {
    "fuse": gt.Fusion,
    "timing": gt.Timing,
    "cluster": gt.Clustering,
    "distances": gt.Distances,
    "evaluate": gt.Evaluation,
}


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_opens_as_its_result_and_saves_the_same_tables(name, tmp_path):
    result = gt.load(STORED / name)
    assert type(result) is FOLDERS[name]
    assert (result.provenance.version, result.provenance.command) == ("0.1.0", name)
    result.save(tmp_path)
    assert_same(result, gt.load(tmp_path))
    for path in (STORED / name).glob("*.tsv"):
        if path.stem != "all_genes":
            old, new = (pd.read_csv(p, sep="\t") for p in (path, tmp_path / path.name))
            pd.testing.assert_frame_equal(old, new[old.columns])
    gt.write_report(result, tmp_path / "report.html")


def test_a_fusions_folder_carries_the_genes_that_were_written():
    fusion = gt.load(STORED / "fuse")
    written = pd.read_csv(STORED / "fuse/all_genes.tsv", sep="\t", index_col=0)
    assert_allclose(fusion.carry(["G02"]).values[0], written.loc["G02"])
    assert (fusion.unit, len(fusion.ranked), len(fusion.similar("G01", 3))) == ("min", 20, 3)


@pytest.mark.parametrize("name", ["course", "fusion", "timing", "alignment"])
def test_a_pickle_opens_and_can_be_stored_anew(name, tmp_path):
    result = gt.load(STORED / f"{name}.pkl")
    result.save(tmp_path)
    assert_same(result, gt.load(tmp_path))
    assert all(isinstance(note, gt.Note) for note in result.notes)


def test_a_pickled_fusion_carries_what_it_did():
    carried = gt.load(STORED / "fusion.pkl").carry().values
    assert_allclose(carried, np.load(STORED / "fusion_carried.npy"), atol=1e-6)


def test_a_course_opens_from_h5ad():
    stored = anndata.read_h5ad(STORED / "course.h5ad")
    for course in (gt.load(STORED / "course.h5ad"), gt.read(STORED / "course.h5ad")):
        assert (course.unit, course.scale) == (stored.uns["unit"], stored.uns["scale"])
        assert course.genes == tuple(stored.var_names)
        assert_array_equal(course.values, stored.X.T)


def test_the_models_still_predict():
    for name in ("gaussian_hmm", "timing_hmm"):
        model = gt.load(STORED / f"{name}.pkl")
        X, _ = model.sample(30, random_state=0)
        assert np.isfinite(model.score(X))
        assert model.monitor_.iter > 0


def test_every_other_type_opens():
    old = gt.load(STORED / "everything.pkl")
    assert_allclose(old["chain"].carry().values, old["carried"])
    assert old["counts"].depths.tolist() == [1, 2, 3]
    go = gt.go_distances(old["go"].genes, old["ontology"], old["annotations"])
    assert_array_equal(go.distances, old["go"].distances)
    assert old["transformer"].transform(np.zeros((1, 12))).nnz == 3
    assert (old["error"].names, old["clusters"].attrs["k"]) == (["a"], 3)
    assert all(type(result) is getattr(gt, type(result).__name__) for result in old["tuples"])
    assert_same(old["comparison"], pickle.loads(pickle.dumps(old["comparison"])))


def test_a_pickle_of_anything_else_is_refused(tmp_path):
    (tmp_path / "other.pkl").write_bytes(pickle.dumps([Fraction(1, 2)]))
    with pytest.raises(ValueError, match=r"fractions\.Fraction, which genetempo does not write"):
        gt.load(tmp_path / "other.pkl")

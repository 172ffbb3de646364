import copy
import json
import pickle
import pickletools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import genetempo as gt
from equality import assert_same

RESULTS = {
    "course": lambda d: d["replicated"][0].take(range(9)),
    "fusion": lambda d: gt.fuse(d["small"].courses),
    "chain": lambda d: gt.fuse(d["small"].courses, method="chain", periods=140),
    "timing": lambda d: gt.compare_timing(d["replicated"], joint=True),
    "tie": lambda d: gt.compare_timing(gt.simulate.delayed_response(0, n_genes=300)),
    "alignment": lambda d: gt.align(*d["replicated"]),
    "clustering": lambda d: gt.find_clusters(d["X"], metric=["pearson", "cosine"], labels=d["y"]),
    "distances": lambda d: gt.find_distances(d["small"].courses[0], top=30),
    "many distances": lambda d: gt.find_distances(np.random.default_rng(0).random((2001, 4)), k=1),
    "evaluation": lambda d: gt.evaluate_metrics(d["X"], labels=d["y"], noise=0.1, repeats=1),
    "comparison": lambda d: gt.compare_metrics([gt.rank_metrics(d["X"], labels=d["y"])] * 2),
    "go": lambda d: gt.go_distances(["G001", "G002", "G003", "x"], "go.obo", "sgd.gaf"),
    "series": lambda d: gt.cluster(d["replicated"][0], 3),
    "frame": lambda d: gt.rank_metrics(d["X"], labels=d["y"], noise=()),
}


@pytest.fixture
def make(small, replicated, tumours, named_files):
    given = {"small": small, "replicated": replicated, "X": tumours[0], "y": tumours[1]}
    return lambda name: RESULTS[name](given)


def modules_named(pickled):
    texts = (text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str))
    return {text for text in texts if text.startswith(("genetempo", "pandas"))}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_survives_its_folder_and_its_pickle(name, make, tmp_path):
    result, folder = make(name), tmp_path / "saved"
    gt.save(result, folder)
    assert_same(result, gt.load(folder))
    record = json.loads((folder / "run.json").read_text())
    assert {path.name for path in folder.iterdir()} == {"run.json", *record["outputs"]}
    assert {path.suffix for path in folder.iterdir()} <= {".tsv", ".json", ".npy", ".npz"}
    assert (record["format"], record["result"]) == (2, type(result).__name__)

    pickled = pickle.dumps(result)
    (tmp_path / "result.pkl").write_bytes(pickled)
    for twin in (pickle.loads(pickled), gt.load(tmp_path / "result.pkl"), copy.deepcopy(result)):
        assert_same(result, twin)
    if not isinstance(result, pd.Series | pd.DataFrame):
        assert modules_named(pickled) == {"genetempo"}


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_models_and_kernel_results_pickle_by_public_name(protocol, named_files, tmp_path):
    sequences = gt.simulate.sd1(20)
    models = [gt.GaussianHMM(2, random_state=0).fit(*sequences), gt.TimingHMM().fit(*sequences)]
    others = [
        sequences,
        gt.neighbors(sequences.X, 2),
        gt.read_obo("go.obo"),
        gt.read_gaf("sgd.gaf"),
        gt.simulate.cell_cycle(1, 10),
    ]
    (tmp_path / "all.pkl").write_bytes(pickled := pickle.dumps([models, others], protocol))
    assert {name.split()[0] for name in modules_named(pickled)} == {"genetempo"}
    loaded_models, loaded = gt.load(tmp_path / "all.pkl")
    assert [m.score(*sequences) for m in loaded_models] == [m.score(*sequences) for m in models]
    assert_same(others, loaded)


class Mine(gt.GaussianHMM):
    pass


def test_a_subclass_is_copied_as_itself():
    assert type(copy.deepcopy(Mine(3))) is Mine


def test_the_record_gives_units_and_provenance(small, tmp_path):
    gt.fuse(small.courses, top=20, rng=5).save(tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["unit"], record["analysis"], record["seed"]) == ("min", "fuse", 5)
    assert (record["arguments"]["top"], record["version"]) == (20, gt.__version__)
    assert "imputed" in [note["code"] for note in record["notes"]]


def test_a_commands_folder_loads_to_the_librarys_result(run, files, tmp_path):
    run("fuse", *files, "--unit", "min", "--out", tmp_path / "out")
    loaded, expected = gt.load(tmp_path / "out"), gt.fuse([gt.read(f, unit="min") for f in files])
    assert (loaded.provenance.command, len(loaded.provenance.inputs)) == ("fuse", 4)
    assert_same(replace(expected, provenance=loaded.provenance), loaded)


def test_a_saved_courses_tables_read_as_the_course(replicated, tmp_path):
    replicated[0].save(tmp_path)
    again = gt.read(tmp_path / "measurements.tsv", samples=tmp_path / "samples.tsv")
    assert_same(again.measurements, replicated[0].measurements)
    assert_same(again.samples, replicated[0].samples)


def test_awkward_names_keep_their_row(tmp_path):
    genes = ["a\rb", "c\nd", 'e"f', "g\th", "=1+1", "NA"]
    gt.TimeCourse(np.eye(6), range(6), genes, scale="log").save(tmp_path)
    table = pd.read_csv(tmp_path / "values.tsv", sep="\t", keep_default_na=False)
    assert table["gene"].tolist() == [*genes[:4], "'=1+1", "NA"]
    assert gt.load(tmp_path).genes == tuple(genes)


def test_what_cannot_be_loaded_is_named(replicated, tmp_path):
    with pytest.raises(ValueError, match=r"has no run\.json"):
        gt.load(tmp_path)
    replicated[0].save(tmp_path)
    with pytest.raises(ValueError, match="tables are opened by read"):
        gt.load(tmp_path / "samples.tsv")
    (tmp_path / "arrays.npz").write_bytes((tmp_path / "arrays.npz").read_bytes()[:-30])
    with pytest.raises(ValueError, match="damaged"):
        gt.load(tmp_path)
    record = tmp_path / "run.json"
    record.write_text(record.read_text().replace('"format": 2', '"format": 99'))
    with pytest.raises(ValueError, match=r"format 99.*upgrade genetempo"):
        gt.load(tmp_path)

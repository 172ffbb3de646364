import gzip
import lzma
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import genetempo as gt
from genetempo.io.lists import read_genes

CLEAN = "gene,0h,2h,4h\na,-1,2,3\nb,4,5,6.5\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="heat.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def assert_clean(course):
    assert (course.genes, course.times.tolist(), course.unit) == (("a", "b"), [0, 2, 4], "h")
    assert course.values.tolist() == [[-1, 2, 3], [4, 5, 6.5]]


SUBSETS = "".join(
    f"^SUBSET = S{n}\n!subset_description = {2 * n} h\n!subset_sample_id = GSM{n}\n!subset_type = time\n"
    for n in range(3)
)
SAME = {
    "full DataSet": f"^DATASET = GDS1\n{SUBSETS}!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM0\tGSM1\tGSM2\tGene ID\tGI\na\t7\t-1\t2\t3\t11\t5\nb\t8\t4\t5\t6.5\t12\t6\n!dataset_table_end\n",
    "family": "^SERIES = GSE1\n"
    + "".join(
        f"^SAMPLE = GSM{t}\n!Sample_title = x\n!Sample_characteristics_ch1 = time: {t} h\n!sample_table_begin\nID_REF\tVALUE\tDETECTION P-VALUE\na\t{a}\t0.1\nb\t{b}\t0.2\n!sample_table_end\n"
        for t, a, b in [(0, -1, 4), (2, 2, 5), (4, 3, 6.5)]
    ),
    "GCT 1.3": "#1.3\n2\t3\t1\t1\nid\tlength\tx\ty\tz\ntime_h\tna\t0\t2\t4\na\t900\t-1\t2\t3\nb\t800\t4\t5\t6.5\n",
    "CDT": "GID\tYORF\tNAME\tGWEIGHT\t0h\t2h\t4h\nEWEIGHT\t\t\t\t1\t1\t1\nGENE1X\ta\t\t1\t-1\t2\t3\nGENE0X\tb\t\t1\t4\t5\t6.5\n",
    "statistics": "Entrez,0h,2h,4h,2h p-value,FDR\na,-1,2,3,0.1,0.2\nb,4,5,6.5,0.3,0.4\n",
    "ids after annotations": "biotype,gene_id,0h,2h,4h\ncoding,a,-1,2,3\ncoding,b,4,5,6.5\n",
    "short rows": "gene\t0h\t2h\t4h\tnote\na\t-1\t2\t3\nb\t4\t5\t6.5\tx\nValues are log ratios\n",
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_format_reads_as_the_clean_table(name, saved):
    assert_clean(gt.read(saved(SAME[name])))


def test_packings_and_parquet(saved, tmp_path):
    assert_clean(course := gt.read(saved(lzma.compress(CLEAN.encode()), "heat.csv.xz")))
    with zipfile.ZipFile(tmp_path / "heat.csv.zip", "w") as archive:
        archive.writestr("heat.csv", CLEAN)
    assert_clean(gt.read(tmp_path / "heat.csv.zip"))
    course.to_frame().rename(columns="{:g}h".format).to_parquet(tmp_path / "heat.parquet")
    assert_clean(gt.read(tmp_path / "heat.parquet"))


@pytest.mark.parametrize(
    ("text", "refusal", "options"),
    [
        (
            "gene,time,count,tpm\na,0h,1,-1\na,2h,1,2\na,4h,1,3\nb,0h,1,4\nb,2h,1,5\nb,4h,1,6.5\n",
            "count, tpm.*value_column=",
            {"value_column": "TPM"},
        ),
        (
            "time,hours,a,b\n10,0,-1,4\n25,2,2,5\n99,4,3,6.5\n",
            "'hours'.*'time'.*time_column=",
            {"time_column": "hours"},
        ),
    ],
)
def test_two_readings_are_refused_with_the_argument_that_chooses(text, refusal, options, saved):
    with pytest.raises(ValueError, match=refusal):
        gt.read(saved(text))
    assert_clean(gt.read(saved(text), **options))


def test_the_dialect_can_be_stated(saved):
    path = saved("gene!0!5\nα!1.234!1,5\n".encode("iso8859-7"))  # noqa: RUF001
    course = gt.read(path, sep="!", decimal=",", encoding="iso8859-7")
    assert (course.genes, course.values.tolist()) == (("α",), [[1234, 1.5]])  # noqa: RUF001


def test_a_column_splits_only_if_each_value_has_the_whole_course(saved):
    table = saved("gene,a,b,c,d,e,f\ng,-1,2,3,4,5,6\n")
    sheet = pd.DataFrame({"sample": [*"abcdef"], "time": [0, 5, 9] * 2, "sex": [*"FFMMMM"]})
    (course,) = gt.read_experiments(table, sheet).values()
    assert ("column_uneven", "warning") in [(note.code, note.level) for note in course.notes]
    assert list(gt.read_experiments(table, sheet.assign(sex=[*"FFFMMM"]))) == ["F", "M"]
    assert len(gt.read_experiments(table, sheet.assign(sex=[*"FFFMMM"]), group_by=[])) == 1


def test_a_shared_baseline_is_listed_once_per_condition(saved):
    table = saved("gene,a,b,c,d,e\ng,-1,2,3,4,5\n")
    sheet = pd.DataFrame({"sample": [*"abcde"], "time": [0, 5, 9, 5, 9], "treatment": [*"0xxyy"]})
    with pytest.raises(ValueError, match="'0' has no course of its own"):
        gt.read_experiments(table, sheet)
    twice = pd.concat([sheet, sheet[:1]], ignore_index=True).assign(treatment=[*"xxxyyy"])
    assert gt.read_experiments(table, twice)["y"].values.tolist() == [[-1, 4, 5]]


def test_the_files_of_single_samples_are_one_table(saved, run, tmp_path):
    summaries = "".join(
        f"N_{name}\t9\t9\t9\n" for name in ["unmapped", "multimapping", "noFeature", "ambiguous"]
    )
    for time in (0, 2, 4):
        saved(
            f"{summaries}a\t50\t1\t{49 + time}\nb\t90\t2\t88\n",
            f"star/wt_{time}h/ReadsPerGene.out.tab",
        )
        saved(
            f"a\tA\t{49 + time}\nb\tB\t88\n__no_feature\t\t5\n__alignment_not_unique\t\t7\n",
            f"htseq/wt_{time}h.counts",
        )
    for source in (tmp_path / "star", tmp_path / "htseq", sorted(tmp_path.glob("htseq/*"))):
        course = gt.read(source)
        assert (course.values.tolist(), course.scale) == ([[49, 51, 53], [88] * 3], "counts")
    assert gt.read(tmp_path / "star", value_column="unstranded").values[0].tolist() == [50] * 3
    run("distances", tmp_path / "star", "--metric", "euclidean", "-o", tmp_path / "out")


def test_h5ad_keeps_its_scale_and_has_layers(replicated, tmp_path):
    course = replicated[0].take(range(9))
    data = course.to_anndata()
    data.raw, data.layers["logs"] = data.copy(), np.log2(data.X + 1)
    data.write_h5ad(path := tmp_path / "wt.h5ad")
    pd.testing.assert_frame_equal(gt.read(path).samples, course.samples)
    assert_allclose(gt.read(path).logged().values, course.logged().values)
    assert gt.read(path, layer="logs").scale == "log"
    assert_array_equal(gt.read(path, layer="raw").measurements, course.measurements)


def test_what_is_not_whole_is_named(saved, tmp_path):
    import h5py

    with h5py.File(tmp_path / "other.h5ad", "w") as file:
        file["matrix"] = [1]
    with pytest.raises(ValueError, match="no AnnData"):
        gt.read(tmp_path / "other.h5ad")
    with pytest.raises(ValueError, match="promises 3 genes, and the table has 2"):
        gt.read(saved(SAME["GCT 1.3"].replace("2\t3\t1", "3\t3\t1")))
    with pytest.raises(ValueError, match="cut short"):
        gt.read(saved(CLEAN[:-5]))


def test_the_unpacked_size_has_a_limit(saved, monkeypatch):
    monkeypatch.setattr("genetempo.data.files.MOST_BYTES", 30_000_000)
    with pytest.raises(ValueError, match="the limit for one file"):
        gt.read(saved(gzip.compress(b"0" * 60_000_000, 1), "bomb.tsv.gz"))


def test_a_stray_cell_costs_a_workbook_nothing(tmp_path):
    book = openpyxl.Workbook()
    for row in CLEAN.splitlines():
        book.active.append(row.split(","))
    book.active["XFD1048576"] = " "
    book.save(tmp_path / "heat.xlsx")
    tracemalloc.start()
    assert_clean(gt.read(tmp_path / "heat.xlsx"))
    assert tracemalloc.get_traced_memory()[1] < 30_000_000
    tracemalloc.stop()


def test_inspect_writes_a_sheet_that_reads_back(saved, run, tmp_path):
    path = saved("gene,Length,wt_0h_1,wt_0h_2,wt_2h_1,ko_0h_1,ko_2h_1,pool\na,9,-1,2,3,4,5,6\n")
    said = run("inspect", path, "--write-sheet", tmp_path / "sheet.tsv").output
    assert "experiment wt: 1 genes at 2 times (0, 2; h), 1 to 2 samples a time" in said
    assert "ignored: Length, pool" in said
    for name, course in gt.read_experiments(path, tmp_path / "sheet.tsv").items():
        pd.testing.assert_frame_equal(course.samples, gt.read_experiments(path)[name].samples)
    assert "(--unit)" in run("inspect", saved("gene,T1,T2,T3\na,1,2,3\n"), status=1).output


def test_a_report_says_how_its_files_were_read(run, files, tmp_path):
    run("distances", files[0], "--top", 9, "-o", tmp_path / "out")
    assert (
        "read exp1.tsv as a table with a row per gene" in (tmp_path / "out/report.html").read_text()
    )


def test_gene_lists(saved):
    for text in [
        "a\nb c\n",
        "Gene\na\nb c",
        "a,b c",
        "p\tgene\tselected\n1\ta\tTrue\n1\tx\tFalse\n1\tb c\tTrue\n",
    ]:
        assert read_genes(saved(text)) == ["a", "b c"]


def test_names_in_a_gaf(saved):
    rows = [("F1", "dl"), ("F2", "Dl"), ("P5", "apn1"), ("SPCC", "apn1")]
    gaf = gt.read_gaf(
        saved("".join(f"DB\t{a}\t{b}\t\tGO:{a}\tr\tIDA\t\tP\t\t\tgene\n" for a, b in rows))
    )
    assert [gaf.find(name) for name in ["dl", "Dl", "DL", "apn1", "SPCC"]] == [
        "F1",
        "F2",
        None,
        "P5",
        "P5",
    ]
    assert (gaf.terms["P5"], gaf.candidates("DL")) == ({"GO:P5", "GO:SPCC"}, {"F1", "F2"})

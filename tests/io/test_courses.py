import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import genetempo as gt
from genetempo.io.collection import read_all

GENES = ("YAL001C", "NA", "0042")
VALUES = np.array([[-0.5, 1.25, 2], [0.1, np.nan, -3], [4, 5.5, 6]])
BODY = "YAL001C,-0.5,1.25,2\nNA,0.1,,-3\n0042,4,5.5,6\n"
CLEAN = "gene,0,30,60\n" + BODY
LONG = (
    pd.DataFrame(VALUES, pd.Index(GENES, name="gene"), pd.Index([0, 30, 60], name="time"))
    .stack()
    .rename("value")
    .reset_index()
)


def prefixed(text, prefix):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'gene,0,30,60\nYAL001C,"-0,5","1,25",2\nNA,"0,1",,-3\n0042,4,"5,5",6\n',
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "padded": CLEAN.replace(",", " , "),
    "quoted": prefixed(CLEAN, '"').replace(",", '","').replace("\n", '"\n'),
    "empty rows": "\n,,,\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "Heat shock, wild type, 37 C\nDate:,2024-01-05\n\n" + CLEAN,
    "padded title": "Table S1,,,\n" + CLEAN,
    "comments": "# made by a, b, c, d\n" + CLEAN + "# the end\n",
    "commented header": "#" + CLEAN,
    "header ends in a separator": "gene,0,30,60,\n" + BODY,
    "rows end in a separator": CLEAN.replace("\n", ",\n"),
    "empty first column": prefixed(CLEAN, ","),
    "short header": "0,30,60\n" + BODY,
    "empty corner": ",0,30,60\n" + BODY,
    "odd corner": "Yeast,0,30,60\n" + BODY,
    "row numbers": ",gene,0,30,60\n0,YAL001C,-0.5,1.25,2\n1,NA,0.1,,-3\n2,0042,4,5.5,6\n",
    "annotations": 'ORF,Name,Length,0,30,60,Note\nYAL001C,TFC3,900,-0.5,1.25,2,"a, b"\nNA,,5,0.1,,-3,\n0042,x,7,4,5.5,6,c\n',
    "out of order": "gene,60,0,30\nYAL001C,2,-0.5,1.25\nNA,-3,0.1,\n0042,6,4,5.5\n",
    "repeated header": CLEAN.replace("0042", "gene,0,30,60\n0042"),
    "totals": CLEAN + "Total,3.6,6.75,5\n",
    "minus signs": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "duplicate ids": CLEAN.replace("4,5.5,6", "3,5,6\n0042,5,6,"),
    "samples in rows": "time,YAL001C,NA,0042\n0,-0.5,0.1,4\n30,1.25,,5.5\n60,2,-3,6\n",
    "samples with ids": "sample,Time (min),YAL001C,NA,0042\ns1,0,-0.5,0.1,4\ns2,30,1.25,,5.5\ns3,60,2,-3,6\n",
    "long": LONG.to_csv(index=False),
    "long, reordered": LONG.assign(note="x")[["time", "note", "value", "gene"]].to_csv(index=False),
    **{
        f"missing as {word}": CLEAN.replace(",,", f",{word},")
        for word in ["NA", "n/a", "NaN", "#N/A", "null", "-"]
    },
    **{
        labels: f"gene,{labels}\n{BODY}"
        for labels in [
            "t0,t30,t60",
            "X0,X30,X60",
            "0 min,30 min,1 h",
            "0,0.5h,60min",
            "alpha0,alpha30,alpha60",
            "cdc15_0,cdc15_30,cdc15_60",
            "wt_0_r1,WT_30_r1,wt_60_r1",
            "0:00,0:30,1:00",
            "0min_wt,30min_wt,60min_wt",
        ]
    },
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="heat.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def assert_clean(course):
    assert (course.name, course.genes, course.times.tolist()) == ("heat", GENES, [0, 30, 60])
    assert_allclose(course.values, VALUES)


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_as_people_save_it(form, saved):
    assert_clean(gt.read(saved(SAME_TABLE[form])))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding, saved):
    course = gt.read(saved(CLEAN.replace("YAL001C", "µ-Rév").encode(encoding)))
    assert course.genes[0] == "µ-Rév"


def test_gzip_workbook_and_h5ad(saved, tmp_path):
    course = gt.read(saved(gzip.compress(CLEAN.encode()), "heat.CSV.GZ"))
    assert_clean(course)
    course.to_frame().to_excel(tmp_path / "heat.xlsx", startrow=2, startcol=1)
    assert_clean(gt.read(tmp_path / "heat.xlsx"))
    course.to_anndata().write_h5ad(tmp_path / "heat.h5ad")
    assert_clean(gt.read(tmp_path / "heat.h5ad"))


def test_each_sheet_is_an_experiment(saved, tmp_path):
    frame = gt.read(saved(CLEAN)).to_frame()
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": ["Two strains"]}).to_excel(book, sheet_name="About", index=False)
        frame.to_excel(book, sheet_name="wt")
        (-frame).to_excel(book, sheet_name="mut")
    courses = gt.read_experiments(tmp_path / "book.xlsx")
    assert list(courses) == ["wt", "mut"]
    assert_array_equal(courses["mut"].values, -VALUES)


TWO_STRAINS = "g,-1,-3,2,4,10,20,30,40\nh,1,1,1,1,2,2,2,2\n"


@pytest.mark.parametrize(
    "text",
    [
        "gene,wt_0_r1,wt_0_r2,wt_5_r1,wt_5_r2,mut_0_r1,mut_0_r2,mut_5_r1,mut_5_r2\n" + TWO_STRAINS,
        "gene,wt_0_1,wt_0_2,wt_5_1,wt_5_2,mut_0_1,mut_0_2,mut_5_1,mut_5_2\n" + TWO_STRAINS,
        ",wt,,,,mut,,,\ngene,0,0,5,5,0,0,5,5\n" + TWO_STRAINS,
        "gene,a,b,c,d,e,f,g,h\nstrain,wt,wt,wt,wt,mut,mut,mut,mut\ntime,0,0,5,5,0,0,5,5\n"
        + TWO_STRAINS,
        "gene,strain,time,value\n"
        + "".join(
            f"g,{s},{t},{v}\nh,{s},{t},1\n"
            for s, t, v in zip(
                ["wt"] * 4 + ["mut"] * 4,
                [0, 0, 5, 5] * 2,
                [-1, -3, 2, 4, 10, 20, 30, 40],
                strict=True,
            )
        ),
    ],
)
def test_experiments_and_replicates_in_one_file(text, saved):
    path = saved(text)
    courses = gt.read_experiments(path, scale="log")
    assert {n: c.profile("g").tolist() for n, c in courses.items()} == {
        "wt": [-2, 3],
        "mut": [15, 35],
    }
    separate = gt.read_experiments(path, replicates="separate", scale="log")
    assert list(separate) == ["wt_r1", "wt_r2", "mut_r1", "mut_r2"]
    assert separate["mut_r2"].profile("g").tolist() == [20, 40]
    with pytest.raises(ValueError, match=r"several experiments \(wt, mut\)"):
        gt.read(path)


def test_a_sample_sheet_gives_the_times(saved):
    table = saved("gene,B,A,C\nYAL001C,1.25,-0.5,2\nNA,,0.1,-3\n0042,5.5,4,6\n")
    sheet = saved("Sample;Time (h)\na;0\nb;0,5\nc;1\nd;2\n", "sheet.csv")
    assert_clean(gt.read(table, samples=sheet, unit="min"))
    assert_clean(gt.read(table, samples=pd.DataFrame({"sample": [*"ABC"], "time": [0, 30, 60]})))
    with pytest.raises(ValueError, match=r"none of the samples \(B, A, C\)"):
        gt.read(table, samples=pd.DataFrame({"sample": ["x"], "time": [0]}))


def test_thousands_separators_are_read_where_they_are_beyond_doubt(saved):
    for row in ['g,"1,234","2,000,000.5"', 'g,"1.234,0","2.000.000,5"', "g,1 234,2 000 000.5"]:
        assert gt.read(saved(f"gene,0,5\n{row}\n")).values.tolist() == [[1234, 2_000_000.5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("gene,0,30,60\n", "no data under the header"),
        ("just some words\n", "no data|no table"),
        (BODY.replace("1.25", "-1.25"), "line 1 holds data where the header should be"),
        (
            "\n" + CLEAN.replace("5.5", "high"),
            r"line 5 \(gene 0042\), column '30': 'high' is not a number",
        ),
        (CLEAN.replace("5.5", "TRUE"), "'TRUE' is not a number"),
        (CLEAN.replace("5.5", "-Inf"), r"line 4 \(gene 0042\), column '30': the value is infinite"),
        (CLEAN.replace("5.5", "5,5"), "line 4 has more cells than the header"),
        (CLEAN + "g,1,2,3\n" * 300 + "h,1,2,3,4\n", "line 305 has more cells than the header"),
        (CLEAN.replace("NA", '"NA'), "quotation mark"),
        (CLEAN.replace("NA", '"NA').replace("0042", '0042"'), "quotation mark in line 3"),
        ("gene\t0\t5\ng\t1,234\t7\n", "decimal comma or a thousands separator"),
        ("gene,T1,T2,T3\n" + BODY, "look numbered, not timed.*sample sheet"),
        ("gene,early,mid,late\n" + BODY, "not two or more times.*sample sheet"),
        ("gene,0,3O,60\n" + BODY, "column '3O' is not a time"),
        ("gene,0,30,1h\n" + BODY, "some do not; give each its unit"),
        ("gene,0,,60\n" + BODY, "column 3 holds numbers but has no heading"),
        (
            '!Series_title\t"x"\n!series_matrix_table_begin\n"ID_REF"\t"GSM1"\n!series_matrix_table_end\n',
            "no table of values",
        ),
    ],
)
def test_a_fault_is_named_with_its_file(text, message, saved):
    with pytest.raises(ValueError, match=rf"heat\.csv: .*({message})"):
        gt.read(saved(text))


def test_damaged_containers_are_named(saved):
    with pytest.raises(ValueError, match="not a whole gzip file"):
        gt.read(saved(gzip.compress(CLEAN.encode())[:-9], "heat.csv.gz"))
    with pytest.raises(ValueError, match="not a readable workbook"):
        gt.read(saved(CLEAN, "heat.xlsx"))


def test_spellmans_own_table(data, yeast):
    courses = gt.read_experiments(data / "formats/spellman_combined.txt.gz")
    assert list(courses) == ["alpha", "cdc15", "cdc28", "elu"]
    for course in yeast[:4]:
        assert_array_equal(courses[course.name].times, course.times)
        assert_array_equal(courses[course.name].values, course.values)


def test_geo_files(data):
    course = gt.read(data / "formats/GDS5652.soft")
    assert (course.times.tolist(), course.unit) == ([0, 10, 20, 30, 40, 50], "min")
    assert course.profile("aadK")[1] == 0.71702
    series = data / "formats/GSE3431_series_matrix.txt.gz"
    with pytest.raises(ValueError, match=r"T1, T2.*look numbered"):
        gt.read(series)
    sheet = pd.DataFrame({"sample": [f"T{n + 1}" for n in range(36)], "time": 25 * np.arange(36)})
    course = gt.read(series, samples=sheet)
    assert (course.shape, course.scale) == ((9335, 36), "linear")


def test_rna_seq_counts(data):
    courses = gt.read_experiments(data / "stress/leong2014/counts.tsv.gz")
    assert {n: (c.shape, c.scale) for n, c in courses.items()} == dict.fromkeys(
        ["wt", "mut"], ((7039, 6), "counts")
    )


@pytest.mark.parametrize(
    ("text", "times", "genes"),
    [
        ("gene,X0,X0.1,X10,X10.1\na,-1,1,2,4", [0, 10], ("a",)),
        ("gene,0,0.1,0.2,0.5,1,1.5\na,-1,1,2,4,5,6", [0, 0.1, 0.2, 0.5, 1, 1.5], ("a",)),
        ("gene,0,10,20\nT,-2,1.5,3\nclass,0.5,1,2\na,1,2,3", [0, 10, 20], ("T", "class", "a")),
        ("time,TIC,AGE\n0,-1.5,0.5\n10,2.5,1.5\n20,1,2", [0, 10, 20], ("TIC", "AGE")),
        ("gene,time,value\na,0,-1\n   \na,15,2", [0, 15], ("a",)),
        (",wt,wt,wt\n,0 min,5 min,9 min\na,-1,2,3\nb,1,2,3", [0, 5, 9], ("a", "b")),
        ("gene,pool_1,pool_2,5min,9min,20min\na,-1,2,3,4,5", [5, 9, 20], ("a",)),
    ],
)
def test_names_that_look_like_something_else(tmp_path, text, times, genes):
    (tmp_path / "course.csv").write_text(text)
    course = gt.read(tmp_path / "course.csv", unit="min")
    assert (course.times.tolist(), course.genes) == (times, genes)


def test_a_long_preamble_of_comments_is_skipped(tmp_path):
    comments = "".join(f"# step {n}: filtered, then merged\n" for n in range(12_000))
    (path := tmp_path / "a.tsv").write_text(
        comments + "gene\t0h\t1h\t2h\nA\t-1\t2\t3\nB\t1\t0\t1\n"
    )
    assert gt.read(path).values.tolist() == [[-1, 2, 3], [1, 0, 1]]


def test_comments_do_not_choose_the_separator(tmp_path):
    notes = "".join(f"# note; value {n}\n" for n in range(30))
    (path := tmp_path / "a.tsv").write_text("gene\t0h\t1h\nA\t-1\t2\nB\t1\t0\n" + notes)
    assert gt.read(path).values.tolist() == [[-1, 2], [1, 0]]


def test_a_second_header_with_other_times_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("gene,0,30,60\nA,-1,2,3\ngene,0,60,120\nA,1,0,1\n")
    with pytest.raises(ValueError, match="line 3 starts like the header"):
        gt.read(path)


@pytest.mark.parametrize("marked", [5, 40])
def test_ids_may_start_with_a_hash(marked, tmp_path):
    rows = [f"{'#' * (n < marked)}g{n}\t-0.{n + 1}\t1.5\t2\n" for n in range(40)]
    (path := tmp_path / "a.tsv").write_text("#id\t0\t7\t14\n" + "".join(rows) + "# old\t1\t2\t3\n")
    course = gt.read(path)
    assert (len(course.genes), course.times.tolist()) == (40, [0, 7, 14])
    assert "rows_dropped" in {note.code for note in course.notes}


def test_a_preamble_may_hold_numbers(tmp_path):
    notes = "".join(f"#GSM{n} = liver, {n} h\n" for n in range(300))
    (path := tmp_path / "a.tsv").write_text(notes + "gene\t0h\t1h\nA\t-1\t2\nB\t1\t0\n")
    assert gt.read(path).values.tolist() == [[-1, 2], [1, 0]]


def test_files_that_nothing_tells_apart_are_both_read(tmp_path):
    paths = [tmp_path / top / "d" / "a.tsv" for top in "xy"]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text("gene\t0h\t1h\nA\t-1\t2\n")
    assert len(read_all(paths)) == 2


def test_a_short_row_is_kept_if_its_id_starts_with_a_hash(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "gene,0,1,2\na,-1,2,3\n#NAME?,1\n#a note,3\n#old,1,2,3,4\nb,1,-2,1\n"
    )
    assert gt.read(path).genes == ("a", "#NAME?", "b")

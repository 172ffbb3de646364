import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import genetempo as gt

BODY = "g\t1\t2\t3\t4\ng\t5\t6\t\t8\n"
PLAIN = "id\ts1\ts2\ts3\ts4\n" + BODY
EXPECTED = pd.DataFrame(
    [[1, 5], [2, 6], [3, None], [4, 8]],
    pd.Index(["s1", "s2", "s3", "s4"], name="sample"),
    pd.Index(["g", "g"], name="gene"),
    float,
)


@pytest.mark.parametrize(
    ("table", "name", "labels"),
    [
        ("\ts1\ts2\ts3\ts4\n\ta\ta\tb\tb\n" + BODY, None, None),
        ("gene\ts1\ts2\ts3\ts4\nClass\ta\ta\tb\tb\n" + BODY, None, None),
        ("sample,label,g,g\ns1,a,1,5\ns2,a,2,6\ns3,b,3,\ns4,b,4,8\n", None, None),
        (PLAIN, "x.cls", "4 2 1\n# a b\n0 0 1 1\n"),
        (PLAIN, "x.txt", "a\na\nb\nb\n"),
        (PLAIN, "x.txt", "class\na\na\nb\nb\n"),
        (PLAIN, "x.csv", "Sample;Tissue\nS4;b\ns3;b\ns2;a\ns1;a\n"),
        (PLAIN, "x.tsv", "s4\tb\ns1\ta\ns2\ta\ns3\tb\n"),
    ],
)
def test_labels_in_the_table_or_beside_it(tmp_path, table, name, labels):
    (tmp_path / "table.txt").write_text(table)
    if name:
        (tmp_path / name).write_text(labels)
    X, classes = gt.read_samples(tmp_path / "table.txt", name and tmp_path / name)
    assert_frame_equal(X, EXPECTED)
    assert classes.tolist() == [*"aabb"]


def test_no_labels_and_too_few(tmp_path):
    (tmp_path / "table.txt").write_text(PLAIN)
    assert gt.read_samples(tmp_path / "table.txt")[1] is None
    with pytest.raises(ValueError, match=r"3 labels \(2 x a, 1 x b\) for 4 samples \(s1"):
        gt.read_samples(tmp_path / "table.txt", [*"aab"])


def test_real_tables(data):
    X, classes = gt.read_samples(
        data / "formats/Leukemia_hgu95av2.gct.gz", data / "formats/Leukemia.cls"
    )
    assert (X.shape, classes.value_counts().to_dict()) == ((48, 12564), {"ALL": 24, "AML": 24})
    X, classes = gt.read_samples(data / "formats/Dunham2002.pcl")
    assert (X.shape[0], X.iloc[0, 0], X.columns[0], classes) == (16, -0.43, "YKR005C", None)
    X, classes = gt.read_samples(data / "cancer/lapointe-2004-v1.txt.gz")
    assert (X.shape[0], X.iloc[0, 0], classes.nunique()) == (69, -0.36, 3)
    pvalues = gt.read_pvalues(data / "pvalues/oliva_fishers_g.txt")
    assert pvalues.loc["MEU3", "temp.b"] == pytest.approx(0.00137723783957476)


def test_sample_ids_are_never_taken_for_times(data):
    for path in [
        *data.glob("cancer/*"),
        *data.glob("formats/*.pcl"),
        *data.glob("formats/*.gct.gz"),
    ]:
        with pytest.raises(ValueError, match="sample sheet"):
            gt.read_experiments(path)

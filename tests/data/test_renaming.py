import numpy as np
import pandas as pd
import pytest

import genetempo as gt

PAIRS = {"a": "X", "b": "X", "c": "Y"}


def codes(course):
    return {note.code: note.numbers for note in course.notes}


@pytest.mark.parametrize("form", ["mapping", "series", "frame", "tsv", "csv"])
def test_many_to_one_is_merged_and_counted(form, tmp_path):
    series = pd.Series(PAIRS, name="new").rename_axis("old")
    series.to_csv(tmp_path / "tsv", sep="\t")
    series.to_csv(tmp_path / "csv", header=False)
    given = {"mapping": PAIRS, "series": series, "frame": series.reset_index()}
    values = [[1, 2], [3, 6], [5, 5], [7, 7]]
    for scale, merged in [("log", [2, 4]), ("counts", [4, 8])]:
        course = gt.TimeCourse(values, [0, 1], [*"abCd"], scale=scale)
        renamed = course.rename(given.get(form, tmp_path / form))
        assert (renamed.genes, renamed.values[0].tolist()) == (("X", "Y", "d"), merged)
        assert codes(renamed)["genes_merged"] == {"rows": 2, "genes": 1}
        assert codes(renamed)["genes_renamed"]["unmapped"] == 1


def test_an_id_with_several_names_keeps_its_own():
    course = gt.TimeCourse(np.eye(2), [0, 1], ["a", "b"])
    renamed = course.rename(pd.DataFrame([["a", "X"], ["a", "Y"], ["b", "Z"]]))
    assert (renamed.genes, codes(renamed)["ids_ambiguous"]) == (("a", "Z"), {"genes": 1})
    with pytest.raises(ValueError, match="the mapping has none of the genes"):
        course.rename({"other": "X"})


def test_a_course_on_the_new_side_is_not_matched_by_case():
    orthologues = {"SOX2": "Sox2", "PAX6": "Pax6", "ZFP1": "Zfp90"}
    mouse = gt.TimeCourse(np.eye(3), range(3), ["Sox2", "Pax6", "Zfp1"])
    assert mouse.rename(orthologues).genes == mouse.genes


def test_annotations_give_symbols(tmp_path):
    rows = [("S1", "CLB2", "YPR119W|old"), ("S2", "CLN3", "YAL040C|old")]
    lines = (f"DB\t{a}\t{b}\t\tGO:1\tref\tIDA\t\tP\t\t{c}\tgene\n" for a, b, c in rows)
    (tmp_path / "sgd.gaf").write_text("".join(lines))
    course = gt.TimeCourse(np.eye(3), range(3), ["ypr119w", "S2", "old"])
    for mapping in (tmp_path / "sgd.gaf", gt.read_gaf(tmp_path / "sgd.gaf")):
        assert course.rename(mapping).genes == ("CLB2", "CLN3", "old")


@pytest.mark.parametrize(
    "analysis",
    [
        lambda a, b, **options: gt.fuse([a, b], top=9, flip=[], **options).ranked,
        lambda a, b, **options: gt.compare_timing([a, b], **options).order,
        lambda a, b, **options: gt.paste(a, b, **options).genes,
        lambda a, b, **options: gt.align(a, b, **options).distance,
        gt.dtw,
    ],
)
def test_experiments_that_name_their_genes_differently_stop(analysis, replicated):
    wt, mut = replicated
    back = {f"symbol{n}": f"g{n}" for n in range(30, 300)}
    other = mut.rename({old: new for new, old in back.items()})
    message = r"only 30 of 300 genes: only wt has g30.*only mut has symbol30.*ids=.*min_shared=0.1"
    with pytest.raises(ValueError, match=message):
        analysis(wt, other)
    assert analysis(wt, other, min_shared=0.1)
    assert analysis(wt, other, ids=back) == analysis(wt, mut)


def test_the_command_names_its_own_flags(run, data, tmp_path):
    folder = data / "neural_human_mouse"
    files = [folder / "barry2017_human.tsv.gz", data / "plasmodium/smith2020_D6.tsv.gz"]
    assert "with --ids (" in run("timing", *files, "-o", tmp_path, status=1).stderr
    files[1] = folder / "barry2017_mouse.tsv.gz"
    said = run("timing", *files, "--ids", folder / "orthologs.tsv.gz", "-o", tmp_path).output
    assert "barry2017_human: renamed" in said

import gzip
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import genetempo as gt
from genetempo.kernels.ontology import ontology_distances
from genetempo.ontology.similarity import numbered


def stanza(number, name, *lines, namespace="biological_process"):
    return "\n".join(
        ["[Term]", f"id: GO:{number}", f"name: {name}", f"namespace: {namespace}", *lines, "\n"]
    )


OBO = "format-version: 1.2\n\n" + "".join(
    [
        stanza(4, "heat", "is_a: GO:2 ! stress", "alt_id: GO:40", "relationship: regulates GO:3"),
        stanza(1, "process", "relationship: has_part GO:4"),
        stanza(2, "Stress", "is_a: GO:1", 'def: "odd \\q" [a b]'),
        stanza(3, "growth", "relationship: part_of GO:1", "relationship: part_of GO:9"),
        stanza(5, "old", "is_obsolete: true", "replaced_by: GO:3"),
        stanza(9, "nucleus", namespace="cellular_component"),
        "[Typedef]\nid: part_of\n",
    ]
)
ROWS = [
    ("S1", "HSP1", "", "GO:40", "IDA", "YAL1|TWIN"),
    ("S2", "MSN2", "involved_in", "GO:2", "IEA", "YAL2|TWIN|HSP1"),
    ("S2", "MSN2", "NOT|involved_in", "GO:3", "IDA", "YAL2"),
    ("S3", "GRO3", "", "GO:5", "IMP", "YAL3"),
    ("S4", "GRO4", "", "GO:3", "IMP", "YAL4"),
    ("S5", "UNK5", "", "GO:1", "ND", "YAL5"),
]


@pytest.fixture
def go(tmp_path):
    lines = [
        f"DB\t{i}\t{s}\t{q}\t{t}\tref\t{e}\t\tP\t\t{n}\tgene\ttaxon:1\t2020\tDB\n"
        for i, s, q, t, e, n in ROWS
    ]
    (tmp_path / "go.obo").write_text(OBO)
    (tmp_path / "a.gaf.gz").write_bytes(gzip.compress("!again\n".join(lines).encode()))
    return tmp_path / "go.obo", tmp_path / "a.gaf.gz"


@pytest.mark.parametrize(
    ("measure", "similarities"),
    [
        ("resnik", [0.5, 0, 0]),
        ("lin", [2 / 3, 0, 0]),
        ("wang", [3.24 / 4.24, 1.24 / 4.04, 1.4 / 3.4]),
    ],
)
def test_a_small_ontology_by_hand(go, measure, similarities):
    found = gt.go_distances(["hsp1", "yal2", "S3", "YAL5", "TWIN"], *go, measure=measure)
    assert (found.genes, found.dropped) == (["hsp1", "yal2", "S3"], ["YAL5", "TWIN"])
    assert_allclose(1 - found.distances, similarities, atol=1e-12)


def test_evidence_filters_and_genes_under_a_term(go):
    assert gt.genes_under("stress", *go) == gt.genes_under("go:2", *go) == ["S1", "S2"]
    assert gt.genes_under("growth", *go, among=["yal3", "YAL2", "x"]) == ["yal3"]
    assert gt.genes_under("stress", go[0], gt.read_gaf(go[1], exclude=["iea"])) == ["S1"]
    assert list(gt.read_gaf(go[1], evidence=["IMP"]).terms) == ["S3", "S4"]


def test_bad_input_is_named(go):
    with pytest.raises(ValueError, match=r"match none of the genes.*TP53.*S1/HSP1/YAL1"):
        gt.go_distances(["TP53"], *go)
    with pytest.raises(ValueError, match="no term 'str'; it has Stress"):
        gt.genes_under("str", *go)
    with pytest.raises(ValueError, match=r"a\.gaf\.gz: holds no \[Term\]"):
        gt.read_obo(go[1])
    with pytest.raises(ValueError, match=r"go\.obo: line 1 has 1 tab-separated"):
        gt.read_gaf(go[0])


def test_many_chunks_of_terms_equal_one(simd_levels):
    rng = np.random.default_rng(0)
    parents = [[]] + [
        [(int(p), 0.8) for p in rng.integers(term, size=2)] for term in range(1, 2500)
    ]
    genes = [rng.choice(2500, rng.integers(1, 6), replace=False).tolist() for _ in range(2000)]
    some, rows = genes[:40], np.triu_indices(2000, 1)[1] < 40
    for _ in simd_levels():
        whole = ontology_distances(parents, genes, genes, "wang", 3)
        assert_allclose(
            whole[rows], ontology_distances(parents, genes, some, "wang", 1), atol=1e-14
        )


@pytest.mark.parametrize("measure", ["resnik", "lin", "wang"])
def test_the_2012_ontology_matches_the_expected_tables(data, go2012, measure):
    for namespace, pairs in pd.read_csv(data / "expected/go2012_term_pairs.tsv", sep="\t").groupby(
        "ontology"
    ):
        numbers, parents, terms_of = numbered(*go2012, namespace)
        assert len(terms_of) == pairs["genes_root"].iloc[0]
        scale = np.log(len(terms_of)) if measure == "resnik" else 1
        terms = sorted({*pairs["term_a"], *pairs["term_b"]})
        distances = ontology_distances(
            parents, [*terms_of.values()], [[numbers[t]] for t in terms], measure, None
        )
        found = dict(zip(combinations(terms, 2), (1 - distances) * scale, strict=True))
        pairs = pairs.query("term_a != term_b")
        assert_allclose(
            [found[*sorted(p)] for p in pairs[["term_a", "term_b"]].to_numpy()],
            pairs[measure],
            atol=1e-8,
        )

        genes = pd.read_csv(data / "expected/go2012_gene_pairs.tsv", sep="\t").query(
            "ontology == @namespace"
        )
        square = gt.go_distances(
            [*genes["orf_a"], *genes["sgdid_b"]], *go2012, namespace=namespace, measure=measure
        ).to_frame()
        similarities = [1 - square.loc[a, b] for a, b in genes[["orf_a", "sgdid_b"]].to_numpy()]
        assert_allclose(np.multiply(similarities, scale), genes[f"{measure}_bma_pooled"], atol=1e-8)


def test_the_2019_ontology_loads_with_pombase(data):
    files = [next(data.glob(f"go/2019/*.{kind}.gz")) for kind in ("obo", "gaf")]
    found = gt.go_distances(["cdc2", "SPBC582.03", "hsp16"], *files).to_frame()
    assert found.loc["cdc2", "SPBC582.03"] < found.loc["cdc2", "hsp16"]

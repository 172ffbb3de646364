"""ISA, IBSA and distances in the Gene Ontology."""

import gzip
import tempfile
from pathlib import Path

import numpy as np

import genetempo as gt
from harness import Contest, Rival, data_file, normal, row, upper


@row("separation", isa=(False,), ibsa=(True,))
def separation(biological):
    from rapidstats.metrics import roc_auc

    import recipes

    D, labels = gt.pdist(normal(6000, 18), "pearson"), np.arange(6000) % 5
    related, nearness = upper(labels[:, None] == labels), -D
    peer = Rival("rapidstats", lambda: roc_auc(related, nearness), target=5)
    if biological:
        B = gt.pdist(normal(6000, 4))
        return Contest(
            lambda: gt.ibsa(D, B), [Rival("rapidstats, one ROC area", peer.run, None)], 2 * D.nbytes
        )
    recipe = Rival("recipe: NumPy", lambda: recipes.roc_area(D, related))
    return Contest(lambda: gt.isa(D, labels), [peer, recipe], D.nbytes)


@row("go", resnik=("resnik",), lin=("lin",), wang=("wang",))
def gene_ontology(measure):
    import go3

    files = [
        data_file(f"go/2012/{name}.gz")
        for name in ("gene_ontology_2012-01-04.obo", "sgd_2011-12-24.gaf")
    ]
    ontology, annotations = gt.read_obo(files[0]), gt.read_gaf(files[1])
    symbols = [names[1] for names in annotations.names.values()]
    genes = gt.go_distances(symbols[:1500], ontology, annotations).genes[:1000]
    with tempfile.TemporaryDirectory() as folder:
        for path in files:
            Path(folder, path.stem).write_bytes(gzip.decompress(path.read_bytes()))
        go3.load_go_terms(str(Path(folder, files[0].stem)))
        counter = go3.build_term_counter(go3.load_gaf(str(Path(folder, files[1].stem))))
    # It counts information content and follows `part_of` differently, so values are not compared.
    rival = Rival(
        "go3", lambda: go3.gene_distance_matrix(genes, "BP", measure, "bma", counter), None, 30
    )
    return Contest(lambda: gt.go_distances(genes, ontology, annotations, measure=measure), [rival])

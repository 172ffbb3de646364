"""Tables that compare methods with each other, and have no target."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.impute import KNNImputer
from sklearn.metrics import adjusted_rand_score

import genetempo as gt
import real
from harness import data_file
from measures import group

NOISE = {"noise": [0.05, 0.2], "repeats": 1}


@group
def imputation():
    table = {}
    for path in ["spellman1998/alpha", "pramila2006/pramila", "gasch2000/heat"]:
        course = gt.read(next(data_file("").glob(f"*/{path}.tsv.gz")))
        course = course.take(np.flatnonzero(np.isnan(course.values).mean(axis=1) < 0.3))
        hidden = np.random.default_rng(0).random(course.shape) < 0.05
        # Centring on what is left keeps a row's sum from giving its gaps away.
        truth = course.values - np.nanmean(course.values, axis=1, keepdims=True, where=~hidden)
        gappy = replace(course, values=np.where(hidden, np.nan, truth))
        filled = {m: gt.impute(gappy, m).values for m in ["regression", "knn", "dtw", "linear"]}
        filled["KNNImputer"] = KNNImputer().fit_transform(gappy.values)
        table[path] = {m: np.nanmean((v - truth)[hidden] ** 2) ** 0.5 for m, v in filled.items()}
    yield pd.DataFrame(table)


def affymetrix():
    paths = sorted(data_file("cancer").glob("*.txt.gz"))
    return [gt.read_samples(p) for p in paths if not p.name.startswith(("alizadeh", "lapointe"))]


def mean_scores(rankings):
    scores = pd.concat(rankings).filter(like="score").groupby(level=0).mean()
    print("Friedman p:", gt.compare_metrics(rankings).pvalue)
    return scores.sort_values("score", ascending=False)


@group
def metrics_on_cancer():
    # The weighted coefficient is quadratic in the genes, and would take many minutes.
    left_out = ["weighted_goodman_kruskal", "sqeuclidean", "kendall_a"]
    options = {"metrics": [m for m in gt.metrics(time_course=False) if m not in left_out]} | NOISE
    yield mean_scores([gt.rank_metrics(X, labels=y, **options) for X, y in affymetrix()])


@group
def metrics_on_yeast():
    ontology = gt.read_obo(next(data_file("go/2012").glob("*.obo.gz")))
    annotations, rankings = gt.read_gaf(next(data_file("go/2012").glob("*.gaf.gz"))), []
    for course in real.yeast():
        genes = course.to_frame().dropna().var(axis=1).nlargest(1000).index
        reference = gt.go_distances(genes, ontology, annotations)
        rankings.append(gt.rank_metrics(course.select(genes), reference=reference, **NOISE))
    yield mean_scores(rankings)


@group
def consensus():
    rows = []
    for X, labels in affymetrix():
        metrics, k = (
            ["pearson", "spearman", "rank_magnitude", "cosine", "euclidean"],
            len({*labels}),
        )
        found = {metric: gt.cluster(X, k, metric, "kmedoids") for metric in metrics}
        found["consensus"] = gt.consensus(list(found.values()), k)
        rows.append({name: adjusted_rand_score(labels, found[name]) for name in found})
    table = pd.DataFrame(rows)
    members, together = table.drop(columns="consensus"), table["consensus"]
    print("Above the members' mean:", (together > members.mean(axis=1)).sum(), "of", len(table))
    print("Above the best member:", (together > members.max(axis=1)).sum())
    yield table.mean()

"""Prints the tables of docs/accuracy.md. Name some of them to print only those."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.impute import KNNImputer
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import genetempo as gt
from harness import data_file
from held_out import held_out_scores, read_yeast

METHODS = ["template", "chain"]
NOISE = {"noise": [0.05, 0.2], "repeats": 1}


def selection():
    courses, areas = read_yeast(data_file("cell_cycle")), {}
    for periods in (None, "auto"):
        table = gt.fuse(courses, periods=periods).selection
        areas[f"periods={periods}"] = {
            path.stem: roc_auc_score(
                table.index.isin(path.read_text().split()), -table["consensus"]
            )
            for path in sorted(data_file("cell_cycle/known_periodic").glob("*.txt"))
        }
    return pd.DataFrame(areas).T


def fusion():
    courses, table = read_yeast(data_file("cell_cycle")), {}
    for method in METHODS:
        scores = held_out_scores(courses, 99, method)
        table[method] = {"held out, even and odd": scores[:, 0].mean(), "100 splits": scores.mean()}
        for simulate in (gt.simulate.cell_cycle, gt.simulate.stress_response):
            simulations = (simulate(rng=seed) for seed in range(5))
            table[method][f"error, {simulate.__name__}"] = np.mean(
                [s.error(gt.fuse(s.courses, method=method).course) for s in simulations]
            )
    return pd.DataFrame(table)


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
    return pd.DataFrame(table)


def timing():
    table = {}
    for lag in (0, 20):
        simulations = (gt.simulate.delayed_response(lag, rng=seed) for seed in range(100))
        pairs = pd.concat(gt.compare_timing(courses).pairs for courses in simulations)
        table[f"lag {lag}"] = {
            "verdicts": pairs["earlier"].notna().mean(),
            "least lag": pairs["lag"].min(),
            "most lag": pairs["lag"].max(),
            "covered": ((pairs["lag_low"] <= lag) & (lag <= pairs["lag_high"])).mean(),
        }
    return pd.DataFrame(table)


def affymetrix():
    paths = sorted(data_file("cancer").glob("*.txt.gz"))
    return [gt.read_samples(p) for p in paths if not p.name.startswith(("alizadeh", "lapointe"))]


def mean_scores(rankings):
    scores = pd.concat(rankings).filter(like="score").groupby(level=0).mean()
    print("Friedman p:", gt.compare_metrics(rankings).pvalue)
    return scores.sort_values("score", ascending=False)


def cancer():
    # The weighted coefficient is quadratic in the genes, and would take many minutes.
    left_out = ["weighted_goodman_kruskal", "sqeuclidean", "kendall_a"]
    options = {"metrics": [m for m in gt.metrics(time_course=False) if m not in left_out]} | NOISE
    return mean_scores([gt.rank_metrics(X, labels=y, **options) for X, y in affymetrix()])


def yeast():
    ontology = gt.read_obo(next(data_file("go/2012").glob("*.obo.gz")))
    annotations, rankings = gt.read_gaf(next(data_file("go/2012").glob("*.gaf.gz"))), []
    for course in read_yeast(data_file("cell_cycle")):
        genes = course.to_frame().dropna().var(axis=1).nlargest(1000).index
        reference = gt.go_distances(genes, ontology, annotations)
        rankings.append(gt.rank_metrics(course.select(genes), reference=reference, **NOISE))
    return mean_scores(rankings)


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
    return table.mean()


if __name__ == "__main__":
    for measure in (selection, fusion, imputation, timing, cancer, yeast, consensus):
        if measure.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"{measure.__name__}\n{measure().round(3).to_string()}\n", flush=True)

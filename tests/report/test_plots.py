import matplotlib as mpl
import pytest
from matplotlib.figure import Figure

import genetempo as gt


@pytest.fixture(scope="module")
def arguments(small, tumours):
    fusion, (X, classes), pair = gt.fuse(small.courses), tumours, ("early", "late")
    timing = gt.compare_timing(gt.simulate.delayed_response(n_genes=300))
    ranking, labels, D = gt.rank_metrics(X, labels=classes), gt.cluster(fusion.course), gt.pdist(X)
    return {
        **dict.fromkeys(
            [
                "chain_rounds",
                "time_maps",
                "convergence",
                "experiment_distances",
                "experiment_weights",
                "heat_map",
            ],
            (fusion,),
        ),
        **dict.fromkeys(["gene_lags", "time_map", "responses"], (timing, pair)),
        **dict.fromkeys(["distance_map", "nearest_distances"], (D,)),
        "gene_profile": (small.courses[:2], small.regulated[0]),
        **dict.fromkeys(
            ["selected_genes", "phase_clock"], (gt.find_rhythms(small.courses[0], 140),)
        ),
        "alignment": (gt.align(*small.courses[:2]),),
        "cluster_profiles": (fusion.course, labels),
        "feature_states": (timing.features[pair],),
        "fused_profile": (fusion, fusion.ranked[0]),
        "mean_ranks": (gt.compare_metrics([ranking, ranking]).table,),
        "metric_ranking": (ranking,),
        "ordering": (timing,),
        "roc_curves": ({"euclidean": gt.isa(D, classes, curve=True)},),
        **dict.fromkeys(["silhouettes", "separations"], (labels,)),
        **dict.fromkeys(
            ["cluster_heat_map", "cluster_members"], (gt.find_clusters(fusion.course, 3), 0)
        ),
    }


@pytest.mark.parametrize("name", gt.plots.__all__)
def test_every_plot_draws_on_given_axes_and_labels_them(arguments, name):
    ax = Figure().add_subplot(projection="polar" if name == "phase_clock" else None)
    assert getattr(gt.plots, name)(*arguments[name], ax=ax) is ax
    assert ax.has_data()
    assert ax.get_xlabel()
    assert ax.get_ylabel() or name == "phase_clock"
    if name in (
        "alignment",
        "cluster_profiles",
        "fused_profile",
        "heat_map",
        "ordering",
        "responses",
    ):
        assert "(min)" in ax.get_xlabel()


def test_without_axes_a_plot_makes_its_own():
    mpl.use("agg")
    assert gt.plots.alignment(gt.align([0, 1, 2], [0, 2])).get_xlabel() == "Position in a"

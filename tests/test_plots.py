"""The matplotlib plots, and the report from a fitted model."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs

from partita import KMeansConstrained, ParetoClustering, plot_front, plot_partition, report

X, TRUTH = make_blobs(200, 3, centers=3, random_state=1)


def test_the_front_has_a_point_for_each_solution():
    model = ParetoClustering(random_state=0).fit(X)
    ax = plot_front(model, ax=Figure().subplots())
    expected = [list(solution.objectives.values()) for solution in model.front_]
    assert np.array_equal(ax.collections[0].get_offsets(), expected)
    assert ax.get_xlabel() == "deviation (less is better)"


def test_a_partition_is_drawn_on_its_columns_or_on_principal_components():
    frame = pd.DataFrame(X[:, :2], columns=[r"$\cost$", "size"])
    ax = plot_partition(frame, np.array(["_a", "b", "c"])[TRUTH], ax=Figure().subplots())
    assert np.array_equal(ax.collections[1].get_offsets(), X[TRUTH == 1, :2])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_a", "b", "c"]
    ax.figure.savefig(io.BytesIO())
    ax = plot_partition(X, TRUTH, max_points=50, ax=Figure().subplots())
    assert ax.get_xlabel() == "principal component 1"
    assert sum(len(dots.get_offsets()) for dots in ax.collections) == 50


def test_a_report_shows_the_models_bounds(tmp_path):
    load = np.ones(len(X))
    model = KMeansConstrained(3, size_max=80, load_min=55, random_state=0).fit(X, load=load)
    page = report(model, X, tmp_path / "report.html", load=load)
    assert "at most 80" in page
    assert "at least 55" in page
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [page]
    with pytest.raises(ValueError, match="fitted on 200"):
        report(model, X[:10])

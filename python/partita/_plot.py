"""matplotlib plots of a front and of a partition."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from partita._pareto import ParetoClustering
from partita._partita.report import scatter
from partita._validation import check_labels, check_points, column_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes differ too.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333", "#b8a900"]
_SHAPES = "osD^v"
_MOST_IN_LEGEND = 16


def plot_front(model: ParetoClustering, *, ax: "Axes | None" = None) -> "Axes":
    """Plot the two criteria of each solution, coloured by its number of clusters."""
    check_is_fitted(model, "front_")
    ax = _axes(ax)
    from matplotlib.ticker import MaxNLocator

    front = model.front_
    x, y = np.array([list(solution.objectives.values()) for solution in front]).T
    clusters = [solution.n_clusters for solution in front]
    dots = ax.scatter(x, y, c=clusters, cmap="viridis", edgecolors="#1d2430", linewidths=0.4)
    ax.figure.colorbar(dots, ax=ax, label="clusters", ticks=MaxNLocator(integer=True))
    ring: dict[str, Any] = {"s": 260, "facecolors": "none", "edgecolors": _COLOURS[5]}
    ax.scatter(x[0], y[0], linewidths=2, label=f"recommended (k = {clusters[0]})", **ring)
    ax.legend()
    labels = [
        f"{name.replace('_', ' ')} ({'more' if is_maximised else 'less'} is better)"
        for name, is_maximised in front._front.criteria()
    ]
    ax.set(xlabel=labels[0], ylabel=labels[1])
    return ax


def plot_partition(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    max_points: int = 20_000,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the rows of X by cluster: on principal components if X has over two columns.

    Of more than `max_points` rows, a sample is drawn.
    """
    points, (names, codes) = check_points(X), check_labels(labels)
    if len(codes) != len(points):
        raise ValueError(f"there are {len(codes)} labels for {len(points)} rows")
    if len(points) > max_points:
        rows = np.random.default_rng(0).choice(len(points), max_points, replace=False)
        points, codes = points[rows], codes[rows]
    coordinates, axis_names, aspect = scatter(points, column_names(X, points), str(metric))
    x, y = np.array(coordinates)
    ax, looks = _axes(ax), len(_COLOURS) * len(_SHAPES)
    size = float(np.clip(12_000 / len(x), 2, 24))
    # Clusters that look alike are drawn together, which keeps thousands of them quick.
    dots = [
        ax.scatter(
            x[codes % looks == look],
            y[codes % looks == look],
            s=size,
            color=_COLOURS[look % len(_COLOURS)],
            marker=_SHAPES[look % len(_SHAPES)],
            linewidths=0,
        )
        for look in range(min(len(names), looks))
    ]
    if len(names) <= _MOST_IN_LEGEND:
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
        texts = [_plain(name) for name in names]
        ax.legend(dots, texts, title="cluster", markerscale=(36 / size) ** 0.5, **place)
    ax.set(xlabel=_plain(axis_names[0]), ylabel=_plain(axis_names[1]), aspect=aspect or "auto")
    return ax


def _plain(text: object) -> str:
    """Keep matplotlib from reading the text as a formula."""
    return str(text).replace("$", r"\$")


def _axes(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need matplotlib: install Partita's `plot` extra") from error
    return pyplot.subplots(layout="constrained")[1]

"""The command line's HTML report, from a fitted model."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from partita._constraints import make_constraints
from partita._kmeans import KMeansConstrained
from partita._pareto import ParetoClustering
from partita._partita.report import html
from partita._validation import check_points, column_names, make_job


def report(
    model: ParetoClustering | KMeansConstrained,
    X: ArrayLike,
    path: str | os.PathLike[str] | None = None,
    *,
    title: str = "Clusters",
    load: Any = None,
) -> str:
    """Return the HTML report on a model and the data X that it was fitted on.

    With `path`, also write it there. Pass the `load` of the fit to see its sums and bounds.
    """
    check_is_fitted(model, "labels_")
    if hasattr(model.labels_, "dask"):
        raise ValueError(
            "a report needs the rows in memory; for a ParetoClustering that was fitted on Dask, "
            "use report(model.sample_model_, model.sample_)"
        )
    points = check_points(X, model, reset=False)
    if len(points) != len(model.labels_):
        raise ValueError(
            f"X has {len(points)} rows, but the model was fitted on {len(model.labels_)}"
        )
    bounds = ["sizes", "size_min", "size_max"] + ([] if load is None else ["load_min", "load_max"])
    settings = model.get_params()
    given = {name: settings.get(name) for name in bounds}
    constraints = make_constraints(rows=len(points), load=load, **given)
    found: Any
    if isinstance(model, ParetoClustering):
        found, headline = model.front_._front, model.front_.clarity
    else:
        clusters = len(model.cluster_centers_)
        found = (np.asarray(model.labels_, dtype=np.uint32), clusters)
        headline = f"Inertia (the sum of squared distances to the centres): {model.inertia_:,.6g}."
    wording = {
        "title": title,
        "headline": headline,
        "columns": column_names(X, points),
        "metric": model.metric,
        "code": f"model = {model!r}.fit(X)",
    }
    page = html(points, found, constraints, wording, make_job(n_jobs=model.n_jobs))
    if path is not None:
        _write_whole(Path(path).resolve(), page)
    return page


def _write_whole(path: Path, text: str) -> None:
    """Write beside the file and rename, so that a failure leaves the old one as it was."""
    if path.exists() and not path.is_file():
        path.write_text(text, encoding="utf-8")
        return
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partita-") as folder:
        staged = Path(folder, path.name)
        staged.write_text(text, encoding="utf-8")
        if path.exists():
            staged.chmod(path.stat().st_mode)
        staged.replace(path)

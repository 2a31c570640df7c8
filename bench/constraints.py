"""k-means under links, loads and pins: success, cost against the relaxation, and time.

python bench/constraints.py [links] [scale] [territories] [shapes] --data FOLDER
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.csgraph import connected_components

from common import mixture, print_table, timed
from partita import KMeansConstrained, SearchBudgetError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Rows = Iterator[list[object]]
EARTH_RADIUS_KM = 6371.0088


def draw_links(
    hidden: Integers, count: int, together: float, random: np.random.Generator
) -> dict[str, Integers]:
    """Links that agree with a partition; the share `together` are must-links."""
    pairs = random.integers(len(hidden), size=(60 * count, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    same = hidden[pairs[:, 0]] == hidden[pairs[:, 1]]
    must = round(together * count)
    return {"must_link": pairs[same][:must], "cannot_link": pairs[~same][: count - must]}


def links_hold(labels: NDArray[np.int32], links: dict[str, Integers]) -> bool:
    must, cannot = labels[links["must_link"]], labels[links["cannot_link"]]
    return bool((must[:, 0] == must[:, 1]).all() and (cannot[:, 0] != cannot[:, 1]).all())


def valid_draws(draws: int) -> Rows:
    """2,000 rows, 5 to 20 clusters of exact sizes, and 1,000 links."""
    for follows_data in (True, False):
        valid, seconds = 0, []
        for seed in range(draws):
            random = np.random.default_rng(seed)
            k = int(random.integers(5, 21))
            X, hidden = mixture(2000, 2 + seed % 7, k, seed)
            hidden = hidden if follows_data else random.permutation(hidden)
            links = draw_links(hidden, 1000, [0.0, 0.1, 0.5, 0.9, 1.0][seed % 5], random)
            sizes = np.bincount(hidden, minlength=k)
            model = KMeansConstrained(sizes=sizes, random_state=seed)
            try:
                seconds.append(timed(partial(model.fit, X, **links))[1])
            except SearchBudgetError:
                continue
            met = (np.bincount(model.labels_, minlength=k) == sizes).all()
            valid += bool(met and links_hold(model.labels_, links))
        source = "the mixture's components" if follows_data else "unrelated to the data"
        yield [source, f"{valid} of {draws}", float(np.median(seconds)), max(seconds)]


def cost_of_links() -> Rows:
    """100,000 rows in 20 clusters of exact sizes, without and with 10,000 links."""
    for columns in (16, 2):
        X, components = mixture(100_000, columns)
        random = np.random.default_rng(0)
        for starts in (1, 10):
            model = KMeansConstrained(sizes=np.bincount(components), n_init=starts, random_state=0)
            plain = timed(partial(model.fit, X), 7)[1]
            row: list[object] = [columns, starts, plain]
            for hidden in (components, random.permutation(components)):
                links = draw_links(hidden, 10_000, 0.5, random)
                seconds = timed(partial(model.fit, X, **links), 7)[1]
                assert links_hold(model.labels_, links)
                row.append(f"{seconds:.3f} ({seconds / plain:.1f} times)")
            yield row


def on_globe(degrees: Floats) -> Floats:
    latitude, longitude = np.radians(degrees).T
    flat = np.cos(latitude)
    unit = np.column_stack([flat * np.cos(longitude), flat * np.sin(longitude), np.sin(latitude)])
    return EARTH_RADIUS_KM * unit


def relaxed_cost(costs: Floats, loads: Floats, allowed: Any, low: float, high: float) -> float:
    """The optimum when each item may be split among its allowed clusters."""
    items, clusters = np.nonzero(allowed)
    columns = np.arange(len(items))
    placed = sparse.csr_array((np.ones(len(items)), (items, columns)))
    held = sparse.csr_array((loads[items], (clusters, columns)))
    k = costs.shape[1]
    result = linprog(
        costs[items, clusters],
        A_ub=sparse.vstack([held, -held]),
        b_ub=np.r_[np.full(k, high), np.full(k, -low)],
        A_eq=placed,
        b_eq=np.ones(len(costs)),
        method="highs-ipm",
    )
    return float(result.fun)


def territories(folder: Path, relax: bool) -> Rows:
    """40 territories within 5% of the mean hours, with 500 groups and 100 pinned rows."""
    places = np.loadtxt(folder / "other/finland.csv", delimiter=",", skiprows=1)[:, :2]
    rows, k = len(places), 40
    for scattered in (False, True):
        random = np.random.default_rng(int(scattered))
        hours = random.lognormal(0, 1, rows)
        order = random.permutation(rows) if scattered else np.lexsort(places.T)
        firsts = 8 * random.permutation(rows // 8)[:600]
        pairs = np.array(
            [order[[at, at + step]] for at in firsts[:500] for step in range(1, 2 + at // 8 % 4)]
        )
        low, high = 0.95 * hours.sum() / k, 1.05 * hours.sum() / k
        model = KMeansConstrained(k, load_min=low, load_max=high, metric="geo", random_state=0)
        pinned, depots = np.full(rows, -1), order[firsts[500:]]
        by_hours = model.set_params(n_init=1).fit(places, load=hours).labels_
        pinned[depots] = random.integers(k, size=100) if scattered else by_hours[depots]
        model.set_params(n_init=10, random_state=1)
        seconds = timed(partial(model.fit, places, must_link=pairs, pinned=pinned, load=hours))[1]

        labels, held = model.labels_, np.bincount(model.labels_, hours)
        assert (labels[pairs[:, 0]] == labels[pairs[:, 1]]).all()
        assert (labels[depots] == pinned[depots]).all()
        assert low * (1 - 1e-9) <= held.min() and held.max() <= high * (1 + 1e-9)
        row: list[object] = ["scattered" if scattered else "local", seconds, round(model.inertia_)]
        if relax:
            X = on_globe(places)
            centres = np.array([X[labels == cluster].mean(0) for cluster in range(k)])
            graph = sparse.coo_array((np.ones(len(pairs)), pairs.T), shape=(rows, rows))
            item = connected_components(graph)[1]
            summed = sparse.csr_array((np.ones(rows), (item, np.arange(rows))))
            costs = summed @ ((X[:, None] - centres) ** 2).sum(2)
            allowed = np.ones(costs.shape, bool)
            allowed[item[depots]] = np.arange(k) == pinned[depots, None]
            bound = relaxed_cost(costs, summed @ hours, allowed, low, high)
            row.append(f"{model.inertia_ / bound - 1:.3%}")
        yield row


def untuned_shapes(rows: int) -> Rows:
    """One start under each kind of rule, on data that nothing was tuned to."""
    random = np.random.default_rng(0)
    blobs = mixture(rows, 4)[0]
    shapes = {
        "mixture, k = 20": (blobs, 20),
        "heavy tails": (random.standard_t(1.5, (rows, 4)), 20),
        "90% duplicates": (blobs[random.integers(rows // 10, size=rows)], 20),
        "sorted, on a line": (np.sort(random.random(rows))[:, None], 20),
        "k = 2": (blobs, 2),
        "groups of 10": (blobs, rows // 10),
    }
    load = random.lognormal(0, 0.5, (rows, 2))
    chosen = random.permutation(rows)[: rows // 5].reshape(-1, 2)
    for name, (X, k) in shapes.items():
        within = {"load_min": 0.9 * load.sum(0) / k, "load_max": 1.1 * load.sum(0) / k}
        one_load = {bound: values[0] for bound, values in within.items()}
        balanced = {"sizes": "balanced"}
        jobs: list[tuple[dict[str, Any], dict[str, Any]]] = [
            (balanced, {}),
            (balanced, {"must_link": chosen[::2], "cannot_link": chosen[1::2]}),
            (one_load, {"load": load[:, 0]}),
            (balanced | within, {"load": load}),
        ]
        row: list[object] = [name]
        for bounds, rules in jobs:
            model = KMeansConstrained(k, n_init=1, random_state=0, **bounds)
            row.append(timed(partial(model.fit, X, **rules))[1])
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["links", "scale", "territories", "shapes"])
    parser.add_argument("--data", type=Path, help="the folder that holds other/finland.csv")
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--rows", type=int, default=100_000, help="rows of the untuned shapes")
    parser.add_argument("--no-relaxation", action="store_true", help="skip SciPy's slow bound")
    options = parser.parse_args()
    if "links" in options.parts:
        print_table(
            ["Hidden partition", "Valid", "Median s", "Worst s"], valid_draws(options.draws)
        )
    if "scale" in options.parts:
        header = [
            "Columns",
            "Starts",
            "No links, s",
            "Links from the components",
            "Unrelated links",
        ]
        print_table(header, cost_of_links())
    if "territories" in options.parts:
        header = ["Groups and pins", "Seconds", "Cost, km²", "Above the relaxation"]
        print_table(header, territories(options.data, not options.no_relaxation))
    if "shapes" in options.parts:
        header = ["Shape", "Balanced", "Balanced, links", "One load", "Balanced, two loads"]
        print_table(header, untuned_shapes(options.rows))


if __name__ == "__main__":
    main()

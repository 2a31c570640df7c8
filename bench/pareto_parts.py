"""What each part of the default preset adds: the search is rerun without it.

    python bench/pareto_parts.py FOLDER

It runs on the labelled sets of FOLDER, bar the large ones, and on generated sets that the ranker
was not trained on: fresh draws of the training families, and three families held out of training.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from common import GROUPS, labelled_sets, print_table

sys.path.append(str(Path(__file__).parent.parent / "training"))
import lab
from draw import draw
from families import HELD_OUT, TRAINING

PARTS = (
    "Centroids",
    "Mixtures",
    "Neighbors",
    "Densities",
    "Gaps",
    "Peaks",
    "Valleys",
    "edits",
    "evolution",
)
# Far from every seed that training uses.
FIRST_SEED = 10**9


def hypervolume(costs: lab.Floats, reference: lab.Floats) -> float:
    """The share of the box up to `reference` that a front dominates."""
    costs = costs[np.argsort(costs[:, 0])] / np.maximum(reference, 1e-30)
    lowest = np.minimum.accumulate(costs[:, 1]).clip(max=1)
    return float(np.diff(np.r_[costs[:, 0].clip(max=1), 1]) @ (1 - lowest))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    lab.build()
    drawn = {"fresh": (TRAINING, 60), "held out": (HELD_OUT, 30)}
    suites = {
        "public": [(data.features, data.references) for data in labelled_sets(folder, GROUPS[:-1])]
    }
    for name, (weights, count) in drawn.items():
        sets = (draw(FIRST_SEED + seed, weights) for seed in range(count))
        suites[name] = [(data.rows, [data.labels]) for data in sets]
    everything = [data for suite in suites.values() for data in suite]
    ends = np.cumsum([len(suite) for suite in suites.values()])[:-1]
    corners: list[lab.Floats] = []

    def row(part: str) -> list[object]:
        with lab.Lab("front", "--without", part) as process:
            replies = [process.ask(*data) for data in everything]
        fronts = [members.reshape(-1, 5) for _, members in replies]
        if not corners:
            corners.extend(front[:, 1:3].max(axis=0) for front in fronts)
        chosen = np.split(np.array([front[0, 4] for front in fronts]), ends)
        volumes = map(hypervolume, (front[:, 1:3] for front in fronts), corners)
        return [
            part,
            *(float(aris.mean()) for aris in chosen),
            float(np.mean([front[:, 4].max() for front in fronts])),
            f"{np.mean(list(volumes)):.4f}",
            f"{1000 * np.mean([seconds[0] for seconds, _ in replies]):.0f}",
        ]

    header = [
        "without",
        *(f"ARI, {name}" for name in suites),
        "best on the front",
        "hypervolume",
        "ms a set",
    ]
    print_table(header, map(row, ("nothing", *PARTS)))


if __name__ == "__main__":
    main()

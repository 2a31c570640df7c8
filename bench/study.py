"""The study of Handl and Knowles (2012), through `partita compare`, and the exact front.

python bench/study.py [paper] [generated] [flame] [neighbors] [exact] --data FOLDER
"""

import argparse
import json
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from common import print_table, timed

Json = dict[str, Any]
Command = Callable[..., Json]
OWN_CRITERIA = {
    "mock": ("deviation", "connectivity"),
    "dh": ("diameter", "split"),
    "bmm1": ("sse", "min_centroid_distance"),
    "bmm2": ("sse", "sum_centroid_distances"),
    "bmm2-mean": ("sse",),
}
MAXIMISED = {"split", "min_centroid_distance", "sum_centroid_distances"}
GENERATED = [("gaussian", 2), ("gaussian", 10), ("elongated", 100)]


def run(program: list[str], *arguments: object) -> Json:
    words = [*program, *map(str, arguments), "--json"]
    result: Json = json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)
    return result


def print_measure(title: str, files: list[Json], cell: Callable[[Json], object]) -> None:
    header = [title, *(method["criteria"] for method in files[0]["methods"])]
    print_table(header, ([Path(one["file"]).stem, *map(cell, one["methods"])] for one in files))


def own_criteria(files: list[Json]) -> Iterator[list[object]]:
    """The sets on which no pair without a criterion does better at it, for each form of BMM2."""

    def wins(pair: str, criterion: str, left_out: str) -> object:
        rivals = [p for p, own in OWN_CRITERIA.items() if criterion not in own and p != left_out]
        sign, count = -1 if criterion in MAXIMISED else 1, 0
        for one in files:
            best = {m["criteria"]: sign * m["best"][criterion]["median"] for m in one["methods"]}
            count += best[pair] <= min(best[rival] for rival in rivals)
        return "" if pair == left_out else f"{count} of {len(files)}"

    for pair, criteria in OWN_CRITERIA.items():
        for name in criteria:
            yield [pair, name, wins(pair, name, "bmm2-mean"), wins(pair, name, "bmm2")]


def single_runs(partita: Command, flame: Path, runs: int) -> Iterator[list[object]]:
    """The paper pictures the best two-cluster partition of one run, not of all."""
    for pair in ("mock", "dh"):
        compare = partial(partita, "compare", flame, "--truth", "label", "--criteria", pair)
        found = [compare("--runs", 1, "--seed", seed)["methods"][0] for seed in range(runs)]
        best = [method["at_true_k"] for method in found]
        good = sum(one["n_clusters"] == 2 and one["ari"] >= 0.9 for one in best)
        yield [pair, f"{good} of {runs}"]


def study(partita: Command, paths: list[Path], runs: int) -> None:
    """All pairs on these files; the paper's four are timed apart from the second form of BMM2."""
    compare = partial(
        partita, "compare", *paths, "--truth", "label", "--scale", "none", "--runs", runs
    )
    four, seconds = timed(partial(compare, *(f"--criteria={pair}" for pair in [*OWN_CRITERIA][:4])))
    fifth, more = timed(partial(compare, "--criteria=bmm2-mean"))
    files = four["files"]
    for one, other in zip(files, fifth["files"], strict=True):
        one["methods"] += other["methods"]
    print(f"{len(paths)} sets, 4 pairs, {runs} runs: {seconds:.0f} s, then {more:.0f} s more\n")
    print_measure("Front size", files, lambda method: round(method["front_size"]["median"]))
    print_measure("Best ARI", files, lambda method: method["best_ari"]["median"])
    at_true_k = "{ari:.3f} (k = {n_clusters})"
    print_measure("At the true k", files, lambda method: at_true_k.format(**method["at_true_k"]))
    print_table(["Pair", "Criterion", "With bmm2", "With bmm2-mean"], own_criteria(files))


def generated(partita: Command, runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for (shape, columns), k in product(GENERATED, (4, 10, 20, 40)):
            paths.append(Path(folder) / f"{shape}-{columns}d-{k}.csv")
            partita("generate", shape, "-k", k, "--dimensions", columns, "-o", paths[-1])
        study(partita, paths, runs)


def neighbors(partita: Command, spiral: Path, runs: int) -> Iterator[list[object]]:
    for count in (2, 3, 5, 7, 10, 20, 40):
        flags = ["--truth", "label", "--criteria", "mock", "--neighbors", count, "--runs", runs]
        ari = partita("compare", spiral, *flags)["methods"][0]["best_ari"]
        yield [count, ari["min"], ari["median"], ari["max"]]


def exact(partita: Command, folder: Path) -> Iterator[list[object]]:
    """The exact front, and how the searched fronts of three seeds and both presets compare."""

    def pairs(found: Json) -> set[tuple[float, float]]:
        several = (member["objectives"] for member in found["front"] if member["n_clusters"] > 1)
        return {(values["split"], values["diameter"]) for values in several}

    for name, cap in [*product(("flame", "jain"), (2, 4, 10)), ("aggregation", 7), ("d31", 4)]:
        flags = ["--columns", "x1,x2", "--criteria", "dh", "--max-clusters", cap]
        cluster = partial(partita, "cluster", folder / f"{name}.csv", *flags)
        found, seconds = timed(partial(cluster, "--exact"))
        front, searched = pairs(found), set()
        for preset, seed in product(("paper", "default"), range(3)):
            searched |= pairs(cluster("--preset", preset, "--seed", seed))
        beyond = [(s, d) for s, d in searched if not any(a >= s and b <= d for a, b in front)]
        yield [name, cap, len(front), seconds, len(front & searched), len(beyond)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="+", choices=["paper", "generated", "flame", "neighbors", "exact"]
    )
    parser.add_argument("--data", type=Path, default=Path(), help="the folder that holds paper/")
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--command", default="partita", help="how to start partita")
    options = parser.parse_args()
    partita, folder = partial(run, shlex.split(options.command)), options.data / "paper"
    if "paper" in options.parts:
        study(partita, sorted(folder.glob("*.csv")), options.runs)
    if "generated" in options.parts:
        generated(partita, options.runs)
    if "flame" in options.parts:
        rows = single_runs(partita, folder / "flame.csv", options.runs)
        print_table(["Pair", "Runs with two clusters at ARI 0.9 or more"], rows)
    if "neighbors" in options.parts:
        rows = neighbors(partita, folder / "spiral.csv", options.runs)
        print_table(["L", "Least best ARI", "Median", "Greatest"], rows)
    if "exact" in options.parts:
        header = ["Set", "Most clusters", "Front", "Seconds", "Also found by search", "Beyond it"]
        print_table(header, exact(partita, folder))


if __name__ == "__main__":
    main()

"""Reading and writing tables beside Polars, and the size of a large report.

Usage: python bench/tables.py [--rows N] [--command PATH]
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from common import mixture, print_table, timed

COLUMNS = 16
REPEATS = 3


def through_polars(source: Path, target: Path) -> None:
    if source.suffix == ".csv":
        pl.read_csv(source).with_columns(cluster=0).write_csv(target)
    else:
        pl.read_parquet(source).with_columns(cluster=0).write_parquet(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--command", default="partita", help="the program to time")
    arguments = parser.parse_args()

    def partita(*words: object) -> None:
        subprocess.run([arguments.command, *map(str, words), "--quiet"], check=True)

    def compare(name: str, frame: pl.DataFrame, source: Path) -> list[object]:
        (frame.write_csv if source.suffix == ".csv" else frame.write_parquet)(source)
        target = source.with_stem("out")
        # With one cluster there is next to nothing to do but read, scale and write.
        ours = partial(partita, "kmeans", source, "-k", 1, "--n-init", 1, "-o", target)
        theirs = partial(through_polars, source, target)
        ours_time, their_time = (timed(work, REPEATS)[1] for work in (ours, theirs))
        return [
            name,
            round(source.stat().st_size / 1e6),
            ours_time,
            their_time,
            ours_time / their_time,
        ]

    X = mixture(arguments.rows, COLUMNS)[0]
    names = [f"x{column}" for column in range(COLUMNS)]
    full, rounded = pl.DataFrame(X, names), pl.DataFrame(X.round(3), names)
    with_text = rounded.with_columns(note=pl.format('Row {}, "quoted"', pl.int_range(pl.len())))
    with tempfile.TemporaryDirectory() as folder:
        csv, parquet = Path(folder, "in.csv"), Path(folder, "in.parquet")
        cases = [
            ("CSV, 17 digits", full, csv),
            ("CSV, 3 decimals", rounded, csv),
            ("CSV, 3 decimals and quoted text", with_text, csv),
            ("Parquet", full, parquet),
        ]
        header = ["Table", "MB", "Partita (s)", "Polars (s)", "Ratio"]
        print_table(header, (compare(*case) for case in cases))

        array, report = Path(folder, "in.npy"), Path(folder, "report.html")
        np.save(array, mixture(arguments.rows, 2)[0])
        alone = timed(partial(partita, "cluster", array))[1]
        with_report = timed(partial(partita, "cluster", array, "--report", report))[1]
        header = ["cluster (s)", "With --report (s)", "Report (MB)"]
        print_table(header, [[alone, with_report, report.stat().st_size / 1e6]])


if __name__ == "__main__":
    main()

"""Trains the ranker on generated data alone, and writes its weights into the library.

    python training/train.py

The first round sees only starting partitions. Each later round lets the last ranker guide the
search on fresh sets, so that the ranker also learns from the mistakes that it leads to.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import lab
from examples import Example, examples
from network import trained

WEIGHTS = lab.ROOT / "crates/partita/src/selection/ranker.bin"
# Fresh sets and epochs in each round.
ROUNDS = ((1200, 12), (3000, 12), (9000, 24))


def generated(seeds: range, weights: list[str]) -> list[Example]:
    with ProcessPoolExecutor() as pool:
        blocks = [seeds[start : start + 50] for start in range(0, len(seeds), 50)]
        return list(chain.from_iterable(pool.map(partial(examples, weights=weights), blocks)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    lab.build()
    known: list[Example] = []
    with tempfile.TemporaryDirectory() as folder:
        latest = Path(folder) / "ranker.bin"
        for sets, epochs in ROUNDS:
            first = 1_000_000 * arguments.seed + len(known)
            known += generated(range(first, first + sets), [str(latest)] if known else [])
            latest.write_bytes(trained(known, epochs, arguments.seed).to_bytes())
            print(f"trained on {len(known)} sets", flush=True)
        arguments.output.write_bytes(latest.read_bytes())


if __name__ == "__main__":
    main()

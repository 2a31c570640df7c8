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
# Fresh sets, epochs and independently trained rankers in each round.
ROUNDS = ((1000, 15, 1), (2000, 15, 1), (8000, 20, 4))


def generated(seeds: range, weights: list[str]) -> list[Example]:
    with ProcessPoolExecutor() as pool:
        blocks = [seeds[start : start + 50] for start in range(0, len(seeds), 50)]
        return list(chain.from_iterable(pool.map(partial(examples, weights=weights), blocks)))


def member(known: list[Example], epochs: int, seed: int) -> bytes:
    return trained(known, epochs, seed).to_bytes()


def ensemble(known: list[Example], epochs: int, seeds: range) -> bytes:
    with ProcessPoolExecutor() as pool:
        return b"".join(pool.map(partial(member, known, epochs), seeds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    lab.build()
    known: list[Example] = []
    with tempfile.TemporaryDirectory() as folder:
        latest = Path(folder) / "ranker.bin"
        for sets, epochs, members in ROUNDS:
            first = 1_000_000 * arguments.seed + len(known)
            known += generated(range(first, first + sets), [str(latest)] if known else [])
            latest.write_bytes(ensemble(known, epochs, range(first, first + members)))
            print(f"trained on {len(known)} sets", flush=True)
        arguments.output.write_bytes(latest.read_bytes())


if __name__ == "__main__":
    main()

"""The pipe to the `lab` example, which runs the library's own search and features."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

ROOT = Path(__file__).resolve().parent.parent
Floats = NDArray[np.float32]


def build() -> None:
    command = ["cargo", "build", "--release", "--package", "partita", "--example", "lab"]
    subprocess.run(command, cwd=ROOT, check=True)


def packed(*arrays: ArrayLike) -> bytes:
    """Each array as its length and its little-endian float32 values."""
    flat = [np.asarray(array, "<f4").ravel() for array in arrays]
    return b"".join(len(array).to_bytes(4, "little") + array.tobytes() for array in flat)


class Lab:
    """One running `lab` process."""

    def __init__(self, *arguments: str) -> None:
        program = ROOT / "target/release/examples/lab"
        self.process = subprocess.Popen(
            [program, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.replies = 4 if arguments[0] == "examine" else 2

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def ask(
        self, rows: NDArray[np.float64], references: Sequence[NDArray[np.int64]], seed: int = 0
    ) -> list[Floats]:
        assert self.process.stdin and self.process.stdout
        k = len(np.setdiff1d(references[0], [0]))
        self.process.stdin.write(
            packed([rows.shape[1], k, seed], rows - np.median(rows, axis=0), references)
        )
        self.process.stdin.flush()
        read = self.process.stdout.read
        replies = [
            np.frombuffer(read(4 * int.from_bytes(read(4), "little")), "<f4")
            for _ in range(self.replies)
        ]
        if not len(replies[0]):
            raise RuntimeError("lab stopped without an answer")
        return replies

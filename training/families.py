"""The families of generated data, and how often each is drawn."""

from collections.abc import Callable

import clouds
import figures
from shapes import Array, Random

Family = Callable[[Random, int], list[Array]]

TRAINING: dict[Family, float] = {
    clouds.blobs: 19,
    clouds.lattice: 5,
    clouds.scattered: 6,
    figures.scene: 17,
    figures.touching: 4,
    figures.concentric: 6,
    figures.interlocked: 7,
    clouds.stripes: 3.5,
    figures.tiles: 4,
    figures.embedded: 1.5,
    clouds.elongated: 7,
    figures.settlements: 1.5,
    figures.districts: 2.5,
    clouds.measurements: 9,
    figures.folded: 2,
    clouds.repeated: 0.6,
    clouds.structureless: 11,
}
HELD_OUT: dict[Family, float] = {clouds.warped: 1, figures.trails: 1, clouds.counts: 1}

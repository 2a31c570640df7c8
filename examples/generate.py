"""Write the example tables into this folder. Every value is drawn at random from a fixed seed."""

import csv
import math
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random

Row = dict[str, object]

CITIES = {"Boston": 2108, "Hartford": 6103, "Newark": 7102, "Albany": 12207}
# The share of customers, then the mean and spread of age, income, visits and basket.
SEGMENTS = {
    "student": (0.20, (23, 2.5), (19_000, 4_000), (62, 7), (14, 3)),
    "family": (0.40, (41, 4.5), (64_000, 7_000), (48, 6), (96, 10)),
    "professional": (0.22, (35, 4), (112_000, 9_000), (20, 5), (52, 8)),
    "retired": (0.18, (70, 4), (36_000, 5_500), (88, 8), (31, 6)),
}
# Latitude, longitude, spread in degrees, and stores.
TOWNS = {
    "Leeds": (53.80, -1.55, 0.12, 60),
    "Manchester": (53.48, -2.24, 0.13, 90),
    "Sheffield": (53.38, -1.47, 0.08, 40),
    "Hull": (53.78, -0.38, 0.05, 20),
    "Liverpool": (53.42, -2.90, 0.06, 30),
}


def customers(random: Random, first: int, count: int) -> Iterator[Row]:
    shares = [segment[0] for segment in SEGMENTS.values()]
    for number in range(first, first + count):
        [segment] = random.choices(list(SEGMENTS), shares)
        age, income, visits, basket = (random.gauss(*spread) for spread in SEGMENTS[segment][1:])
        city = random.choice(list(CITIES))
        yield {
            "customer_id": f"{number:05}",
            "city": city,
            "postcode": f"{CITIES[city] + random.randrange(8):05}",
            "joined": date(2019, 1, 1) + timedelta(days=random.randrange(2000)),
            "age": max(18, round(age)),
            "income": int(round(income, -2)),
            "visits_per_year": max(1, round(visits)),
            "basket_value": f"{max(2, basket):.2f}",
            "segment": segment,
        }


def stores(random: Random) -> Iterator[Row]:
    number = 0
    for town, (latitude, longitude, spread, count) in TOWNS.items():
        for index in range(count):
            number += 1
            is_depot = index == 0 and count >= 40
            reach = 0 if is_depot else spread
            yield {
                "store_id": f"S{number:03}",
                "chain": f"{town} group {index % 3 + 1}" if 1 <= index <= 6 else "",
                "latitude": f"{random.gauss(latitude, reach):.4f}",
                "longitude": f"{random.gauss(longitude, reach * 1.6):.4f}",
                "hours": f"{random.lognormvariate(1.2, 0.5):.1f}",
                "depot": town if is_depot else "",
            }


def shapes(random: Random) -> list[Row]:
    """Two crescents, and a ring around a blob."""
    arcs = {
        "upper crescent": (250, (0, 0), 1, (0, math.pi), 0.06),
        "lower crescent": (250, (1, 0.45), 1, (math.pi, 2 * math.pi), 0.06),
        "ring": (350, (3.8, 0.25), 1, (0, 2 * math.pi), 0.05),
        "blob": (150, (3.8, 0.25), 0, (0, 0), 0.17),
    }
    rows: list[Row] = []
    for shape, (count, (x, y), radius, angles, noise) in arcs.items():
        for _ in range(count):
            angle = random.uniform(*angles)
            at = (x + radius * math.cos(angle), y + radius * math.sin(angle))
            x_text, y_text = (f"{random.gauss(value, noise):.4f}" for value in at)
            rows.append({"x": x_text, "y": y_text, "shape": shape})
    random.shuffle(rows)
    return rows


def write(name: str, rows: list[Row]) -> None:
    with (Path(__file__).parent / name).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    write("customers.csv", list(customers(Random(1), 101, 600)))
    write("new_customers.csv", list(customers(Random(2), 701, 40)))
    write("stores.csv", list(stores(Random(3))))
    write("shapes.csv", shapes(Random(4)))

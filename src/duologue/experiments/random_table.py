"""A table of any size, for measuring how searches scale."""

import csv
import random
from pathlib import Path

_CATEGORIES = {"area": 8, "price": 4, "style": 30, "brand": 15, "size": 6}
"""How many values each has."""


def write_random_table(path: Path, rows: int, seed: int = 0) -> None:
    """Each row has a name, some categories to search by, and a phone number to ask for."""
    draw = random.Random(seed).randrange
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["name", *_CATEGORIES, "phone"])
        for row in range(rows):
            values = (f"{slot} {draw(count)}" for slot, count in _CATEGORIES.items())
            writer.writerow([f"shop {row}", *values, f"0{draw(10**9, 10**10)}"])

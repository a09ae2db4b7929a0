import csv
from pathlib import Path


def write_csv(name, reviews):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, reviews[0])
        writer.writeheader()
        writer.writerows(reviews)
    return name

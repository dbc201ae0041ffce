"""Reads, groups and writes a table with the csv module, as bare lists whose types it is told."""

import csv
import os
import sys
import time


def work(source):
    reader = csv.reader(source)
    header = next(reader)
    rows = [(int(id), region, product, int(qty), float(price)) for id, region, product, qty, price in reader]
    totals = {}
    for _, region, product, qty, _ in rows:
        total = totals.setdefault((region, product), [0, 0])
        total[0] += 1
        total[1] += qty
    with open("rows.csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return totals


if __name__ == "__main__":
    folder, name = sys.argv[1:]
    os.chdir(folder)
    started = time.perf_counter()
    with open(name, newline="") as source:
        totals = work(source)
    with open("totals.csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["region", "product", "orders", "qty"])
        writer.writerows([*key, *total] for key, total in totals.items())
    print(f"{len(totals)}:{sum(qty for _, qty in totals.values())}", (time.perf_counter() - started) * 1000)

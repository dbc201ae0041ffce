"""Runs the workload that is named, and prints its answer and its time in milliseconds."""

import sys
import time
from functools import reduce


def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)


def recursion():
    return fib(33)


def integer_loop():
    total = 0
    for i in range(10_000_000):
        total = (total + i * 7) % 1_000_003
    return total


def float_loop():
    inside = 0
    for row in range(400):
        for column in range(400):
            cr = column / 200.0 - 1.5
            ci = row / 200.0 - 1.0
            zr = zi = 0.0
            turns = 0
            while turns < 50 and zr * zr + zi * zi <= 4.0:
                zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
                turns += 1
            if turns == 50:
                inside += 1
    return inside


def strings():
    counts = {}
    total = 0
    for i in range(400_000):
        words = f"order {i} of item-{i % 1000} shipped".split(" ")
        key = words[3].upper()
        counts[key] = counts.get(key, 0) + 1
        total += len("_".join(words))
    return total + len(counts)


def records():
    accounts = [{"id": i, "balance": i % 500, "active": i % 3 != 0} for i in range(200_000)]
    total = 0
    for _ in range(20):
        for account in accounts:
            if account["active"]:
                account["balance"] += account["id"] % 7
                total += account["balance"]
    return total


def pipelines():
    numbers = list(range(100_000))
    total = 0
    for turn in range(30):
        total += reduce(lambda a, x: a + x, filter(lambda x: x % 2 == 0, map(lambda x: x * 3 + turn, numbers)), 0)
    return total


started = time.perf_counter()
answer = globals()[sys.argv[1]]()
print(answer, (time.perf_counter() - started) * 1000)

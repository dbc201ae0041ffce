"""Runs the program that is named, and prints its answer and its time in milliseconds."""

import sys
import time


def sieve():
    size = 3_000_000
    crossed = [n < 2 for n in range(size)]
    found = 0
    for n in range(2, size):
        if crossed[n]:
            continue
        found += 1
        multiple = n * n
        while multiple < size:
            crossed[multiple] = True
            multiple += n
    return found


def grown(depth):
    if depth == 0:
        return {"left": None, "right": None, "weight": 1}
    return {"left": grown(depth - 1), "right": grown(depth - 1), "weight": depth}


def weighed(tree):
    if tree is None:
        return 0
    return tree["weight"] + weighed(tree["left"]) + weighed(tree["right"])


def trees():
    return sum(weighed(grown(14)) for _ in range(40))


def distance(a, b):
    above = list(range(len(b) + 1))
    for i in range(len(a)):
        row = [i + 1]
        for j in range(len(b)):
            cost = 0 if a[i] == b[j] else 1
            row.append(min(above[j] + cost, above[j + 1] + 1, row[j] + 1))
        above = row
    return above[len(b)]


def spelling():
    return sum(distance(f"the quick brown {i * 37}", f"a quack brawn {i * 91} fox") for i in range(3000))


def routes():
    size = 20_000
    roads = {f"t{i}": [f"t{(i * step + 1) % size}" for step in (2, 3, 7)] for i in range(size)}
    total = 0
    for start in range(20):
        queue = [f"t{start}"]
        hops = {queue[0]: 0}
        for town in queue:
            for following in roads[town]:
                if following in hops:
                    continue
                hops[following] = hops[town] + 1
                queue.append(following)
        total += sum(hops.values())
    return total


def report():
    entries = []
    for i in range(200_000):
        parts = f"user{i % 311} GET /page/{i % 53} {i * 7919 % 1000}".split(" ")
        entries.append({"user": parts[0], "path": parts[2], "time": int(parts[3])})
    groups = {}
    for entry in entries:
        if entry["time"] > 50:
            groups.setdefault(entry["user"], []).append(entry)
    total = 0
    for visits in groups.values():
        total += sorted(visits, key=lambda visit: visit["time"])[10]["time"] + len({visit["path"] for visit in visits})
    return total


started = time.perf_counter()
answer = globals()[sys.argv[1]]()
print(answer, (time.perf_counter() - started) * 1000)

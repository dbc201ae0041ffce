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


def maps():
    names = [f"sku-{i}" for i in range(5000)]
    stock = {}
    total = 0
    for i in range(1_500_000):
        name = names[i * 7919 % 5000]
        if name in stock:
            stock[name] += i % 5
            if stock[name] > 100:
                total += stock.pop(name)
        else:
            stock[name] = 1
    for name, count in stock.items():
        total += count + len(name)
    return total


def texts():
    total = 0
    for i in range(100_000):
        line = f"  Ticket {i}: Where is ORDER A-{i % 977}?  ".strip().lower()
        if line.startswith("ticket 1") or "a-97" in line:
            total += 1
        plain = line.replace(": ", " ")
        total += len(plain[7:]) + plain.find("order")
        for character in plain:
            if character == "e":
                total += 1
    return total


def priced(line):
    return {"sku": line["sku"], "amount": line["price"] * line["count"], "taxed": line["count"] > 2}


def invoices():
    total = 0.0
    for i in range(300_000):
        invoice = {"customer": {"id": i, "discount": i % 4 * 0.125}, "lines": []}
        for n in range(4):
            invoice["lines"].append(priced({"sku": n, "price": 0.25 * (i % 40), "count": n + 1}))
        for line in invoice["lines"]:
            net = line["amount"] * (1 - invoice["customer"]["discount"])
            total += net * 1.25 if line["taxed"] else net
    return int(total)


started = time.perf_counter()
answer = globals()[sys.argv[1]]()
print(answer, (time.perf_counter() - started) * 1000)

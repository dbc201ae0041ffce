// Runs the program that is named, and prints its answer and its time in milliseconds.

function grown(depth) {
  if (depth === 0) return { left: null, right: null, weight: 1 };
  return { left: grown(depth - 1), right: grown(depth - 1), weight: depth };
}

function weighed(tree) {
  return tree === null ? 0 : tree.weight + weighed(tree.left) + weighed(tree.right);
}

function distance(a, b) {
  let above = Array.from({ length: b.length + 1 }, (_, i) => i);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      row.push(Math.min(above[j] + (a[i] === b[j] ? 0 : 1), above[j + 1] + 1, row[j] + 1));
    }
    above = row;
  }
  return above[b.length];
}

const programs = {
  sieve() {
    const size = 3_000_000;
    const crossed = Array.from({ length: size }, (_, n) => n < 2);
    let found = 0;
    for (let n = 2; n < size; n++) {
      if (crossed[n]) continue;
      found++;
      for (let multiple = n * n; multiple < size; multiple += n) crossed[multiple] = true;
    }
    return found;
  },

  trees() {
    let total = 0;
    for (let turn = 0; turn < 40; turn++) total += weighed(grown(14));
    return total;
  },

  spelling() {
    let total = 0;
    for (let i = 0; i < 3000; i++) total += distance(`the quick brown ${i * 37}`, `a quack brawn ${i * 91} fox`);
    return total;
  },

  routes() {
    const size = 20_000;
    const roads = new Map();
    for (let i = 0; i < size; i++) roads.set(`t${i}`, [2, 3, 7].map((step) => `t${(i * step + 1) % size}`));
    let total = 0;
    for (let start = 0; start < 20; start++) {
      const queue = [`t${start}`];
      const hops = new Map([[queue[0], 0]]);
      for (const town of queue) {
        for (const next of roads.get(town)) {
          if (hops.has(next)) continue;
          hops.set(next, hops.get(town) + 1);
          queue.push(next);
        }
      }
      for (const count of hops.values()) total += count;
    }
    return total;
  },

  report() {
    const entries = Array.from({ length: 200_000 }, (_, i) => {
      const parts = `user${i % 311} GET /page/${i % 53} ${i * 7919 % 1000}`.split(" ");
      return { user: parts[0], path: parts[2], time: Number(parts[3]) };
    });
    let total = 0;
    for (const visits of Map.groupBy(entries.filter(({ time }) => time > 50), ({ user }) => user).values()) {
      total += visits.toSorted((a, b) => a.time - b.time)[10].time + new Set(visits.map(({ path }) => path)).size;
    }
    return total;
  },
};

const started = performance.now();
const answer = programs[Deno.args[0]]();
console.log(`${answer} ${performance.now() - started}`);

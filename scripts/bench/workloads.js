// Runs the workload that is named, and prints its answer and its time in milliseconds.

function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function priced(line) {
  return { sku: line.sku, amount: line.price * line.count, taxed: line.count > 2 };
}

const workloads = {
  recursion: () => fib(33),

  integer_loop() {
    let total = 0;
    for (let i = 0; i < 10_000_000; i++) total = (total + i * 7) % 1_000_003;
    return total;
  },

  float_loop() {
    let inside = 0;
    for (let row = 0; row < 400; row++) {
      for (let column = 0; column < 400; column++) {
        const cr = column / 200 - 1.5, ci = row / 200 - 1;
        let zr = 0, zi = 0, turns = 0;
        for (; turns < 50 && zr * zr + zi * zi <= 4; turns++) {
          const next = zr * zr - zi * zi + cr;
          zi = 2 * zr * zi + ci;
          zr = next;
        }
        if (turns === 50) inside++;
      }
    }
    return inside;
  },

  strings() {
    const counts = new Map();
    let total = 0;
    for (let i = 0; i < 400_000; i++) {
      const words = `order ${i} of item-${i % 1000} shipped`.split(" ");
      const key = words[3].toUpperCase();
      counts.set(key, (counts.get(key) ?? 0) + 1);
      total += words.join("_").length;
    }
    return total + counts.size;
  },

  records() {
    const accounts = [];
    for (let i = 0; i < 200_000; i++) accounts.push({ id: i, balance: i % 500, active: i % 3 !== 0 });
    let total = 0;
    for (let round = 0; round < 20; round++) {
      for (const account of accounts) {
        if (!account.active) continue;
        account.balance += account.id % 7;
        total += account.balance;
      }
    }
    return total;
  },

  pipelines() {
    const numbers = Array.from({ length: 100_000 }, (_, i) => i);
    let total = 0;
    for (let round = 0; round < 30; round++) {
      total += numbers.map((x) => x * 3 + round).filter((x) => x % 2 === 0).reduce((sum, x) => sum + x, 0);
    }
    return total;
  },

  maps() {
    const names = Array.from({ length: 5000 }, (_, i) => `sku-${i}`);
    const stock = new Map();
    let total = 0;
    for (let i = 0; i < 1_500_000; i++) {
      const name = names[i * 7919 % 5000];
      if (stock.has(name)) {
        stock.set(name, stock.get(name) + i % 5);
        if (stock.get(name) > 100) {
          total += stock.get(name);
          stock.delete(name);
        }
      } else stock.set(name, 1);
    }
    for (const [name, count] of stock) total += count + name.length;
    return total;
  },

  texts() {
    let total = 0;
    for (let i = 0; i < 100_000; i++) {
      const line = `  Ticket ${i}: Where is ORDER A-${i % 977}?  `.trim().toLowerCase();
      if (line.startsWith("ticket 1") || line.includes("a-97")) total++;
      const plain = line.replaceAll(": ", " ");
      total += plain.slice(7).length + plain.indexOf("order");
      for (const character of plain) if (character === "e") total++;
    }
    return total;
  },

  invoices() {
    let total = 0;
    for (let i = 0; i < 300_000; i++) {
      const invoice = { customer: { id: i, discount: i % 4 * 0.125 }, lines: [] };
      for (let n = 0; n < 4; n++) invoice.lines.push(priced({ sku: n, price: 0.25 * (i % 40), count: n + 1 }));
      for (const line of invoice.lines) {
        const net = line.amount * (1 - invoice.customer.discount);
        total += line.taxed ? net * 1.25 : net;
      }
    }
    return Math.floor(total);
  },
};

const started = performance.now();
const answer = workloads[Deno.args[0]]();
console.log(`${answer} ${performance.now() - started}`);

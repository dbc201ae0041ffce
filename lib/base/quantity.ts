import { Failure } from "./diagnostic.ts";
import { type Dimension, TICKS_PER_BASE_UNIT, ticksInRange, type Unit, UNITS } from "./units.ts";

const MILLIONTHS = 1_000_000n;

/** A duration or a size. The unit only says how to show it. */
export class Quantity {
  constructor(readonly ticks: bigint, readonly unit: Unit) {
    if (!ticksInRange(ticks)) {
      throw new Failure("arithmetic", `Overflow: the ${unit.dimension} does not fit in 64 bits`);
    }
  }

  /** A whole number of milliseconds, in the largest everyday unit that divides it. */
  static ofMilliseconds(milliseconds: number): Quantity {
    const ticks = BigInt(milliseconds) * TICKS_PER_BASE_UNIT;
    const unit = ["d", "h", "m", "s"].map((symbol) => UNITS.get(symbol)!).find((unit) => ticks % unit.ticks === 0n);
    return new Quantity(ticks, ticks !== 0n && unit || UNITS.get("ms")!);
  }

  get dimension(): Dimension {
    return this.unit.dimension;
  }

  /** In milliseconds or bytes. */
  get amount(): number {
    return Number(this.ticks) / Number(TICKS_PER_BASE_UNIT);
  }

  /** In its own unit or, if six decimal places cannot give it exactly, in the largest smaller one that can. */
  toString(): string {
    const scaled = (this.ticks < 0n ? -this.ticks : this.ticks) * MILLIONTHS;
    const unit = [...UNITS.values()].findLast(({ dimension, ticks }) =>
      dimension === this.dimension && ticks <= this.unit.ticks && scaled % ticks === 0n
    )!;
    const millionths = scaled / unit.ticks;
    const fraction = `.${String(millionths % MILLIONTHS).padStart(6, "0")}`.replace(/\.?0*$/, "");
    return `${this.ticks < 0n ? "-" : ""}${millionths / MILLIONTHS}${fraction}${unit.symbol}`;
  }
}

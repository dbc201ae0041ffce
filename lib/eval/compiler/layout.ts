/** Generated code as a tree, and the ways to write it out: as a generator, or as a plain function and its rests. */

export type Part = string | Block | Loop | WaitPoint;

export interface Block {
  readonly kind: "block";
  readonly header: string;
  /** Its header still has work to do once the code is inside, as a `try` or a label has, and an `if` has not. */
  readonly surrounds: boolean;
  readonly parts: readonly Part[];
}

/** `break lN` leaves it, and `break nN` goes on to its next turn, where N is its `label`. */
export interface Loop {
  readonly kind: "loop";
  readonly label: number;
  readonly test: string;
  readonly step: string;
  readonly parts: readonly Part[];
}

/** If `condition` holds, the code waits for `task`. */
export interface WaitPoint {
  readonly kind: "wait";
  readonly condition: string;
  readonly task: string;
  /** The variable that gets the task's value. */
  readonly result?: string;
  /** The variables that the code may still need after it. */
  readonly live: readonly string[];
}

/** Gives the statement that waits. */
export type Waiting = (point: WaitPoint) => string;

export function written(parts: readonly Part[], waiting: Waiting): string {
  return parts.map((part) => {
    if (typeof part === "string") return part;
    if (part.kind === "wait") return `if (${part.condition}) ${waiting(part)}`;
    if (part.kind === "loop") return `l${part.label}: ${turns(part, waiting)}`;
    return `${part.header} {\n${written(part.parts, waiting)}\n}`;
  }).join("\n");
}

function turns({ label, test, step, parts }: Loop, waiting: Waiting): string {
  return `for (; ${test}; ${step}) n${label}: {\n${written(parts, waiting)}\n}`;
}

/** All that is left to do at a point, beginning with `first`. Undefined if the point is not among the parts. */
export function restOf(parts: readonly Part[], point: WaitPoint, first: string, waiting: Waiting): string | undefined {
  for (const [i, part] of parts.entries()) {
    if (typeof part === "string") continue;
    const inside = part.kind === "wait" ? part === point && first : restOf(part.parts, point, first, waiting);
    if (inside) return `${reentered(part, inside, waiting)}\n${written(parts.slice(i + 1), waiting)}`;
  }
}

/** A part that the code is in the middle of. A loop ends its turn with `rest`, and then goes on as usual. */
function reentered(part: Exclude<Part, string>, rest: string, waiting: Waiting): string {
  if (part.kind === "wait") return rest;
  if (part.kind === "loop") {
    return `l${part.label}: {\nn${part.label}: {\n${rest}\n}\n${part.step};\n${turns(part, waiting)}\n}`;
  }
  return part.surrounds ? `${part.header} {\n${rest}\n}` : rest;
}

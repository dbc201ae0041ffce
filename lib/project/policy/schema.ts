/** The project's requests as a schema in Cedar's own syntax, which Cedar's tools can read. */

import { quote } from "../../base/text.ts";
import type { Entity, Fields, Shape } from "./shapes.ts";
import type { Vocabulary } from "./vocabulary.ts";

const RESERVED = /^(?:true|false|if|then|else|in|like|has|is)$/;

export function schemaOf({ principal, requests, common }: Vocabulary): string {
  const named = new Map<Shape, string>([[common.calls, "Calls"], [common.sums, "Sums"]]);

  function typeOf(shape: Shape): string {
    if (shape.type === "Set") return `Set<${typeOf(shape.element)}>`;
    if (shape.type === "Record") return named.get(shape) ?? recordOf(shape);
    // A schema has no way to say "any".
    return shape.type === "any" ? "String" : shape.type;
  }

  function recordOf({ fields, optional }: Fields): string {
    const lines = Array.from(fields, ([key, shape]) => {
      const name = /^[A-Za-z]\w*$/.test(key) && !RESERVED.test(key) ? key : quote(key);
      return `${name}${optional?.has(key) ? "?" : ""}: ${typeOf(shape)}`;
    });
    const short = `{ ${lines.join(", ")} }`;
    return lines.length === 0 ? "{}" : short.length <= 80 && !short.includes("\n") ? short : block(lines.join(",\n"));
  }

  const all = requests.flatMap(({ encodings, context }) => encodings.map((encoding) => ({ ...encoding, context })));
  const resources = Map.groupBy([principal, ...all.map(({ entity }) => entity)], ({ entity }) => entity);
  const declarations: [string, string][] = [
    ...Array.from(named, ([shape, name]): [string, string] => ["", `type ${name} = ${recordOf(shape as Fields)};`]),
    ...Array.from(resources, ([type, shapes]): [string, string] => {
      const [namespace, name] = parted(type);
      return [namespace, `entity ${name} ${recordOf(merged(shapes))};`];
    }),
    ...Array.from(Map.groupBy(all, ({ action }) => action).values(), (namesakes): [string, string] => {
      const [{ uid }] = namesakes;
      const resource = [...new Set(namesakes.map(({ entity }) => entity.entity))].join(", ");
      const context = recordOf(merged(namesakes.map(({ context }) => context)));
      const types = `principal: Agent,\nresource: [${resource}],\ncontext: ${context}`;
      return [parted(uid.type)[0], `action ${quote(uid.id)} appliesTo ${block(types)};`];
    }),
  ];
  return Array.from(Map.groupBy(declarations, ([namespace]) => namespace), ([namespace, members]) => {
    const text = members.map(([, text]) => text).join("\n\n");
    return namespace ? `namespace ${namespace} ${block(text)}` : text;
  }).join("\n\n");
}

function block(text: string): string {
  return `{\n${text.replace(/^(?=.)/gm, "  ")}\n}`;
}

function parted(type: string): [namespace: string, name: string] {
  const parts = type.split("::");
  return [parts.slice(0, -1).join("::"), parts.at(-1)!];
}

/** Of several that share a name. What only some of them have is optional. */
function merged(records: readonly (Fields | Entity)[]): Fields {
  const byKey = Map.groupBy(records.flatMap(({ fields }) => [...fields]), ([key]) => key);
  const fields = new Map(Array.from(byKey, ([key, entries]): [string, Shape] => {
    const shapes = [...new Set(entries.map(([, shape]) => shape))];
    const areRecords = shapes.length > 1 && shapes.every((shape) => shape.type === "Record");
    return [key, areRecords ? { type: "Record", ...merged(shapes) } : shapes[0]];
  }));
  const isOptional = (key: string) => records.some(({ fields, optional }) => !fields.has(key) || optional?.has(key));
  return { fields, optional: new Set(fields.keys().filter(isOptional)) };
}

/** Finding symbi, and the words of its commands. No shell reads them, and none can pass for an option. */

import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, relative } from "node:path";

/** A relative entry of the PATH is passed over, since it would find a program of the workspace's. */
export function findExecutable(name: string, path: string): string | undefined {
  const candidates = isAbsolute(name) ? [name] : path.split(delimiter).map((folder) => join(folder, name));
  return candidates.find((file) => isAbsolute(file) && isExecutable(file));
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export interface Target {
  /** The project's. */
  readonly root: string;
  readonly file: string;
  readonly agent?: string;
  readonly input?: string;
}

export function runWords({ root, file, agent, input }: Target): string[] {
  // As they are, these would name a file or stdin.
  const text = input !== undefined && /^(?:@|-$)/.test(input) ? JSON.stringify(input) : input;
  return ["run", operand(root, file), ...option("agent", agent), ...option("input", text)];
}

export function testWords({ root, file }: Target, title?: string): string[] {
  return ["test", operand(root, file), ...option("filter", title)];
}

function operand(root: string, file: string): string {
  return `./${relative(root, file)}`;
}

function option(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [`--${name}=${value}`];
}

/** What an entry in the table of commands is. */

import { Failure } from "../../base/diagnostic.ts";
import type { Store } from "../../bridge/store/store.ts";
import type { Project, Switches } from "../../project/project.ts";
import type { Outputs } from "../terminal/output.ts";

/** Options may come before the command, so in every command a name has one `short`, and always or never a `value`. */
interface Option {
  readonly help: string;
  /** What help calls its value. Without one, it is a switch. */
  readonly value?: string;
  readonly short?: string;
  readonly multiple?: true;
}

export type OptionTable = Readonly<Record<string, Option>>;

type ValuesOf<Table extends OptionTable> = {
  readonly [Name in keyof Table]?: Option extends Table[Name] ? unknown
    : Table[Name] extends { multiple: true } ? string[]
    : Table[Name] extends { value: string } ? string
    : boolean;
};

export interface Invocation<Values> {
  readonly operands: readonly string[];
  /** The words after `--`, for a command that has `rest`. */
  readonly rest?: string[];
  readonly options: Values;
  readonly outputs: Outputs;
  /** Opens the project as `--config` and `--allow-unenforced` say, and shows its warnings unless told not to. */
  readonly open: (switches?: Switches, quietly?: "quietly") => Promise<Project>;
}

/** An exit status, or whether it succeeded. Nothing means that it did. */
export type Exit = number | boolean | void;

/** The exit status of a check that found nothing wrong, and could not look at everything. */
export const INCOMPLETE = 3;

export interface Command<Table extends OptionTable = OptionTable> {
  /** As help shows them, and as they are counted: `FILE` is needed, `[KEY]` is not, and `PATH...` may be repeated. */
  readonly operands?: string;
  /** What help calls the words after `--`, if they are not operands. */
  readonly rest?: string;
  /** One line. */
  readonly summary: string;
  /** What only its own help says. */
  readonly more?: string;
  readonly options?: Table;
  /** The hint for an option that it does not have, instead of a guess at the spelling. */
  readonly strayOption?: string;
  /** The exit status for a wrong command line, where 2 means something else. */
  readonly misuse?: number;
  /** It imports what it needs, so that no command slows another's start. */
  run(invocation: Invocation<ValuesOf<Table>>): Promise<Exit>;
}

/** Gives `run` the types of the command's own options. */
export function command<const Table extends OptionTable>(entry: Command<Table>): Command {
  return entry;
}

/** The `run` of a command that reads or changes the store, and executes nothing. It makes no store. */
export function onStore<Values>(
  run: (given: Invocation<Values> & { readonly project: Project; readonly store: Store }) => Promise<Exit>,
): (invocation: Invocation<Values>) => Promise<Exit> {
  return async (invocation) => {
    const project = await invocation.open();
    const { StoreOnDemand } = await import("../../bridge/store/opening.ts");
    const store = await new StoreOnDemand(project).openIfThere();
    return await run({ ...invocation, project, store }).finally(store.close);
  };
}

export class UsageError extends Failure {
  constructor(message: string, hint?: string) {
    super("command", message, hint);
  }
}

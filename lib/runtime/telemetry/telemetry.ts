/** Has the runs of a process exported as OpenTelemetry spans, if there is a collector. Otherwise it loads nothing. */

import { messageOf } from "../../base/diagnostic.ts";
import { type Environment, readEnvironment } from "../../bridge/environment.ts";
import type { RunEvent } from "../../eval/events.ts";
import type { Project } from "../../project/project.ts";
import type { Exporter } from "./exporter.ts";

/** A script that never waits gives the exporter no time to load. */
const MOST_WAITING = 20_000;

export class Telemetry {
  /** Null if nothing is exported. */
  #loading?: Promise<void> | null;
  #exporter?: Exporter;
  #waiting: ((exporter: Exporter) => void)[] = [];

  constructor(readonly project: Project, readonly writeLine: (line: string) => void) {}

  get isOn(): boolean {
    if (this.#loading === undefined) this.#loading = this.#load();
    return this.#loading !== null;
  }

  readonly add = (event: RunEvent): void => {
    if (isExported(event) && this.isOn) this.#tell((exporter) => exporter.add(event));
  };

  /** With what earlier executions told, so that a run that is resumed stays one trace. */
  recall(earlier: readonly RunEvent[]): void {
    this.#tell((exporter) => exporter.recall(earlier.filter(isExported)));
  }

  /** This process executes no more of that tree of runs. */
  forget(root: string): void {
    this.#tell((exporter) => exporter.forget(root));
  }

  async close(): Promise<void> {
    await this.#loading;
    await this.#exporter?.close();
  }

  #tell(act: (exporter: Exporter) => void): void {
    if (this.#exporter) act(this.#exporter);
    else if (this.#loading && this.#waiting.length < MOST_WAITING) this.#waiting.push(act);
  }

  #load(): Promise<void> | null {
    const environment = this.#environment();
    if (!environment || !isWanted(environment)) return null;
    const warn = (message: string) => this.writeLine(`Warning: ${environment.mask(message)}`);
    return import("./exporter.ts").then(({ Exporter }) => {
      const exporter = this.#exporter = new Exporter(environment, warn);
      for (const act of this.#waiting.splice(0)) act(exporter);
    }).catch((thrown) => {
      warn(`No spans are exported. ${messageOf(thrown)}`);
      [this.#loading, this.#waiting] = [null, []];
    });
  }

  #environment(): Environment | undefined {
    try {
      return readEnvironment(this.project);
    } catch {
      // Whatever needs a variable reports a damaged `.env`.
      return undefined;
    }
  }
}

function isExported({ type }: RunEvent): boolean {
  return type !== "Printed" && type !== "Warned" && type !== "TextStreamed";
}

function isWanted(environment: Environment): boolean {
  const setting = (name: string) => environment.get(`OTEL_${name}`)?.toLowerCase();
  return Boolean(setting("EXPORTER_OTLP_TRACES_ENDPOINT") ?? setting("EXPORTER_OTLP_ENDPOINT")) &&
    setting("SDK_DISABLED") !== "true" && setting("TRACES_EXPORTER") !== "none";
}

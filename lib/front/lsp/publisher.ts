/** When diagnostics are worked out and sent. */

import type * as lsp from "vscode-languageserver-protocol";
import { diagnosticsOf } from "./diagnostics.ts";
import { isPolicy } from "./policies.ts";
import type { Workspace } from "./workspace.ts";

/** They are checked together. */
const ALL_POLICIES = "*.cedar";

/** The other open files wait for a pause in the typing. */
const PAUSE_MS = 200;

export class Publisher {
  readonly #stale = new Set<string>();
  readonly #edited = new Set<string>();
  #pause?: ReturnType<typeof setTimeout>;

  /** `inTurn` does some work once the messages before it have been dealt with. */
  constructor(
    readonly workspace: Workspace,
    readonly inTurn: (work: () => unknown) => void,
    readonly send: (params: lsp.PublishDiagnosticsParams) => void,
  ) {}

  everything(): void {
    this.#soon([...this.workspace.open.keys(), ALL_POLICIES]);
  }

  /** For a file that was edited or closed, and then for those that may use it. */
  after(uri: string): void {
    this.#soon([uri]);
    if (isPolicy(uri)) return;
    const { workspace } = this;
    const edited = this.#edited.add(uri);
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() =>
      this.inTurn(() => {
        const paths = new Set(edited.values().map((each) => workspace.pathOf({ uri: each })));
        edited.clear();
        const users = workspace.open.values().filter(({ document }) => {
          const used = [...document.linkage?.modules ?? [], ...workspace.context.lendersTo?.(document) ?? []];
          // An import that fails may be of that very file.
          return document.linkage?.faults.length || used.some(({ source }) => paths.has(source.name));
        });
        this.#soon(users.map((file) => file.uri));
      }), PAUSE_MS);
  }

  /** Edits that have arrived together are checked once. */
  #soon(uris: Iterable<string>): void {
    if (this.#stale.size === 0) setImmediate(() => this.inTurn(() => this.#publish()));
    for (const uri of uris) this.#stale.add(uri);
  }

  async #publish(): Promise<void> {
    const { workspace } = this;
    const uris = [...this.#stale];
    this.#stale.clear();
    const send = (uri: string, diagnostics: lsp.Diagnostic[]) =>
      this.send({ uri, version: workspace.holderOf(uri).get(uri)?.version, diagnostics });
    for (const uri of uris.filter((uri) => !isPolicy(uri))) {
      const file = workspace.open.get(uri);
      send(uri, file ? diagnosticsOf(file, workspace) : []);
    }
    if (!uris.some(isPolicy)) return;
    for (const [uri, diagnostics] of await workspace.policies.diagnostics(workspace.project)) send(uri, diagnostics);
  }
}

import type { DiagnosticRecord } from "../../base/record.ts";

/** What a {@linkcode Session} rejects with. */
export class SymbiError extends Error {
  /** Always `SymbiError`. */
  override readonly name = "SymbiError";
  /** The code, place, hint and call stack. */
  readonly diagnostic: DiagnosticRecord;

  /** Takes its message from the diagnostic. */
  constructor(diagnostic: DiagnosticRecord) {
    super(diagnostic.message);
    this.diagnostic = diagnostic;
  }
}

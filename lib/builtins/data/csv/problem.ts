/** Something in a CSV text that cannot be read without guessing. The reader adds the file's name. */
export class Problem extends Error {
  /** `remedy` names the option that settles it. */
  constructor(readonly line: number, cause: string, readonly remedy: string) {
    super(cause);
  }
}

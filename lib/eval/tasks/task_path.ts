/**
 * Names one line of control, and counts its steps. No path is used twice in a session's recording, so a path and a
 * number identify a step.
 *
 * `3` is the third input. `3/2.0` is the first task of its second parallel call, and `3&1` the first run that it sent
 * into the background. An agent that is called and waited for goes on along its caller's path.
 */
export class TaskPath {
  /** The number of the latest step. */
  steps = 0;
  #forks = 0;
  #sent = 0;
  #runs = 0;

  constructor(readonly text: string) {}

  idOf(step: number = this.steps): string {
    return `${this.text}#${step}`;
  }

  /** Gives the path of each task of one parallel call. */
  fork(): (index: number) => TaskPath {
    const prefix = `${this.text}/${++this.#forks}.`;
    return (index) => new TaskPath(prefix + index);
  }

  /** Names the next run that is started from here. */
  nextRun(): string {
    return `${this.text}@${++this.#runs}`;
  }

  background(): TaskPath {
    return new TaskPath(`${this.text}&${++this.#sent}`);
  }
}

/** Tasks that run side by side, where one's failure is everyone's. */
export class TaskGroup {
  readonly #running = new Set<Promise<void>>();
  readonly #onFailure: (error: unknown) => void;

  constructor(onFailure: (error: unknown) => void) {
    this.#onFailure = onFailure;
  }

  start(work: Promise<unknown>): void {
    const task: Promise<void> = work.then(undefined, this.#onFailure).then(() => void this.#running.delete(task));
    this.#running.add(task);
  }

  /** Resolves once none is left, those started meanwhile included. */
  async ended(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}

/** What is due to happen. There are no timers: events run, in order, when somebody next looks. */
export class Timeline {
  /** Latest first, so that the next event is popped from the end. */
  readonly #events: { atMs: number; run: (atMs: number) => void }[] = [];

  schedule(atMs: number, run: (atMs: number) => void): void {
    const lastLater = this.#events.findLastIndex((event) => event.atMs > atMs);
    this.#events.splice(lastLater + 1, 0, { atMs, run });
  }

  advanceTo(nowMs: number): void {
    for (let next = this.#events.at(-1); next && next.atMs <= nowMs; next = this.#events.at(-1)) {
      this.#events.pop();
      next.run(next.atMs);
    }
  }
}

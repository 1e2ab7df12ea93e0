interface Flight<T> {
  controller: AbortController;
  result: Promise<T>;
  waiters: number;
}

/** Callers that overlap share one run. Each may leave on its own signal; the run is aborted when the last has left. */
export class SingleFlight<T> {
  #flight: Flight<T> | undefined;

  async join(signal: AbortSignal, run: (signal: AbortSignal) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    this.#flight ??= this.#start(run);
    const flight = this.#flight;
    let leave = () => {};
    const left = new Promise<never>((_, reject) => {
      leave = () => reject(signal.reason);
    });
    signal.addEventListener('abort', leave);
    flight.waiters += 1;
    try {
      return await Promise.race([flight.result, left]);
    } finally {
      signal.removeEventListener('abort', leave);
      flight.waiters -= 1;
      if (flight.waiters === 0) {
        this.#land(flight);
        flight.controller.abort(signal.reason);
      }
    }
  }

  #start(run: (signal: AbortSignal) => Promise<T>): Flight<T> {
    const controller = new AbortController();
    const flight: Flight<T> = {
      controller,
      waiters: 0,
      result: run(controller.signal).finally(() => this.#land(flight)),
    };
    return flight;
  }

  #land(flight: Flight<T>): void {
    if (this.#flight === flight) this.#flight = undefined;
  }
}

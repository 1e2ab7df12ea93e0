import { setImmediate as nextTurn } from 'node:timers/promises';

/**
 * Time that jumps to the next timer whenever nothing else can happen. Work that takes real time goes through `alone`,
 * one piece at a time with the clock stopped, so a run depends on its seed and not on the machine.
 */
export class VirtualClock {
  #nowMs: number;
  #timers: { atMs: number; fire(): void }[] = [];
  #realWork: (() => Promise<void>)[] = [];

  constructor(start: string) {
    this.#nowMs = Date.parse(start);
  }

  nowMs = () => this.#nowMs;

  sleep = (ms: number, signal?: AbortSignal) =>
    new Promise<void>((resolve, reject) => {
      signal?.throwIfAborted();
      const cancel = () => {
        this.#timers.splice(this.#timers.indexOf(timer), 1);
        reject(signal?.reason);
      };
      const fire = () => {
        signal?.removeEventListener('abort', cancel);
        resolve();
      };
      const timer = { atMs: this.#nowMs + Math.max(0, Math.ceil(ms)), fire };
      const before = this.#timers.findLastIndex((other) => other.atMs <= timer.atMs);
      this.#timers.splice(before + 1, 0, timer);
      signal?.addEventListener('abort', cancel, { once: true });
    });

  alone<T>(work: () => Promise<T>) {
    return new Promise<T>((resolve, reject) => this.#realWork.push(() => work().then(resolve, reject)));
  }

  /** Drives time until the work is done. It fails if that takes longer, in virtual time, than the limit. */
  async run<T>(work: Promise<T>, limitMs = 72 * 3_600_000) {
    let isDone = false;
    work.finally(() => (isDone = true)).catch(() => {});
    const endMs = this.#nowMs + limitMs;
    let stepsAtThisTime = 0;
    for (await nextTurn(); !isDone; await nextTurn()) {
      if (++stepsAtThisTime > 200_000) throw new Error('Something is spinning without waiting for anything');
      const real = this.#realWork.shift();
      if (real) {
        await real();
        continue;
      }
      const timer = this.#timers.shift();
      if (!timer) throw new Error('Everything is waiting, and no timer is set');
      if (timer.atMs > endMs) throw new Error(`Not done after ${limitMs / 60_000} virtual minutes`);
      if (timer.atMs > this.#nowMs) stepsAtThisTime = 0;
      this.#nowMs = timer.atMs;
      timer.fire();
    }
    return work;
  }
}

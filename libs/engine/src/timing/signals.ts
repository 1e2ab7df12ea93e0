import { setMaxListeners } from 'node:events';

/** A controller that any number of tasks may listen to, and that follows its parents. */
export function childController(...parents: AbortSignal[]): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  for (const parent of parents) {
    if (parent.aborted) controller.abort(parent.reason);
    parent.addEventListener('abort', () => controller.abort(parent.reason), { signal: controller.signal });
  }
  return controller;
}

/** Calls the listener when the signal aborts, or now if it has. Returns what stops listening. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  signal.addEventListener('abort', listener, { once: true });
  return () => signal.removeEventListener('abort', listener);
}

/** The work's result, or undefined once the signal aborts. The work itself goes on. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => resolve(undefined));
    work.then(resolve, reject).finally(stopListening);
  });
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => onAbort(signal, () => resolve()));
}

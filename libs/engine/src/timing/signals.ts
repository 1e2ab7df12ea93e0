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

/** Waits for the work, or for the signal if that comes first. The work goes on either way. */
export function untilAborted(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const end = (): void => resolve();
    if (signal.aborted) end();
    signal.addEventListener('abort', end);
    work.then(end, reject).finally(() => signal.removeEventListener('abort', end));
  });
}

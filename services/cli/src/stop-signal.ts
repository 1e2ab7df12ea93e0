import { constants } from 'node:os';

/** Aborts at Ctrl-C or SIGTERM. A second one ends the process at once, which the ledger survives like any crash. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      if (stop.signal.aborted) process.exit(128 + constants.signals[name]);
      stop.abort();
    });
  }
  return stop.signal;
}

import { setImmediate as nextTurn } from 'node:timers/promises';

interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

const ITEMS_MAX = 500;

/**
 * Lets concurrent callers share one query or commit; `run` gives a result for each item, in order. A caller's run
 * always begins after its call, so it never gets an answer from before it asked.
 */
export function sharedCalls<Item, Result>(
  run: (items: Item[]) => Promise<Result[]>,
  runsAtOnce = 1,
): (item: Item) => Promise<Result> {
  const waiting: Waiting<Item, Result>[] = [];
  let running = 0;
  let isGathering = false;

  async function startRun(): Promise<void> {
    if (isGathering || running === runsAtOnce || waiting.length === 0) return;
    isGathering = true;
    await nextTurn();
    isGathering = false;
    running += 1;
    const callers = waiting.splice(0, ITEMS_MAX);
    try {
      const results = await run(callers.map((caller) => caller.item));
      for (const [index, caller] of callers.entries()) caller.resolve(results[index] as Result);
    } catch (error) {
      for (const caller of callers) caller.reject(error);
    }
    running -= 1;
    void startRun();
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      void startRun();
    });
}

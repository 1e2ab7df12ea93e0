import type { Ledger, Tx } from '@ksef-pipeline/ledger/ledger';

class Undo extends Error {}

/** Does the work in a transaction that is rolled back, so that a dry run follows the very rules of a real one. */
export async function rehearse<T>(ledger: Ledger, work: (tx: Tx) => Promise<T>): Promise<T> {
  let result: T | undefined;
  await ledger
    .write(async (tx) => {
      result = await work(tx);
      throw new Undo();
    })
    .catch((error) => {
      if (!(error instanceof Undo)) throw error;
    });
  return result as T;
}

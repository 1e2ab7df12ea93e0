import { afterEach, beforeEach, describe } from 'vitest';
import type { Ledger } from '../src/ledger.ts';

/** A place for one ledger, which any number of handles may open as processes would. */
export interface Store {
  open(environment?: string): Promise<Ledger>;
  /** From now on this handle's writes fail as on a full disk, until the function that it gives is called. */
  fill(ledger: Ledger): Promise<() => Promise<void>>;
}

/** What each file in contract/ is given. `ledger` is new and empty for each test. */
export interface Fixture {
  ledger: Ledger;
  /** Another handle on the same ledger. */
  open: Store['open'];
  fill: Store['fill'];
  /** A place where no ledger has been made yet. */
  newStore(): Store;
}

const PARTS = import.meta.glob<{ contract(fixture: Fixture): void }>('./contract/*.ts', { eager: true });

/** What the engine may count on, whichever database keeps the ledger. */
export function ledgerContract(makeStore: () => Store): void {
  const opened: Ledger[] = [];
  const newStore = (): Store => {
    const store = makeStore();
    const open: Store['open'] = async (environment) => {
      const ledger = await store.open(environment);
      opened.push(ledger);
      return ledger;
    };
    return { ...store, open };
  };
  const fixture = { newStore } as Fixture;
  beforeEach(async () => {
    const store = newStore();
    Object.assign(fixture, store, { ledger: await store.open() });
  });
  afterEach(() => Promise.all(opened.splice(0).map((ledger) => ledger.close())));
  for (const [path, { contract }] of Object.entries(PARTS)) {
    describe(path.replace(/^.*\/|\.ts$/g, ''), () => contract(fixture));
  }
}

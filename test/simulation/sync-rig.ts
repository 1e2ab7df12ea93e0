import { join } from 'node:path';
import { setTimeout as realSleep } from 'node:timers/promises';
import { directoryStore } from '@ksef-pipeline/archive/directory';
import { Tarball } from '@ksef-pipeline/archive/tarball';
import type { Role } from '@ksef-pipeline/engine/sync/roles';
import { type SyncOptions, syncFeed } from '@ksef-pipeline/engine/sync/sync';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import type { Node, NodeOptions } from './node.ts';
import { type Rig, SELLER } from './rig.ts';

export const SUPPLIER = sampleNip(2);

const { add } = Tarball.prototype;

/**
 * Reading an export mixes real work (zlib, files) with calls that wait for the clock, so it cannot go through `alone`.
 * Until the function given back is called, virtual time creeps on instead of jumping to the next timer.
 */
function creep({ clock }: Rig) {
  let isOver = false;
  void (async () => {
    while (!isOver) await Promise.all([clock.alone(() => realSleep(2)), clock.sleep(5)]);
  })();
  return () => {
    isOver = true;
  };
}

export function creeping<T>(rig: Rig, work: () => Promise<T>) {
  return work().finally(creep(rig));
}

export function paceExports(rig: Rig, node: Node) {
  for (const { ksef } of node.engine.connections.values()) {
    const { readExport } = ksef;
    ksef.readExport = async (...given) => {
      const result = await creeping(rig, () => readExport(...given));
      if (result.kind !== 'done') return result;
      const { dispose } = result.value;
      const stopLater = creep(rig);
      return { ...result, value: { ...result.value, dispose: () => dispose().finally(stopLater) } };
    };
  }
}

/** A node that can download. `onPut` sees each bundle before it is written, and may throw or kill. */
export async function startDownloader(rig: Rig, options: NodeOptions & { onPut?(node: Node): void } = {}) {
  const node = await rig.start(options);
  paceExports(rig, node);
  Tarball.prototype.add = function (files) {
    return creeping(rig, () => add.call(this, files));
  };
  const store = directoryStore(join(rig.folder, 'archive'));
  const archive = {
    ...store,
    get: (key: string) => rig.clock.alone(() => store.get(key)),
    async put(key: string, bytes: Uint8Array) {
      options.onPut?.(node);
      await creeping(rig, () => store.put(key, bytes));
    },
  };
  const sync = (role: Role, more: Partial<SyncOptions> = {}) =>
    syncFeed(node.engine, { context: SELLER, role }, { archive, signal: node.dead, from: '2027-01-01', ...more });
  return { ...node, archive, store, sync };
}

/** Invoices from a supplier to us, stored by KSeF now. */
export function plantPurchases(rig: Rig, count: number, options = {}) {
  const bodies = Array.from({ length: count }, () => rig.xml({ sellerNip: SUPPLIER, buyerNip: SELLER }));
  return rig.simulator.plant(bodies, options);
}

/** The KSeF number of every download that was announced, repeats included. */
export async function announced({ ledger }: Pick<Node, 'ledger'>) {
  const numbers: string[] = [];
  for (const { id } of await ledger.db.selectFrom('outbox').select('id').orderBy('id').execute()) {
    const entry = await ledger.db.selectFrom('outbox').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
    if (entry.name === 'invoice.downloaded') numbers.push(...JSON.parse(entry.payload).map((one) => one.ksef_number));
  }
  return numbers;
}

export function numbersOf(invoices: { ksefNumber: string }[]) {
  return invoices.map((invoice) => invoice.ksefNumber);
}

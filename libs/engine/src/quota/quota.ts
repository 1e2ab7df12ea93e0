import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { type Accounts, sellerBar } from '../accounts/account.ts';
import type { Quota } from '../intake/admission.ts';
import type { Counter } from './counter.ts';
import { openDaily } from './daily-limit.ts';
import { floodWindows, openFlood } from './flood.ts';
import { openSpend } from './spend.ts';

/** A quota that is not configured costs no query. An account that the settings do not describe has no limits. */
export function createQuota({ byName, dailyLimit }: Accounts): Quota {
  const windows = new Map([...byName].map(([name, account]) => [name, floodWindows(account.flood)]));

  async function openCounters(tx: Tx, invoices: InvoiceRow[]): Promise<Counter[]> {
    const names = [...new Set(invoices.map((invoice) => invoice.account))];
    const counters = dailyLimit === undefined ? [] : [await openDaily(tx, dailyLimit)];
    for (const name of names) {
      const spend = byName.get(name)?.spend;
      if (spend) counters.push(await openSpend(tx, name, spend));
    }
    if (names.some((name) => windows.get(name)?.length)) {
      counters.push(await openFlood(tx, 'live', invoices, (invoice) => windows.get(invoice.account) ?? []));
    }
    return counters;
  }

  return {
    bar(invoice: InvoiceRow) {
      const account = byName.get(invoice.account);
      return account && sellerBar(account, invoice);
    },
    async open(tx, invoices) {
      const counters = await openCounters(tx, invoices);
      return {
        admit(invoice) {
          for (const counter of counters) {
            const refusal = counter.refusal(invoice);
            if (refusal) return refusal;
          }
          for (const counter of counters) counter.count(invoice);
          return undefined;
        },
        async store() {
          for (const counter of counters) await counter.store();
        },
      };
    },
  };
}

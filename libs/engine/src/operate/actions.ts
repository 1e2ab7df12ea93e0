import { extendAction } from '@ksef-pipeline/ledger/actions';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { readViews } from '@ksef-pipeline/ledger/invoices/view';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { Status } from '../outcome/outcome.ts';
import type { Core } from '../setup.ts';
import { type Actor, recordAction } from './action-log.ts';
import { BadRequest, type InvoiceFilter } from './filter.ts';
import { rehearse } from './rehearse.ts';
import { release, replay, sendAnyway } from './reopen.ts';
import { matchingIds, readBehindTwins } from './search.ts';
import { type Operation, SKIP_REASONS, type SkipReason, Skips } from './skips.ts';
import { cancel, dismiss, republish } from './wind-up.ts';

const OPERATIONS = { replay, release, send_anyway: sendAnyway, cancel, dismiss, republish } satisfies Record<
  string,
  Operation
>;

export type InvoiceAction = keyof typeof OPERATIONS;
export const INVOICE_ACTIONS = Object.keys(OPERATIONS) as InvoiceAction[];

export interface ActionReport {
  action: InvoiceAction;
  dry_run: boolean;
  matched: number;
  /** The invoices that it was done to, by the status that they then had. */
  done: Partial<Record<Status, number>>;
  /** Those that it left alone, with a few of their ids. */
  skipped: { reason: SkipReason; message: string; count: number; ids: string[] }[];
}

export interface ActionOptions extends Actor {
  /** Stops after the slice under way. What was done stays done, and is reported. */
  signal?: AbortSignal | undefined;
  /** Told of the invoices that it was done to, as each slice commits. */
  onDone?: ((ids: string[]) => void) | undefined;
}

/** Few enough that an urgent invoice's transaction never waits long. */
const SLICE_INVOICES = 200;
const EXAMPLES_MAX = 10;

/** Does the action to every invoice that the filter chooses and the action fits, a slice to each transaction. */
export async function actOnInvoices(
  core: Core,
  action: InvoiceAction,
  filter: InvoiceFilter,
  { who, dryRun = false, signal, onDone }: ActionOptions,
): Promise<ActionReport> {
  if (Object.values(filter).every((value) => value === undefined || value === false)) {
    throw new BadRequest('Choose the invoices: by id, status, error code, seller, batch or time.');
  }
  const { ledger } = core;
  const report: ActionReport = { action, dry_run: dryRun, matched: 0, done: {}, skipped: [] };
  const actionId = dryRun ? 0 : await ledger.write((tx) => recordAction(tx, who, action, filter, summaryOf(report)));
  const read = action === 'republish' ? readInvoices : readBehindTwins;
  for await (const ids of matchingIds(core, filter, SLICE_INVOICES)) {
    if (signal?.aborted) break;
    const apply = await OPERATIONS[action]({ core, isNamed: filter.ids !== undefined, peek: () => read(ledger, ids) });
    const work = async (tx: Tx): Promise<number[]> => {
      const skips = new Skips();
      const invoices = await read(tx, ids);
      await apply(tx, invoices, skips);
      const doneIds = invoices.map(({ id }) => id).filter((id) => !skips.reasons.has(id));
      await addUp(tx, report, doneIds, skips);
      // Publishing again changes nothing of an invoice, so it is no part of its history.
      if (!dryRun)
        await extendAction(tx, actionId, JSON.stringify(summaryOf(report)), action === 'republish' ? [] : doneIds);
      return doneIds;
    };
    const doneIds = await (dryRun ? rehearse(ledger, work) : ledger.write(work));
    onDone?.(doneIds.map(String));
  }
  return report;
}

async function addUp(tx: Tx, report: ActionReport, doneIds: number[], skips: Skips): Promise<void> {
  report.matched += doneIds.length + skips.reasons.size;
  for (const view of await readViews(tx, doneIds)) {
    const status = view.status as Status;
    report.done[status] = (report.done[status] ?? 0) + 1;
  }
  for (const [id, reason] of skips.reasons) {
    let group = report.skipped.find((other) => other.reason === reason);
    if (!group) {
      group = { reason, message: SKIP_REASONS[reason], count: 0, ids: [] };
      report.skipped.push(group);
    }
    group.count += 1;
    if (group.ids.length < EXAMPLES_MAX) group.ids.push(String(id));
  }
}

function summaryOf({ matched, done }: ActionReport): Pick<ActionReport, 'matched' | 'done'> {
  return { matched, done };
}

import { listActions } from '@ksef-pipeline/engine/operate/action-log';
import { actOnInvoices, INVOICE_ACTIONS, type InvoiceAction } from '@ksef-pipeline/engine/operate/actions';
import { type InvoiceFilter, invoiceFilter, timeMs } from '@ksef-pipeline/engine/operate/filter';
import { actOnSellers, type SellerAction } from '@ksef-pipeline/engine/operate/sellers';
import { isoTime } from '@ksef-pipeline/engine/timing/iso-time';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { actorOf, dryRun, whileWanted } from './acting.ts';
import type { InvoiceActionAnswer } from './answers.ts';
import type { OperatorOptions } from './options.ts';
import { checked, described, pageQuery } from './requests.ts';

const INVOICE_SUMMARIES: Record<InvoiceAction, string> = {
  replay: 'Run held and failed invoices again; an accepted one is never sent',
  release: 'Send invoices that a guard holds, unchanged',
  send_anyway: 'Send offline invoices that were refused here, so that KSeF can reject them',
  cancel: 'Cancel waiting invoices that KSeF cannot have',
  dismiss: 'Stop counting failed invoices as owed to KSeF',
  republish: 'Publish outcomes again',
};

const SELLER_SUMMARIES: Record<SellerAction, string> = {
  pause: 'Stop sending; sessions under way finish',
  resume: 'End a pause, or try a held seller at once',
  send_now: 'Send what is queued without waiting for the batch window',
};

const invoicesBody = z.strictObject({ filter: invoiceFilter, dry_run: dryRun });
const sellersBody = z.strictObject({
  seller: invoiceFilter.shape.seller.describe('The context, usually a NIP. Every seller when left out'),
  dry_run: dryRun,
});

export function actionRoutes(app: FastifyInstance, { engine: { core }, draining }: OperatorOptions): void {
  for (const action of INVOICE_ACTIONS) {
    const answer =
      '`matched`, `done` by resulting status, `skipped` by reason, `complete`, and the `filter` to confirm';
    const options = described({ summary: INVOICE_SUMMARIES[action], answer, body: invoicesBody });
    app.post(`/invoices/${action}`, options, async (request, reply): Promise<InvoiceActionAnswer> => {
      const { filter, dry_run } = checked(invoicesBody, request.body);
      const closed = closedAt(filter, core.clock.nowMs());
      const report = await whileWanted(reply, draining, dry_run, (signal) =>
        actOnInvoices(core, action, filter, { ...actorOf(request, dry_run), signal }),
      );
      return { ...report, filter: closed };
    });
  }

  for (const [action, summary] of Object.entries(SELLER_SUMMARIES)) {
    const options = described({ summary, answer: '`sellers`, each with what it had `queued`', body: sellersBody });
    app.post(`/sellers/${action}`, options, async (request) => {
      const { seller, dry_run } = checked(sellersBody, request.body);
      return actOnSellers(core, action as SellerAction, seller, actorOf(request, dry_run));
    });
  }

  const log = described({
    summary: 'What operators have done, the newest first',
    answer: '`actions`, each with `who` and `at`, and `next`',
    query: pageQuery,
  });
  app.get('/actions', log, async (request) => listActions(core.ledger, checked(pageQuery, request.query)));
}

/** Ages such as `2h` become instants too, since they would move between a dry run and its confirmation. */
function closedAt(filter: InvoiceFilter, nowMs: number): InvoiceFilter {
  const { ids, since, until } = filter;
  if (ids) return filter;
  const untilMs = Math.min(nowMs + 1, until ? timeMs(until, 'until', nowMs) : Number.POSITIVE_INFINITY);
  const instant = (ms: number): string => isoTime(Math.max(0, ms));
  return { ...filter, since: since && instant(timeMs(since, 'since', nowMs)), until: instant(untilMs) };
}

import { type Announcement, legalDeadlineMs } from '@ksef-pipeline/invoice/deadline';
import { verificationUrl } from '@ksef-pipeline/invoice/qr-links';
import { slices } from '@ksef-pipeline/ledger/bulk';
import { errorOf, isFinal } from '@ksef-pipeline/ledger/invoices/status';
import { type InvoiceView, readViews } from '@ksef-pipeline/ledger/invoices/view';
import { ONLINE_QUEUE } from '../send/queues.ts';
import type { Core } from '../setup.ts';
import { isoTime } from '../timing/iso-time.ts';
import { readAnnouncements } from './announcements.ts';
import type { Outcome, OutcomeError, Status } from './outcome.ts';

type Reader = Pick<Core, 'ledger' | 'environment' | 'clock'> & Partial<Pick<Core, 'rightOfWay'>>;

interface Found {
  view: InvoiceView;
  outcome: Outcome;
}

/** More outcomes than this at once are bulk work. */
const FEW = 100;

export const PAUSED: OutcomeError = {
  code: 'paused',
  message: 'Sending is paused for this seller. Run `resume` to go on.',
  details: null,
};

/** The views of these ids, in their order. An id that is not in the ledger is left out. */
export async function readOutcomes(core: Reader, ids: number[]): Promise<Found[]> {
  const found: Found[][] = [];
  for (const slice of slices(ids, 1000)) {
    if (ids.length > FEW) await core.rightOfWay?.yield();
    const views = await readViews(core.ledger, slice);
    const outcomes = await renderOutcomes(core, views);
    const byId = new Map(views.map((view, index) => [view.id, { view, outcome: outcomes[index] as Outcome }]));
    found.push(slice.map((id) => byId.get(id)).filter((one) => one !== undefined));
  }
  return found.flat();
}

async function renderOutcomes(core: Reader, views: InvoiceView[]): Promise<Outcome[]> {
  const deadlineOf = deadlines(views.some(isOwed) ? await readAnnouncements(core.ledger) : [], core.clock.nowMs());
  const environment = core.environment.name;
  return views.map((view) => {
    const { seller_nip: sellerNip, issue_date: issueDate, hash } = view;
    const hold = holdOf(view);
    const hasLink = view.status !== 'invalid' || view.certificate_url !== null;
    return {
      id: String(view.id),
      client_ref: view.client_ref,
      source: view.source,
      status: hold ? 'held' : (view.status as Status),
      seller_nip: sellerNip,
      invoice_number: view.invoice_number,
      hash,
      ksef_number: view.ksef_number,
      accepted_at: isoTime(view.accepted_at_ms),
      lane: view.lane ?? (view.queue === null ? null : view.queue === ONLINE_QUEUE ? 'online' : 'batch'),
      invoicing_mode: view.invoicing_mode,
      session_reference: view.session_reference,
      verification_url:
        hasLink && sellerNip && issueDate ? verificationUrl({ environment, sellerNip, issueDate, hash }) : null,
      certificate_url: view.certificate_url,
      deadline: issueDate && isOwed(view) ? deadlineOf(issueDate) : null,
      error: hold ?? errorOf(view),
    };
  });
}

/** A hold on the context or the session shows on each invoice that it stops. */
function holdOf(view: InvoiceView): OutcomeError | undefined {
  if (view.status === 'sending') {
    const hold = view.session_hold ?? view.context_hold;
    return hold === null ? undefined : JSON.parse(hold);
  }
  if (view.status !== 'queued') return undefined;
  return view.context_hold === null ? (view.paused ? PAUSED : undefined) : JSON.parse(view.context_hold);
}

function isOwed(view: InvoiceView): boolean {
  return !isFinal(view.status) || view.unresolved === 1;
}

function deadlines(announcements: Announcement[], nowMs: number): (issueDate: string) => string | null {
  const known = new Map<string, string | null>();
  return (issueDate) => {
    if (!known.has(issueDate)) {
      const deadlineMs = legalDeadlineMs(issueDate, announcements, nowMs);
      known.set(issueDate, isoTime(deadlineMs));
    }
    return known.get(issueDate) ?? null;
  };
}

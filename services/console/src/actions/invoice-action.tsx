import type { JSX } from 'preact';
import { post } from '../api/client.ts';
import type { InvoiceAction, InvoiceActionAnswer, InvoiceFilter } from '../api/shapes.ts';
import { Badge } from '../ui/badge.tsx';
import { counted, number, total, words } from '../ui/format.ts';
import { type Preview, proposal } from './confirmation.tsx';

const FINAL = 'An invoice that KSeF accepts cannot be withdrawn.';

const WORDING: Record<InvoiceAction, { past: string; consequence: string; isGrave?: true }> = {
  replay: { past: 'Replayed', consequence: `Each invoice is checked again, and sent if it passes. ${FINAL}` },
  release: {
    past: 'Released',
    consequence: `The guard that holds each invoice is lifted, and it is sent unchanged. ${FINAL}`,
    isGrave: true,
  },
  send_anyway: {
    past: 'Sent',
    consequence: `An offline invoice is sent despite its fault: KSeF takes a technical correction only of one that it has rejected. ${FINAL}`,
    isGrave: true,
  },
  cancel: {
    past: 'Cancelled',
    consequence: 'A cancelled invoice is not sent to KSeF, and its producer is told so.',
    isGrave: true,
  },
  dismiss: {
    past: 'Dismissed',
    consequence: 'A dismissed invoice no longer counts as owed to KSeF, and its deadline is no longer watched.',
    isGrave: true,
  },
  republish: {
    past: 'Republished',
    consequence: 'Each outcome goes to Kafka and the webhooks again. Nothing is sent to KSeF.',
  },
};

interface Props {
  action: InvoiceAction;
  /** As the API takes it, or as an address spells it. */
  filter: InvoiceFilter | Record<string, string>;
  /** Completes the dialog's title, as in "Replay this invoice?". A group of problems names itself. */
  subject?: string;
}

export function InvoiceButton({
  action,
  filter,
  subject = `the group “${filter.status}: ${filter.error_code}”`,
}: Props): JSX.Element {
  const { consequence, isGrave } = WORDING[action];
  const dryRun = async (signal: AbortSignal) =>
    previewOf(await post(`invoices/${action}`, { filter, dry_run: true }, signal));
  const title = action === 'send_anyway' ? `Send ${subject} anyway?` : `${words(action)} ${subject}?`;
  return (
    <button type="button" onClick={() => proposal.set({ title, consequence, isGrave, dryRun })}>
      {words(action)}
    </button>
  );
}

function previewOf(dry: InvoiceActionAnswer): Preview {
  const { action, filter } = dry;
  const count = total(Object.values(dry.done));
  const run = async (): Promise<string> => {
    const { done, complete } = await post<InvoiceActionAnswer>(`invoices/${action}`, { filter });
    if (!complete) throw new Error('The service began to shut down before it had finished.');
    const statuses = Object.entries(done).map(([status, some]) => `${number(some)} ${status}`);
    return `${WORDING[action].past} ${counted(total(Object.values(done)), 'invoice')}${statuses.length ? `: ${statuses.join(', ')}` : ''}.`;
  };
  const deed = { title: `${words(action).replace(' anyway', '')} ${counted(count, 'invoice')}`, run };
  return { findings: <Findings {...dry} />, deed: count > 0 ? deed : undefined };
}

function Findings({ action, matched, done, skipped }: InvoiceActionAnswer): JSX.Element {
  const keepsStatus = action === 'dismiss' || action === 'republish';
  return (
    <ul class="findings" aria-label="Dry run">
      <li>
        <b>{number(matched)}</b> <span>found by a dry run, which changed nothing</span>
      </li>
      {Object.entries(done).map(([status, count]) => (
        <li key={status}>
          <b>{number(count)}</b>{' '}
          <span>
            {keepsStatus ? `would be ${WORDING[action].past.toLowerCase()}, and stay` : 'would be'}{' '}
            <Badge state={status} />
          </span>
        </li>
      ))}
      {skipped.map(({ reason, count, message }) => (
        <li key={reason}>
          <b>{number(count)}</b> <span>would be left alone. {message}</span>
        </li>
      ))}
    </ul>
  );
}

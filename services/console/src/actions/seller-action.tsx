import type { JSX } from 'preact';
import { post } from '../api/client.ts';
import type { SellerAction, SellerReport } from '../api/shapes.ts';
import { counted, number, total, words } from '../ui/format.ts';
import { type Preview, proposal } from './confirmation.tsx';

const WORDING: Record<SellerAction, { verb: string; past: string; fate: string; consequence: string }> = {
  pause: {
    verb: 'Pause',
    past: 'Paused',
    fate: 'would be held',
    consequence: 'Sessions under way finish. New invoices are still taken and kept, and their deadlines go on running.',
  },
  resume: {
    verb: 'Resume',
    past: 'Resumed',
    fate: 'would be sent',
    consequence: 'Sending starts again at once. A seller whose trouble has not been put right is held again.',
  },
  send_now: {
    verb: 'Send now for',
    past: 'Sending now for',
    fate: 'would be sent',
    consequence:
      "What is queued leaves without waiting for the batch window. Each batch spends one of the hour's budget.",
  },
};

/** For every seller when none is named. */
export function SellerButton({ action, seller }: { action: SellerAction; seller?: string | undefined }): JSX.Element {
  const { verb, consequence } = WORDING[action];
  const dryRun = async (signal: AbortSignal) =>
    previewOf(await post(`sellers/${action}`, { seller, dry_run: true }, signal), seller);
  const title = `${verb} ${seller ?? 'every seller'}?`;
  return (
    <button type="button" onClick={() => proposal.set({ title, consequence, dryRun })}>
      {seller ? words(action) : `${action === 'send_now' ? 'Send all now' : `${verb} all`}`}
    </button>
  );
}

function previewOf({ action, sellers }: SellerReport, seller: string | undefined): Preview {
  const { past, fate } = WORDING[action];
  const queued = total(sellers.map((one) => one.queued));
  const run = async (): Promise<string> => {
    const done = await post<SellerReport>(`sellers/${action}`, { seller });
    return `${past} ${seller ?? counted(done.sellers.length, 'seller')}.`;
  };
  const findings = (
    <ul class="findings" aria-label="Dry run">
      {!seller && (
        <li>
          <b>{number(sellers.length)}</b> <span>{sellers.length === 1 ? 'seller' : 'sellers'}</span>
        </li>
      )}
      <li>
        <b>{number(queued)}</b>{' '}
        <span>
          queued {queued === 1 ? 'invoice' : 'invoices'} {fate}
        </span>
      </li>
    </ul>
  );
  return { findings, deed: { title: words(action), run } };
}

import type { InvoiceError } from '@ksef-pipeline/ledger/invoices/status';
import { announceWithTwins } from '@ksef-pipeline/ledger/invoices/transition';
import type { SessionRow } from '@ksef-pipeline/ledger/schema';
import { advanceSession, readUnsettled } from '@ksef-pipeline/ledger/sessions';
import type { Sender } from '../send/sender.ts';

/** Sets or lifts the reason for which a session's unsettled invoices show as held. */
export async function holdSession(
  sender: Sender,
  session: SessionRow,
  error: InvoiceError | null,
): Promise<SessionRow> {
  const hold = error && JSON.stringify(error);
  if (hold === session.hold) return session;
  if (error) sender.log.error({ code: error.code, session: session.reference }, error.message);
  return sender.write(async (tx) => {
    const members = error ? await readUnsettled(tx, session.id) : [];
    await announceWithTwins(
      tx,
      members.map(({ id }) => ({ id, status: 'held' })),
    );
    return advanceSession(tx, session, { hold });
  });
}

import type { DeliveryRow } from '@ksef-pipeline/ledger/migrations/002-accounts';
import type { Account } from '../accounts/account.ts';
import { STATUSES } from '../outcome/outcome.ts';
import type { Announcement } from '../pipeline.ts';
import { SPEND_THRESHOLD } from '../quota/spend.ts';
import { isoTime } from '../timing/iso-time.ts';

/** Set by the operator alone: no route takes a URL. */
export interface Webhook {
  name: string;
  url: string;
  /** Read for each round. Several, between spaces, each sign the message. */
  secret: () => Promise<string>;
  /** Left out, it hears of every account. */
  account?: Pick<Account, 'name' | 'sellers'>;
  events?: string[];
}

export const MESSAGE_TYPES = [...STATUSES.map((status) => `invoice.${status}`), 'invoice.downloaded', SPEND_THRESHOLD];

interface Message {
  /** The same whenever the outbox gives it again. */
  id: string;
  type: string;
  account: string | null;
  data: unknown;
}

function messagesOf(entry: Announcement): Message[] {
  if (entry.type === 'event') {
    const { name: type, account } = entry;
    return entry.data.map((data, index) => ({ id: `msg_${entry.id}_${index}`, type, account, data }));
  }
  return entry.notices.map(({ outcome, account }) => {
    return { id: `msg_${entry.id}_${outcome.id}`, type: `invoice.${outcome.status}`, account, data: outcome };
  });
}

function isWanted({ account, events }: Webhook, message: Message): boolean {
  if (events && !events.includes(message.type)) return false;
  if (!account || account.name === message.account) return true;
  // A downloaded invoice belongs to no account, and is for all that may use its context.
  const { context = '' } = message.data as { context?: string };
  return message.account === null && (account.sellers === 'all' || account.sellers.includes(context));
}

/** A delivery for each message and each webhook that wants it. */
export function deliveriesOf(entries: Announcement[], webhooks: Webhook[], nowMs: number): DeliveryRow[] {
  const rows = new Map<string, DeliveryRow>();
  for (const entry of entries) {
    const timestamp = isoTime(entry.type === 'event' ? entry.atMs : nowMs);
    for (const message of messagesOf(entry)) {
      const { type, account, data } = message;
      for (const { name } of webhooks.filter((webhook) => isWanted(webhook, message))) {
        // The specification allows no full stop in an id.
        const id = `${message.id}_${name.replaceAll('.', '~')}`;
        const payload = JSON.stringify({ type, account, timestamp, data });
        const progress = { attempts: 0, last_result: null, queued_at_ms: nowMs, due_at_ms: nowMs, expires_at_ms: null };
        rows.set(id, { id, webhook: name, type, payload, state: 'pending', ...progress });
      }
    }
  }
  return [...rows.values()];
}

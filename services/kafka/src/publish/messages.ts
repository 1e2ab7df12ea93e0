import type { Announcement, Notice, RefusedInput } from '@ksef-pipeline/engine/pipeline';
import { isoTime } from '@ksef-pipeline/engine/timing/iso-time';
import type { Message } from './publisher.ts';

type OutboxEvent = Extract<Announcement, { type: 'event' }>;

/** What a dead letter has beside its record's own headers. */
export const DEAD_LETTER_HEADERS = {
  id: 'ksef-id',
  account: 'ksef-account',
  origin: 'ksef-origin',
  errorCode: 'ksef-error-code',
  errorMessage: 'ksef-error-message',
  valueOmitted: 'ksef-value-omitted',
} as const;

const ABRIDGED_TEXT_MAX = 300;

function keyOf({ key, outcome }: Notice): Buffer | string {
  return key === null ? outcome.id : Buffer.from(key, 'base64');
}

export function outcomeMessage(notice: Notice): Message {
  const { outcome } = notice;
  const headers = { 'ksef-account': notice.account };
  const abridged = (): Message => {
    const message = outcome.error?.message.slice(0, ABRIDGED_TEXT_MAX);
    const error = outcome.error && { code: outcome.error.code, message, details: null };
    return { key: outcome.id, value: JSON.stringify({ ...outcome, error }), headers };
  };
  return { key: keyOf(notice), value: JSON.stringify(outcome), headers, abridged };
}

/** Without the record, which the ledger may have purged or never held, the letter gives only reason and origin. */
export function deadLetter(notice: Notice, record: RefusedInput | undefined): Message {
  const { id, source, error } = notice.outcome;
  const names = DEAD_LETTER_HEADERS;
  const reason = (textMax?: number): Record<string, string> => ({
    [names.id]: id,
    [names.account]: notice.account,
    [names.origin]: source ?? '',
    [names.errorCode]: error?.code ?? '',
    [names.errorMessage]: error?.message.slice(0, textMax) ?? '',
  });
  // Its value is empty, not null: that would be a tombstone.
  const abridged = (): Message => ({
    key: id,
    value: '',
    headers: { ...reason(ABRIDGED_TEXT_MAX), [names.valueOmitted]: 'true' },
  });
  if (!record) return abridged();
  const headers = { ...ownHeaders(record.headers), ...reason() };
  return { key: keyOf(notice), value: Buffer.from(record.value), headers, abridged };
}

/** A dead letter's headers without those that we added. */
export function ownHeaders(headers: Record<string, string>): Record<string, string> {
  const added: string[] = Object.values(DEAD_LETTER_HEADERS);
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !added.includes(name)));
}

export function downloadMessages({ data }: OutboxEvent): Message[] {
  return (data as { ksef_number: string }[]).map((invoice) => ({
    key: invoice.ksef_number,
    value: JSON.stringify(invoice),
    headers: {},
  }));
}

export function accountEventMessages({ name, account, atMs, data }: OutboxEvent): Message[] {
  const envelope = { type: name, account, timestamp: isoTime(atMs) };
  return data.map((item) => ({
    key: account ?? name,
    value: JSON.stringify({ ...envelope, data: item }),
    headers: {},
  }));
}

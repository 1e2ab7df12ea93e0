import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import { readOutboxLag } from '@ksef-pipeline/ledger/outbox';
import { readArchiveLag } from '../archive/health.ts';
import { readWebhookLag } from '../webhooks/lag.ts';

/** How long the oldest piece of work has waited for each stage that follows settling; 0 when none waits. */
export interface Lag {
  /** By subscriber. Each webhook has a queue of its own behind the subscriber `webhooks`. */
  outbox_seconds: Record<string, number>;
  archive_seconds: number;
}

export async function readLag(ledger: Ledger, nowMs: number): Promise<Lag> {
  const secondsSince = (atMs: number | null | undefined): number => Math.max(0, nowMs - (atMs ?? nowMs)) / 1000;
  const subscribers = [...(await readOutboxLag(ledger)), ...(await readWebhookLag(ledger))];
  return {
    outbox_seconds: Object.fromEntries(subscribers.map(({ name, oldest_at_ms }) => [name, secondsSince(oldest_at_ms)])),
    archive_seconds: (await readArchiveLag(ledger, nowMs)).oldestMs / 1000,
  };
}

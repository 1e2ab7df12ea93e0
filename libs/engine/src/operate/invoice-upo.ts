import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { readCalls } from '@ksef-pipeline/ledger/calls';
import { readNamedContexts } from '@ksef-pipeline/ledger/contexts';
import { rateOf } from '../budget/budgets.ts';
import { storedLimits } from '../budget/stored-limits.ts';
import type { Engine } from '../engine.ts';
import type { Core } from '../setup.ts';
import { backoffMs } from '../timing/backoff.ts';
import type { ListedInvoice } from './search.ts';

/** The senders ask for their sessions' status in the same group, so they are left half of it. */
const GROUP = 'sessionMisc';
const OWN_SHARE = 0.5;
const TRIES = 4;

export const SESSION_UNKNOWN = 'The session that first brought it to KSeF is not known.';

/** Asks KSeF for the UPO of one accepted invoice, waiting for the budget as long as it takes. Text says why there is none. */
export async function fetchInvoiceUpo(
  { core, connections }: Pick<Engine, 'core' | 'connections'>,
  { context, session_reference: session, ksef_number: ksefNumber }: ListedInvoice,
  signal: AbortSignal,
): Promise<Buffer | string> {
  const ksef = connections.get(context)?.ksef;
  if (!ksef) return `No credentials are set for ${context}.`;
  if (session === null || ksefNumber === null) return SESSION_UNKNOWN;
  for (let failures = 0; ; ) {
    await awaitShare(core, context, signal);
    const result = await ksef.invoiceUpo(session, ksefNumber, { signal });
    if (result.kind === 'done') return result.value;
    if (result.kind === 'refused') return `KSeF refused its UPO with ${result.code}: ${result.message}`;
    if (result.kind === 'throttled') continue;
    failures += 1;
    if (result.kind === 'denied' || failures === TRIES)
      throw new Error(`KSeF gives no UPOs for ${context}: ${result.message}`);
    await core.clock.sleep(backoffMs(failures, 500, 10_000, core.random), signal);
  }
}

async function awaitShare({ ledger, clock }: Core, context: string, signal: AbortSignal): Promise<void> {
  const [state] = await readNamedContexts(ledger, [context]);
  const { perMinute, perHour } = rateOf(storedLimits(state ?? { limits: null }), GROUP);
  const windows = [
    { limit: perHour, spanMs: HOUR_MS },
    { limit: perMinute, spanMs: 60_000 },
  ];
  for (const { limit, spanMs } of windows.filter(({ limit }) => Number.isFinite(limit))) {
    const share = Math.max(1, Math.floor(limit * OWN_SHARE));
    const callsMs = await readCalls(ledger, { scope: context, group: GROUP }, clock.nowMs() - spanMs, share);
    const oldestMs = callsMs[share - 1];
    if (oldestMs !== undefined) await clock.sleep(Math.max(0, oldestMs + spanMs - clock.nowMs()), signal);
  }
}

import type { Engine } from '../engine.ts';
import { readUsedToday } from '../quota/daily-limit.ts';
import { readSpend, type SpendState } from '../quota/spend.ts';
import { SANDBOX_FLOOD } from '../sandbox/magic-buyers.ts';
import type { SellerStatus } from '../status.ts';
import type { Account, Accounts } from './account.ts';
import type { KeyInfo } from './keys.ts';
import type { Caller } from './login.ts';
import { sharedCalls } from './shared-calls.ts';

/** A null limit is off. */
export interface AccountReport {
  account: string;
  key: KeyInfo;
  sellers: Account['sellers'];
  limits: {
    api_rps: number;
    batch_max: number;
    flood: { pause_seconds: number | null; per_hour: number | null; per_day: number | null };
    hub_daily: { limit: number; reached: boolean } | null;
  };
  spend_limit: SpendState | null;
  ksef_budgets: Record<string, SellerStatus['budgets']>;
}

/** The status counts the whole backlog, and any key may ask at its full rate, so requests share one reading. */
export function createAccountReport(engine: Engine, accounts: Accounts): (caller: Caller) => Promise<AccountReport> {
  const readSellers = sharedCalls(async (requests: null[]) => {
    const { sellers } = await engine.status();
    return requests.map(() => sellers);
  });
  return async (caller) =>
    reportOf(engine, accounts, caller, caller.key.mode === 'live' ? await readSellers(null) : []);
}

async function reportOf(
  engine: Engine,
  accounts: Accounts,
  caller: Caller,
  states: SellerStatus[],
): Promise<AccountReport> {
  const { ledger, clock } = engine.core;
  const { account, key } = caller;
  const { name, sellers, spend } = account;
  const isLive = key.mode === 'live';
  const flood = isLive ? account.flood : SANDBOX_FLOOD;
  const limit = accounts.dailyLimit;
  const nowMs = clock.nowMs();
  const own = states.filter(({ context }) => sellers === 'all' || sellers.includes(context));
  return {
    account: name,
    key,
    sellers,
    limits: {
      api_rps: account.apiRps,
      batch_max: account.batchMax,
      flood: {
        pause_seconds: flood.pauseMs ? flood.pauseMs / 1000 : null,
        per_hour: flood.perHour ?? null,
        per_day: flood.perDay ?? null,
      },
      hub_daily: limit === undefined ? null : { limit, reached: (await readUsedToday(ledger, nowMs)) >= limit },
    },
    spend_limit: isLive && spend ? await readSpend(ledger, name, spend, nowMs) : null,
    ksef_budgets: Object.fromEntries(own.map(({ context, budgets }) => [context, budgets])),
  };
}

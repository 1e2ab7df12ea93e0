import { randomUUID } from 'node:crypto';
import { readLoginFailures, readValidKeys } from '@ksef-pipeline/ledger/accounts/keys';
import { groupBy, insertRows } from '@ksef-pipeline/ledger/bulk';
import type { Core } from '../setup.ts';
import type { Account, Accounts } from './account.ts';
import { hashOfKey, type KeyInfo, keyInfo } from './keys.ts';
import { sharedCalls } from './shared-calls.ts';

export interface Caller {
  key: KeyInfo;
  account: Account;
}

export interface LoginAttempt {
  key: string;
  /** Left out for an address whose failures do not count. */
  address: string | undefined;
}

export type Login = { kind: 'known'; caller: Caller } | { kind: 'unknown' } | { kind: 'locked'; untilMs: number };

const FAILED_LOGINS_MAX = 20;
const FAILURE_COUNTS_FOR_MS = 60_000;

/** Asks the ledger for every request, so revocations and failures on other nodes count at once. */
export function createLogin(core: Core, accounts: Accounts): (attempt: LoginAttempt) => Promise<Login> {
  const check = sharedCalls((attempts: LoginAttempt[]) => checkAll(core, accounts, attempts));
  const countFailure = sharedCalls((addresses: string[]) => countFailures(core, addresses));
  return async (attempt) => {
    const login = await check(attempt);
    if (login.kind === 'unknown' && attempt.address !== undefined) await countFailure(attempt.address);
    return login;
  };
}

async function checkAll(core: Core, accounts: Accounts, attempts: LoginAttempt[]): Promise<Login[]> {
  const addresses = [...new Set(attempts.flatMap((attempt) => attempt.address ?? []))];
  // Without the counter nobody is locked out; the keys are still checked.
  const failures = await readLoginFailures(core.ledger, addresses, core.clock.nowMs()).catch(() => []);
  const failuresOf = groupBy(failures, (failure) => failure.address as string | undefined);
  const hashes = attempts.map((attempt) => hashOfKey(attempt.key));
  const rows = await readValidKeys(core.ledger, [...new Set(hashes)]);
  const keys = new Map(rows.map((row) => [row.hash, keyInfo(row)]));
  return attempts.map(({ address }, index): Login => {
    const oneTooMany = failuresOf.get(address)?.[FAILED_LOGINS_MAX];
    if (oneTooMany) return { kind: 'locked', untilMs: oneTooMany.expires_at_ms };
    const key = keys.get(hashes[index] ?? '');
    const account = key && accounts.byName.get(key.account);
    return key && account ? { kind: 'known', caller: { key, account } } : { kind: 'unknown' };
  });
}

async function countFailures({ ledger, log }: Core, addresses: string[]): Promise<undefined[]> {
  await ledger
    .write((tx) => {
      const expires_at_ms = tx.nowMs + FAILURE_COUNTS_FOR_MS;
      const rows = addresses.map((address) => ({ id: randomUUID(), address, expires_at_ms }));
      return insertRows(tx, 'login_failures', rows);
    })
    .catch((error) => log.warn({ err: error }, 'Failed logins could not be counted'));
  return [];
}

import { hash, randomBytes } from 'node:crypto';
import { insertKey, markRevoked, readKeys } from '@ksef-pipeline/ledger/accounts/keys';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import type { KeyRow } from '@ksef-pipeline/ledger/migrations/002-accounts';
import { recordAction } from '../operate/action-log.ts';
import { isoTime } from '../timing/iso-time.ts';

export const SCOPES = ['submit', 'read', 'operate'] as const;
export type Scope = (typeof SCOPES)[number];

/** All that is known of a key but the key itself. */
export interface KeyInfo {
  id: string;
  name: string;
  account: string;
  scopes: Scope[];
  mode: 'live' | 'test';
  created_at: string;
  revoked_at: string | null;
}

/** A key is 256 random bits, so a fast hash is as safe as a slow one. */
export function hashOfKey(key: string): string {
  return hash('sha256', key, 'base64');
}

export function keyInfo({ id, name, account, scopes, mode, created_at_ms, revoked_at_ms }: KeyRow): KeyInfo {
  return {
    id,
    name,
    account,
    scopes: scopes.split(',') as Scope[],
    mode,
    created_at: isoTime(created_at_ms),
    revoked_at: isoTime(revoked_at_ms),
  };
}

/** The result is the only place where the key ever appears. */
export function createKey(
  ledger: Ledger,
  { name, account, scopes, mode }: Pick<KeyInfo, 'name' | 'account' | 'scopes' | 'mode'>,
  who: string,
): Promise<KeyInfo & { key: string }> {
  const key = `ksef_${mode}_${randomBytes(32).toString('base64url')}`;
  const id = `key_${randomBytes(6).toString('hex')}`;
  return ledger.write(async (tx) => {
    const times = { created_at_ms: tx.nowMs, revoked_at_ms: null };
    const row = { id, name, account, mode, hash: hashOfKey(key), scopes: scopes.join(), ...times };
    await insertKey(tx, row);
    await recordAction(tx, who, 'create_key', { name, account, scopes, mode }, { id });
    return { key, ...keyInfo(row) };
  });
}

export async function listKeys(ledger: Ledger): Promise<KeyInfo[]> {
  return (await readKeys(ledger)).map(keyInfo);
}

/** The next request with it is refused, on every node. */
export function revokeKey(ledger: Ledger, key: KeyInfo, who: string): Promise<KeyInfo> {
  return ledger.write(async (tx) => {
    await markRevoked(tx, key.id);
    await recordAction(tx, who, 'revoke_key', { name: key.name }, { id: key.id });
    return { ...key, revoked_at: isoTime(tx.nowMs) };
  });
}

import { insertAction, readActions } from '@ksef-pipeline/ledger/actions';
import type { Sql, Tx } from '@ksef-pipeline/ledger/ledger';
import { isoTime } from '../timing/iso-time.ts';
import { cutPage, type PageRequest, pageOf } from './filter.ts';

export interface Actor {
  /** The name of an operator key, or the user and host of a command. */
  who: string;
  /** Says what would happen, and changes and records nothing. */
  dryRun?: boolean | undefined;
}

export interface RecordedAction {
  id: string;
  at: string;
  who: string;
  action: string;
  selection: unknown;
  result: unknown;
}

export function recordAction(
  tx: Tx,
  who: string,
  action: string,
  selection: unknown,
  result: unknown,
): Promise<number> {
  return insertAction(tx, { who, action, selection: JSON.stringify(selection), result: JSON.stringify(result) });
}

/** Newest first. */
export async function listActions(
  ledger: Sql,
  page: PageRequest = {},
): Promise<{ actions: RecordedAction[]; next: string | null }> {
  const { limit, lastId } = pageOf(page);
  const { rows, next } = cutPage(await readActions(ledger, lastId, limit + 1), limit, (row) => row.id);
  const actions = rows.map(({ id, at_ms, who, action, selection, result }) => {
    return {
      id: String(id),
      at: isoTime(at_ms),
      who,
      action,
      selection: JSON.parse(selection),
      result: JSON.parse(result),
    };
  });
  return { actions, next };
}

import type { Limits } from '@ksef-pipeline/ksef/ksef';
import type { ContextState } from '@ksef-pipeline/ledger/contexts';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { LimitFunction } from 'p-limit';
import type { Logger } from 'pino';
import type { ContextBudget } from '../budget/budgets.ts';
import type { Core } from '../setup.ts';
import type { Alarm } from '../timing/alarm.ts';
import type { TaskGroup } from '../timing/task-group.ts';
import type { Access } from './access.ts';
import type { Connection } from './connections.ts';

export interface Turns {
  packing: LimitFunction;
  /** The first call after a rest, with its login. All logins share one window, and each should finish before others start. */
  waking: LimitFunction;
}

/** What the stages of one context's sender share while this node holds its lease. */
export interface Sender {
  core: Core;
  context: string;
  log: Logger;
  ksef: Connection['ksef'];
  budget: ContextBudget;
  access: Access;
  limits(): Limits;
  /** The context's row, as last seen. */
  state(): ContextState;
  /** An alarm that rings when the context is urged or the breaker moves, and on any other change that `when` picks. */
  alarm(when?: (state: ContextState) => boolean): Alarm;
  /** A transaction that commits only while the lease is still ours. */
  write<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
  /** Shared by all contexts, which take their turns in order. */
  turns: Turns;
  /** Work that a drain waits for: whatever would have to be done again if it were dropped. */
  sending: TaskGroup;
  /** Work that only waits on KSeF, and that the next holder can take up from the ledger. */
  following: TaskGroup;
  stopping: AbortSignal;
  halted: AbortSignal;
}

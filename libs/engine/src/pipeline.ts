import type { Input, IntakeOptions } from './intake/input.ts';
import type { Outcome } from './outcome/outcome.ts';

/** An outcome that is due to be published, with what its input came with. */
export interface Notice {
  outcome: Outcome;
  account: string;
  channel: IntakeOptions['channel'];
  /** The input's Kafka key, in base64. */
  key: string | null;
}

/** A Kafka record that was invalid, as it arrived. */
export interface RefusedInput {
  value: Uint8Array;
  headers: Record<string, string>;
}

/** An entry of the outbox: outcomes, or an event such as `account.spend_threshold` or `invoice.downloaded`. */
export type Announcement =
  | { id: number; type: 'outcomes'; notices: Notice[] }
  | { id: number; type: 'event'; name: string; account: string | null; atMs: number; data: unknown[] };

export type Deliver = (announcements: Announcement[]) => Promise<void>;

/** Outcomes cost a read each, so a subscriber says if it wants fewer than all. */
export type WantedOutcomes = 'all' | 'invalid' | 'none';

export interface Subscription {
  /** Ends after the delivery under way; with `drain`, once nothing is left or that signal aborts. */
  stop(drain?: AbortSignal): Promise<void>;
}

/** What a channel (Kafka, HTTP, files) needs of the engine. */
export interface Pipeline {
  /**
   * Inspects the inputs and stores them, invalid ones too. Resolves with their ids, in order, once they are durable.
   * Rejects if the ledger fails: acknowledge nothing then. Calls may overlap and are recorded in the order made.
   */
  record(inputs: Input[], options: IntakeOptions): Promise<string[]>;
  /** The outcomes so far, in the order of the ids. */
  outcomes(ids: string[]): Promise<Outcome[]>;
  /** The outcomes once each is final or held for a person; the outcomes so far if the signal aborts first. */
  waitFor(ids: string[], signal?: AbortSignal): Promise<Outcome[]>;
  /** Sends what is queued now, whichever process does it, without waiting for the batch window. */
  sendNow(context?: string): Promise<void>;
  /**
   * Delivers the outbox in order and at least once, on one node at a time; a delivery that rejects is tried again
   * with backoff. The place is kept in the ledger under the name, and a new name starts at the end.
   */
  subscribe(name: string, deliver: Deliver, outcomes?: WantedOutcomes): Promise<Subscription>;
  refusedInputs(ids: string[]): Promise<Map<string, RefusedInput>>;
  /** Says why intake should pause, while storage runs short. */
  storageShortage(): Promise<string | undefined>;
}

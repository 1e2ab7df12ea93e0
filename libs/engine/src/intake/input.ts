/** One event, Kafka record or file as it arrived. A worker thread reads it, so the channel need not parse it. */
export interface Input {
  value: Uint8Array;
  /** `xml` is a bare invoice, `json` an event, and `any` is told by its first character. */
  format: 'xml' | 'json' | 'any';
  /** Names are in lower case: `ksef-client-ref`, `ksef-urgent`, ... A field of the event wins over its header. */
  headers?: Record<string, string>;
  /** Where it came from: a path, `file:line`, or `topic/partition/offset`. */
  source: string | null;
  /** A Kafka key in base64, echoed as the outcome's key. */
  key?: string;
  /** Set, with `value` left empty, by a channel that found more than `INPUT_BYTES_MAX` and did not read it. */
  oversizeBytes?: number;
  /** The cause and the remedy, where the channel met a limit of its own. */
  oversizeMessage?: string;
}

export interface IntakeOptions {
  /** The producer. */
  account: string;
  channel: 'kafka' | 'http' | 'file';
}

export const DEFAULT_ACCOUNT = 'default';

/** Room for a 3 MB invoice in base64, or in JSON with every character escaped twice. */
export const INPUT_BYTES_MAX = 16_000_000;

/** What one worker task and one transaction take. `record` splits larger calls, which may come in any size. */
export const CHUNK_INPUTS_MAX = 1000;
export const CHUNK_BYTES_MAX = 4_000_000;

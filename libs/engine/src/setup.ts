import type { EventEmitter } from 'node:events';
import type { CallResult, Clock, Transport } from '@ksef-pipeline/ksef/call';
import type { Context, Credentials, SigningCertificate } from '@ksef-pipeline/ksef/credentials';
import type { EnvironmentName } from '@ksef-pipeline/ksef/environments';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import type { SessionRow } from '@ksef-pipeline/ledger/schema';
import type { Logger } from 'pino';
import type { Quota } from './intake/admission.ts';
import type { FetchedBody } from './tasks/inspect-chunk.ts';
import type { Tasks } from './tasks/tasks.ts';
import type { RightOfWay } from './timing/right-of-way.ts';

export interface Seller {
  context: Context;
  /** Read anew for each login. Without it the seller's invoices are left to a process that has it. */
  credentials?: () => Promise<Credentials>;
  offlineCertificate?: SigningCertificate;
  /** Why the offline certificate in its settings could not be loaded. */
  offlineProblem?: string | undefined;
}

export interface EngineSettings {
  batchWindowMs: number;
  compression: 'tar.gz' | 'zip';
  partBytes: number;
  uploadConcurrency: number;
  /** Where large packages wait, encrypted, for their upload. */
  spoolDir: string;
  issuedNotBefore: string | undefined;
  /** How long an `offline_fallback` invoice waits for its number when its producer names no wait. */
  fallbackWaitMs: number;
  /** A node that is silent for this long loses its leases. */
  leaseMs: number;
  /** Intake pauses below this much free space. */
  freeBytesMin: number;
}

export const DEFAULT_SETTINGS: Omit<EngineSettings, 'spoolDir'> = {
  batchWindowMs: 300_000,
  compression: 'tar.gz',
  partBytes: 500_000,
  uploadConcurrency: 16,
  issuedNotBefore: undefined,
  fallbackWaitMs: 5000,
  leaseMs: 10_000,
  freeBytesMin: 256_000_000,
};

/**
 * `service` runs for long. `command` sends only for sellers that no service does, ignores the window, and relies on
 * `sendNow`. `reader` sends nothing.
 */
export type Role = 'service' | 'command' | 'reader';

export interface EngineSetup {
  ledger: Ledger;
  clock: Clock;
  log: Logger;
  tasks: Tasks;
  transport: Transport;
  /** `name` picks the QR links' host and the forms allowed; a simulator counts as `test`. */
  environment: { name: EnvironmentName; baseUrl: string };
  sellers: Seller[];
  settings: EngineSettings;
  role: Role;
  quota?: Quota;
  /** Reads an `xml_s3` invoice. A refusal makes the input invalid; a rejection acknowledges nothing. */
  fetchBody?: (url: string, account: string) => Promise<FetchedBody>;
  /** For jitter, in [0, 1). */
  random?: () => number;
}

/** What this process did, for metrics and progress. */
interface EngineEvents {
  recorded: [{ channel: string; lane: 'batch' | 'online'; result: 'new' | 'invalid' | 'repeat' | 'refused' }[]];
  sealed: [SessionRow];
  uploaded: [{ bytes: number; durationMs: number }];
  /** A session gave these invoices their verdict. An id is its invoice's time of arrival in microseconds. */
  settled: [{ lane: 'batch' | 'online'; invoices: { id: number; status: string }[] }];
  call: [{ group: string; result: CallResult<unknown>['kind']; durationMs: number }];
}

/** What every stage is given. */
export interface Core extends EngineSetup {
  random: () => number;
  events: EventEmitter<EngineEvents>;
  rightOfWay: RightOfWay;
  sellersByContext: Map<string, Seller>;
}

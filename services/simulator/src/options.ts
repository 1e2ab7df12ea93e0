import type { Grant } from './auth/credentials.ts';
import type { FaultName, FaultSettings } from './faults/catalogue.ts';
import type { RateLimitOverrides } from './limits/rate-limits.ts';

export interface Clock {
  nowMs(): number;
}

export interface Settings {
  clock: Clock;
  /** Decides references, KSeF numbers and every draw of a fault. Random unless given. */
  seed: number;
  /** Holds the official schemas as `FA/…` and `RR/…`. Without it only the key facts of an invoice are checked. */
  schemaDir?: string;
  xsd: boolean;
  /** Without bodies there are no downloads or full exports, and metadata has no names or amounts. */
  keepBodies: boolean;
  attachmentsAllowed: boolean;
  /** Once tokens are listed, no other token logs in. The same goes for certificates. */
  tokens?: Grant[];
  certificates?: Grant[];
  faults: Partial<Record<FaultName, FaultSettings>>;
  /** Changes to production's limits, or `'off'` for none at all. */
  rateLimits: RateLimitOverrides | 'off';
  /** Multiplies the download limits from 20:00 to 06:00 in Warsaw. The Ministry has not published its value. */
  nightLimitFactor: number;
  loginMs: number;
  accessTokenMs: number;
  batchMs: number;
  batchPerInvoiceMs: number;
  onlineMs: number;
  onlineSessionMs: number;
  exportMs: number;
  highWaterMarkLagMs: number;
  sessionInvoicesMax: number;
  listPageSizeMax: number;
  upoPageSize: number;
  /** The most invoices that one metadata query or one export yields before it is truncated. */
  queryInvoicesMax: number;
  exportPartBytes: number;
  /** Unpack batches off the request, in slices. This uses the real event loop, so virtual time leaves it off. */
  background: boolean;
}

export type SimulatorOptions = Partial<Settings>;

export const DEFAULTS: Omit<Settings, 'seed'> = {
  clock: { nowMs: () => Date.now() },
  xsd: true,
  keepBodies: true,
  attachmentsAllowed: true,
  faults: {},
  rateLimits: {},
  nightLimitFactor: 1,
  loginMs: 0,
  accessTokenMs: 15 * 60_000,
  batchMs: 500,
  batchPerInvoiceMs: 0,
  onlineMs: 100,
  onlineSessionMs: 12 * 3_600_000,
  exportMs: 500,
  highWaterMarkLagMs: 0,
  sessionInvoicesMax: 10_000,
  listPageSizeMax: 1000,
  upoPageSize: 10_000,
  queryInvoicesMax: 10_000,
  exportPartBytes: 50_000_000,
  background: false,
};

export function resolveSettings(options: SimulatorOptions): Settings {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return { ...DEFAULTS, seed: Math.floor(Math.random() * 2 ** 32), ...Object.fromEntries(given) };
}

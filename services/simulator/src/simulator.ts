import type { Grant } from './auth/credentials.ts';
import {
  type AcceptedInvoice,
  acceptedRecord,
  type FailedInvoice,
  failedRecords,
  type SessionRecord,
  type Summary,
  sessionRecord,
  summaryOf,
} from './control/record.ts';
import { alterInvoice, dropInvoice, type PlantOptions, plantInvoices } from './control/tampering.ts';
import { dispatch } from './dispatch.ts';
import type { SimulatorRequest, SimulatorResult } from './exchange.ts';
import type { FaultName, FaultSettings } from './faults/catalogue.ts';
import type { Announcement } from './latarnia.ts';
import { resolveSettings, type Settings, type SimulatorOptions } from './options.ts';
import { World } from './world.ts';

export interface Simulator {
  /** Answers one HTTP request. It uses no socket, timer or thread, and reads the time from the clock alone. */
  handle(request: SimulatorRequest): Promise<SimulatorResult>;

  summary(): Summary;
  /** What KSeF holds, in the order of storing. */
  accepted(): AcceptedInvoice[];
  /** Every sending of an invoice that ended in another status than 200. */
  failed(): FailedInvoice[];
  sessions(): SessionRecord[];
  /** Both lanes together; `summary()` has them apart. */
  readonly duplicatesReceived: number;

  setFault(name: FaultName, settings?: FaultSettings): void;
  /** Switches one fault off, or all. What a fault has begun, such as a stuck session, runs its course. */
  clearFaults(name?: FaultName): void;
  faultsFired(name: FaultName): number;

  /** Replaces earlier changes to production's limits, for one context or for all. */
  setRateLimits(limits: Settings['rateLimits'], context?: string): void;
  grantToken(grant: Grant): void;
  grantCertificate(grant: Grant): void;
  /** Refuses logins and refreshes with this token or fingerprint. Access tokens last until they expire. */
  revoke(credential: string): void;
  rotateKeys(): void;
  /** Replaces what Latarnia has to say. */
  announce(announcements: Announcement[]): void;

  plant(bodies: (Buffer | string)[], options?: PlantOptions): AcceptedInvoice[];
  alter(ksefNumber: string, body?: Buffer | string): AcceptedInvoice;
  drop(ksefNumber: string): void;
}

export function createSimulator(options: SimulatorOptions = {}): Simulator {
  const world = new World(resolveSettings(options));
  const upToDate = () => {
    world.catchUp();
    return world;
  };
  return {
    handle: (request) => dispatch(world, request),
    summary: () => summaryOf(upToDate()),
    accepted: () => {
      const stored = upToDate().registry.filter(() => true);
      return stored.map((invoice) => acceptedRecord(world, invoice));
    },
    failed: () => failedRecords(upToDate()),
    sessions: () => [...upToDate().sessions.values()].map(sessionRecord),
    get duplicatesReceived() {
      const { batch, online } = upToDate().duplicatesReceived;
      return batch + online;
    },
    setFault: (name, settings = {}) => upToDate().faults.set(name, settings),
    clearFaults: (name) => upToDate().faults.clear(name),
    faultsFired: (name) => upToDate().faults.fired[name] ?? 0,
    setRateLimits: (limits, context) => world.limiter.override(limits, context),
    grantToken: (grant) => world.credentials.grant('token', grant),
    grantCertificate: (grant) => world.credentials.grant('certificate', grant),
    revoke: (credential) => world.credentials.revoke(credential),
    rotateKeys: () => world.publicKeys.rotate(),
    announce: (announcements) => {
      world.announcements = announcements;
    },
    plant: (bodies, plantOptions = {}) => plantInvoices(world, bodies, plantOptions),
    alter: (ksefNumber, body) => alterInvoice(world, ksefNumber, body),
    drop: (ksefNumber) => dropInvoice(world, ksefNumber),
  };
}

import { Credentials } from './auth/credentials.ts';
import { Logins } from './auth/logins.ts';
import { PublicKeys } from './auth/public-keys.ts';
import type { Export } from './downloads/export-package.ts';
import { Switchboard } from './faults/switchboard.ts';
import { Registry } from './invoices/registry.ts';
import type { Announcement } from './latarnia.ts';
import { RateLimiter } from './limits/rate-limiter.ts';
import type { SessionLimits } from './limits/session-limits.ts';
import type { Settings } from './options.ts';
import { SeededRandom } from './seeded-random.ts';
import type { Lane, Session } from './sessions/session.ts';
import { Timeline } from './timeline.ts';

/** Everything that one simulator knows. */
export class World {
  readonly timeline = new Timeline();
  readonly publicKeys = new PublicKeys();
  readonly sessions = new Map<string, Session>();
  readonly exports = new Map<string, Export>();
  readonly sessionLimits = new Map<string, Record<Lane, SessionLimits>>();
  readonly duplicatesReceived: Record<Lane, number> = { batch: 0, online: 0 };
  announcements: Announcement[] = [];
  readonly random: SeededRandom;
  readonly faults: Switchboard;
  readonly credentials: Credentials;
  readonly logins: Logins;
  readonly limiter: RateLimiter;
  readonly registry: Registry;

  constructor(readonly settings: Settings) {
    this.random = new SeededRandom(settings.seed, 'identifiers');
    this.faults = new Switchboard(settings);
    this.credentials = new Credentials(settings);
    this.logins = new Logins(settings, this.random, this.timeline);
    this.limiter = new RateLimiter(settings);
    this.registry = new Registry(settings, this.random, this.timeline);
  }

  /** Lets everything happen that is due, and gives the time. */
  catchUp(): number {
    const nowMs = Math.floor(this.settings.clock.nowMs());
    this.timeline.advanceTo(nowMs);
    return nowMs;
  }
}

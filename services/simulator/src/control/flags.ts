import { z } from 'zod';
import { type FaultName, type FaultSettings, faultName, faultSettings } from '../faults/catalogue.ts';
import { LIMIT_GROUPS, type LimitGroup, type RateLimit } from '../limits/rate-limits.ts';
import { camelKeys } from './key-case.ts';

/** Reads `name` or `name:key=value,...`, with the keys of the HTTP route. `hashes` may be repeated. */
export function parseFaultFlag(text: string): [FaultName, FaultSettings] {
  const [name, ...pairs] = text.split(/[:,]/);
  const entries = pairs.map((pair) => [pair.split('=', 1)[0] ?? '', pair.slice(pair.indexOf('=') + 1)] as const);
  if (pairs.some((pair) => !/^\w+=./.test(pair))) throw new Error('Write it as name:key=value,key=value.');
  const hashes = entries.filter(([key]) => key === 'hashes').map(([, hash]) => hash);
  const settings = camelKeys({ ...Object.fromEntries(entries), ...(hashes.length > 0 && { hashes }) });
  return [faultName.parse(name), faultSettings.parse(settings)];
}

/** Reads `group=perSecond/perMinute/perHour`. */
export function parseRateLimitFlag(text: string): [LimitGroup, RateLimit] {
  const [, group, perSecond, perMinute, perHour] = /^(\w+)=(-1|\d+)\/(-1|\d+)\/(-1|\d+)$/.exec(text) ?? [];
  if (!group) throw new Error('Write it as group=perSecond/perMinute/perHour; -1 is no limit.');
  const limit = { perSecond: Number(perSecond), perMinute: Number(perMinute), perHour: Number(perHour) };
  return [z.enum(LIMIT_GROUPS).parse(group), limit];
}

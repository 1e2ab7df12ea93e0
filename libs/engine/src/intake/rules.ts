import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import type { SessionLimits } from '@ksef-pipeline/ksef/ksef';
import type { ChunkRequest } from '../tasks/inspect-chunk.ts';

export type SizeLimits = Pick<SessionLimits, 'bytesMax' | 'bytesMaxWithAttachment'>;

const USUAL_SIZES: SizeLimits = { bytesMax: 1_000_000, bytesMaxWithAttachment: 3_000_000 };

/** `raised` are the sizes that KSeF allows the sellers here. The largest holds for all; KSeF decides the rest. */
export function inspectionRules(nowMs: number, production: boolean, raised: SizeLimits[] = []): ChunkRequest['rules'] {
  const largest = (name: keyof SizeLimits): number => Math.max(USUAL_SIZES[name], ...raised.map((own) => own[name]));
  return {
    today: warsawDate(nowMs),
    production,
    bytesMax: largest('bytesMax'),
    bytesMaxWithAttachment: largest('bytesMaxWithAttachment'),
  };
}

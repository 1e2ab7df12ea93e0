import { certificateUrl } from '@ksef-pipeline/invoice/qr-links';
import type { UpoEntry } from '@ksef-pipeline/ksef/ksef';
import type { buildPackage } from '@ksef-pipeline/ksef/package';
import type { ChunkRequest, InspectedChunk } from './inspect-chunk.ts';

export interface ReadUpo {
  session: string;
  entries: UpoEntry[];
  gzipped: Uint8Array;
}

/** The work that takes real time. The engine does it through this, so that it can go to other threads. */
export interface Tasks {
  /** How many chunks are worth having under way at once. */
  width: number;
  /** An urgent chunk does not wait behind bulk ones. */
  inspect(request: ChunkRequest, urgent: boolean): Promise<InspectedChunk>;
  readUpo(bytes: Uint8Array): Promise<ReadUpo | undefined>;
  pack: typeof buildPackage;
  certificateUrl: typeof certificateUrl;
}

/** These need no worker: their heavy part runs in Node's own thread pool. */
export const STREAMING_TASKS: Pick<Tasks, 'pack' | 'certificateUrl'> = {
  pack: async (files, options) => (await import('@ksef-pipeline/ksef/package')).buildPackage(files, options),
  certificateUrl,
};

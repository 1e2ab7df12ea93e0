import type { TarFile } from '@ksef-pipeline/archive/tar';
import { certificateUrl } from '@ksef-pipeline/invoice/qr-links';
import type { Package, UpoEntry } from '@ksef-pipeline/ksef/ksef';
import type { PackageOptions } from '@ksef-pipeline/ksef/package';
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
  pack(files: AsyncIterable<TarFile[]>, options: PackageOptions): Promise<Package>;
  certificateUrl: typeof certificateUrl;
}

/** These need no worker: their heavy part runs in Node's own thread pool. */
export const STREAMING_TASKS: Pick<Tasks, 'pack' | 'certificateUrl'> = {
  async pack(files, options) {
    // Worker threads and `validate` load this file too, and never pack.
    const { buildPackage } = await import('@ksef-pipeline/ksef/package');
    const { compress } = await import('../batch/compress.ts');
    return buildPackage(compress(files, options.compression), options);
  },
  certificateUrl,
};

import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import type { Api } from './api.ts';
import type { ExportOptions, ExportPart } from './downloads.ts';
import { sessionDecipher } from './encryption.ts';
import { describeError } from './exchange.ts';
import type { SessionKey } from './ksef.ts';
import { isSafeLink, transferTimeoutMs } from './links.ts';
import { fileSpool, memorySpool, type Spool } from './spool.ts';

export interface DownloadedParts {
  /** The parts decrypted and joined. */
  read(): AsyncIterable<Uint8Array>;
  dispose(): Promise<void>;
}

/** KSeF stops an export at 1 GB, not counting its metadata. */
const PACKAGE_BYTES_MAX = 2_000_000_000;
const PARTS_MAX = 1000;
const IN_MEMORY_BYTES_MAX = 8_000_000;
const PARALLEL_PARTS = 4;
const TRIES_MAX = 3;
const RETRY_WAIT_MS = 500;

/** Each part is checked against its size and hash, and tried again alone. Throws when one cannot be had. */
export async function downloadParts(
  api: Api,
  parts: ExportPart[],
  key: SessionKey,
  options: ExportOptions,
): Promise<DownloadedParts> {
  const size = parts.reduce((total, part) => total + part.size, 0);
  if (size > PACKAGE_BYTES_MAX || parts.length > PARTS_MAX) {
    throw new Error(`it is larger than ${PACKAGE_BYTES_MAX} bytes or ${PARTS_MAX} parts`);
  }
  if (!parts.every((part) => isSafeLink(part.url, api.baseUrl))) throw new Error('the URL of a part is not HTTPS');

  const newSpool = async () => (size <= IN_MEMORY_BYTES_MAX ? memorySpool() : fileSpool(options.spoolDir));
  const failures: unknown[] = [];
  const held = await pLimit(PARALLEL_PARTS).map(parts, async (part) => {
    try {
      return failures.length > 0
        ? []
        : [{ size: part.size, spool: await download(api, part, newSpool, options.signal) }];
    } catch (error) {
      failures.push(error);
      return [];
    }
  });
  const dispose = async () => void (await Promise.all(held.flat().map(({ spool }) => spool.dispose())));
  if (failures.length === 0) return { read: () => decrypt(held.flat(), key), dispose };
  await dispose();
  throw failures[0];
}

async function* decrypt(parts: { size: number; spool: Spool }[], key: SessionKey): AsyncIterable<Uint8Array> {
  for (const { size, spool } of parts) {
    const decipher = sessionDecipher(key);
    for await (const block of spool.read(0, size)) yield decipher.update(block);
    yield decipher.final();
  }
}

async function download(
  api: Api,
  part: ExportPart,
  newSpool: () => Promise<Spool>,
  signal: AbortSignal,
): Promise<Spool> {
  for (let tries = 1; ; tries += 1) {
    const spool = await newSpool();
    const startMs = api.clock.nowMs();
    const failure = await receive(api, part, spool, signal).catch(describeError);
    api.onCall?.({ group: 'link', result: failure ? 'unknown' : 'done', durationMs: api.clock.nowMs() - startMs });
    if (!failure) return spool;
    await spool.dispose();
    signal.throwIfAborted();
    if (tries === TRIES_MAX) throw new Error(`part ${part.ordinal}: ${failure}`);
    await api.clock.sleep(RETRY_WAIT_MS * tries, signal);
  }
}

/** Says what is wrong with the reply, if anything. */
async function receive(
  { transport }: Api,
  part: ExportPart,
  spool: Spool,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { method, url } = part;
  const { status, body } = await transport({
    method,
    url,
    headers: {},
    timeoutMs: transferTimeoutMs(part.size),
    signal,
  });
  const hash = createHash('sha256');
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (status !== 200 || size > part.size) break;
    hash.update(chunk);
    await spool.append(chunk);
  }
  if (status !== 200) return `its link answered ${status}`;
  return size === part.size && hash.digest('base64') === part.hash ? undefined : 'it does not match its size and hash';
}

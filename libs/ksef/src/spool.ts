import { createCipheriv, randomBytes, randomUUID } from 'node:crypto';
import { mkdir, open, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';

/** Bytes written once, in order, then read by range as often as needed. */
export interface Spool {
  append(chunk: Uint8Array): Promise<void>;
  /** In blocks, with a turn of the event loop for each. */
  read(start: number, end: number): AsyncIterable<Uint8Array>;
  dispose(): Promise<void>;
}

const BLOCK_BYTES = 256 * 1024;
const AES_BLOCK_BYTES = 16;

export function memorySpool(): Spool {
  let chunks: { offset: number; bytes: Uint8Array }[] = [];
  let size = 0;
  return {
    async append(bytes) {
      chunks.push({ offset: size, bytes });
      size += bytes.length;
    },
    async *read(start, end) {
      for (const { offset, bytes } of chunks) {
        const stop = Math.min(end - offset, bytes.length);
        for (let at = Math.max(start - offset, 0); at < stop; at += BLOCK_BYTES) {
          await setImmediate();
          yield bytes.subarray(at, Math.min(at + BLOCK_BYTES, stop));
        }
      }
    },
    async dispose() {
      chunks = [];
    },
  };
}

/** Encrypted under a key that only this process holds, in a file that has no name: a crash leaves nothing behind. */
export async function fileSpool(directory: string): Promise<Spool> {
  await mkdir(directory, { recursive: true });
  const name = join(directory, `${randomUUID()}.spool`);
  const file = await open(name, 'ax+', 0o600);
  await unlink(name);
  const key = randomBytes(32);
  const appending = keystream(key, 0);
  return {
    append: (chunk) => file.appendFile(appending.update(chunk)),
    async *read(start, end) {
      const reading = keystream(key, start);
      const block = Buffer.allocUnsafe(BLOCK_BYTES);
      for (let at = start; at < end; ) {
        const { bytesRead } = await file.read(block, 0, Math.min(BLOCK_BYTES, end - at), at);
        if (bytesRead === 0) throw new Error('The spool file is shorter than what was written to it');
        at += bytesRead;
        yield reading.update(block.subarray(0, bytesRead));
      }
    },
    dispose: () => file.close(),
  };
}

/** AES-CTR from any offset. The same operation encrypts and decrypts. */
function keystream(key: Buffer, offset: number) {
  const counter = Buffer.alloc(AES_BLOCK_BYTES);
  counter.writeBigUInt64BE(BigInt(Math.floor(offset / AES_BLOCK_BYTES)), 8);
  const cipher = createCipheriv('aes-256-ctr', key, counter);
  cipher.update(Buffer.alloc(offset % AES_BLOCK_BYTES));
  return cipher;
}

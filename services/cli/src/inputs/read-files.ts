import { closeSync, createReadStream, fstatSync, openSync, readFileSync } from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { INPUT_BYTES_MAX, type Input } from '@ksef-pipeline/engine/intake/input';
import type { OutcomeError } from '@ksef-pipeline/engine/outcome/outcome';
import { messageOf } from '../failure.ts';
import { type Found, STANDARD_INPUT } from './find-files.ts';
import { type Line, LineSplitter } from './line-splitter.ts';

/** A file that gave no input. It is reported in its place, and nothing is recorded for it. */
export interface Unread {
  source: string;
  error: OutcomeError;
}

export type Item = Input | Unread;

export interface Piece {
  items: Item[];
  /** How much of the whole job this was, for the progress bar. */
  weightBytes: number;
}

export interface ReadOptions {
  headers?: Record<string, string>;
  signal: AbortSignal;
}

const BLOCK_BYTES = 1 << 20;
const TYPICAL_INVOICE_BYTES = 3400;
const INVOICES_PER_PIECE = 50;

export function isInput(item: Item): item is Input {
  return 'value' in item;
}

export function weightBytes(file: Found): number {
  return file.kind === 'events' ? file.sizeBytes : TYPICAL_INVOICE_BYTES;
}

/** Reads the files in order, and ends early when the signal aborts. */
export async function* readFiles(files: Found[], options: ReadOptions): AsyncGenerator<Piece> {
  let piece: Piece = { items: [], weightBytes: 0 };
  let heldBytes = 0;
  for (const file of files) {
    if (options.signal.aborted) return;
    if (file.kind !== 'events') {
      const item =
        file.kind === 'invoice' ? readInvoice(file.path, options.headers) : unreadable(file.path, file.cause);
      piece.items.push(item);
      piece.weightBytes += weightBytes(file);
      heldBytes += isInput(item) ? item.value.length : 0;
      if (piece.items.length < INVOICES_PER_PIECE && heldBytes < BLOCK_BYTES) continue;
    }
    yield piece;
    piece = { items: [], weightBytes: 0 };
    heldBytes = 0;
    if (file.kind === 'events') yield* readEvents(file.path, options);
  }
  yield piece;
}

/** Synchronous, since four trips through the thread pool cost several times what a small file does. */
export function readInvoice(path: string, headers: Input['headers']): Item {
  try {
    const descriptor = openSync(path, 'r');
    try {
      const { size } = fstatSync(descriptor);
      const input = { format: 'xml' as const, headers, source: path };
      if (size > INPUT_BYTES_MAX) return { ...input, value: Buffer.alloc(0), oversizeBytes: size };
      return { ...input, value: readFileSync(descriptor) };
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    return unreadable(path, messageOf(error));
  }
}

async function* readEvents(path: string, { headers, signal }: ReadOptions): AsyncGenerator<Piece> {
  const name = path === STANDARD_INPUT ? 'stdin' : path;
  const stream = path === STANDARD_INPUT ? process.stdin : createReadStream(path, { highWaterMark: BLOCK_BYTES });
  const splitter = new LineSplitter(INPUT_BYTES_MAX);
  const toInput = ({ number, bytes, oversizeBytes }: Line): Input => {
    return { value: bytes, format: 'json', headers, source: `${name}:${number}`, oversizeBytes };
  };
  let first = true;
  try {
    for await (const block of addAbortSignal(signal, stream)) {
      if (first && isUtf16(block)) return yield { items: [utf16(name)], weightBytes: 0 };
      first = false;
      yield { items: splitter.push(block).map(toInput), weightBytes: block.length };
    }
    yield { items: splitter.end().map(toInput), weightBytes: 0 };
  } catch (error) {
    if (!signal.aborted) yield { items: [unreadable(name, messageOf(error))], weightBytes: 0 };
  }
}

/** With or without a BOM, a zero comes within four bytes; in UTF-8 JSON it never does. */
function isUtf16(start: Buffer): boolean {
  return start.subarray(0, 4).includes(0);
}

function utf16(source: string): Unread {
  const message = 'The events are in UTF-16, as `>` in Windows PowerShell writes them. Save them as UTF-8.';
  return { source, error: { code: 'encoding', message, details: null } };
}

function unreadable(source: string, cause: string): Unread {
  return { source, error: { code: 'unreadable', message: `It could not be read: ${cause}`, details: null } };
}

import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Unread } from '../inputs/read-files.ts';

/** A recorded input's id and source, or a file that gave no input. */
type Receipt = [id: string, source: string | null] | Unread;

export interface ReceiptChunk {
  receipts: Receipt[];
  share: number | undefined;
}

/**
 * Chunks of receipts, from their recording to their outcomes. Intake runs far ahead of KSeF, so they wait deflated,
 * at a few bytes an input.
 */
export class ReceiptQueue {
  readonly #waiting: { packed: Buffer; share: number | undefined }[] = [];
  #ended = false;
  #wake = () => {};

  push({ receipts, share }: ReceiptChunk): void {
    // The copy lets go of zlib's larger output buffer.
    const packed = Buffer.from(deflateRawSync(JSON.stringify(receipts), { level: 1 }));
    this.#waiting.push({ packed, share });
    this.#wake();
  }

  end(): void {
    this.#ended = true;
    this.#wake();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<ReceiptChunk> {
    for (;;) {
      const next = this.#waiting.shift();
      if (next) yield { receipts: JSON.parse(inflateRawSync(next.packed).toString()), share: next.share };
      else if (this.#ended) return;
      else {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      }
    }
  }
}

import type { Storage } from '@ksef-pipeline/engine/archive/documents';
import type { Engine } from '@ksef-pipeline/engine/engine';
import type { InvoiceFilter } from '@ksef-pipeline/engine/operate/filter';
import type { InputSource } from '@ksef-pipeline/engine/operate/replay-inputs';

/** Where a replay reads, when not from the ledger. */
export interface ReplaySource {
  from: 'topic' | 'dead_letters' | 'archive';
  topic?: string;
  partitions?: number[];
  from_offset?: number;
  to_offset?: number;
  filter: Pick<InvoiceFilter, 'seller' | 'since' | 'until'>;
}

export interface OperatorOptions {
  engine: Engine;
  archive: Storage['archive'];
  /** The KSeF environment that the ledger belongs to. */
  environment: string;
  /** Ends a long action after the slice under way. */
  draining: AbortSignal;
  /** It, and the reading of its chunks, throw `BadRequest` for a source that cannot be replayed. */
  openSource(source: ReplaySource): Promise<InputSource>;
}

import { certificateLink } from '../online/offline.ts';
import type { Core } from '../setup.ts';
import type { ChunkRequest, InspectedInput } from '../tasks/inspect-chunk.ts';
import { looksUrgent } from './event-urgency.ts';
import { CHUNK_BYTES_MAX, CHUNK_INPUTS_MAX, type Input, type IntakeOptions } from './input.ts';
import { inspectFetching } from './inspect-fetching.ts';
import { newRow } from './new-row.ts';
import { type Admission, type Chunk, recordChunk } from './record-chunk.ts';

/** One `admit` call, whose inputs may be spread over several chunks. */
interface Call {
  options: IntakeOptions;
  admissions: Admission[];
  left: number;
  resolve(admissions: Admission[]): void;
  reject(error: unknown): void;
}

interface Entry {
  input: Input;
  call: Call;
  index: number;
}

interface Lane {
  urgent: boolean;
  waiting: Entry[];
  underWay: number;
  /** Chunks are inspected side by side, and recorded in order. */
  lastRecorded: Promise<void>;
}

/** While urgent invoices are expected, each of which may have to wait for a chunk's transaction. */
const SHORT_CHUNK_INPUTS_MAX = CHUNK_INPUTS_MAX / 2;

/**
 * Gathers inputs into chunks, each inspected by one task and recorded by one transaction. When idle a chunk leaves at
 * once; under load callers share one, and so share its fsync.
 */
export class Intake {
  readonly #core: Core;
  readonly #rules: () => ChunkRequest['rules'];
  readonly #onRecorded: (chunk: Chunk, admissions: Admission[]) => void;
  readonly #urgent = newLane(true);
  readonly #bulk = newLane(false);

  constructor(
    core: Core,
    rules: () => ChunkRequest['rules'],
    onRecorded: (chunk: Chunk, admissions: Admission[]) => void,
  ) {
    this.#core = core;
    this.#rules = rules;
    this.#onRecorded = onRecorded;
  }

  admit(inputs: Input[], options: IntakeOptions): Promise<Admission[]> {
    if (inputs.length === 0) return Promise.resolve([]);
    return new Promise((resolve, reject) => {
      const call: Call = { options, admissions: new Array(inputs.length), left: inputs.length, resolve, reject };
      for (const [index, input] of inputs.entries()) {
        (looksUrgent(input) ? this.#urgent : this.#bulk).waiting.push({ input, call, index });
      }
      this.#dispatch(this.#urgent);
      this.#dispatch(this.#bulk);
    });
  }

  /** Resolves once all that was admitted so far is recorded, or has failed. */
  async drained(): Promise<void> {
    for (const lane of [this.#urgent, this.#bulk]) while (lane.underWay > 0) await lane.lastRecorded;
  }

  #dispatch(lane: Lane): void {
    while (lane.waiting.length > 0 && lane.underWay < (lane.urgent ? 2 : this.#core.tasks.width)) {
      const lengthMax = this.#core.rightOfWay.isExpected ? SHORT_CHUNK_INPUTS_MAX : CHUNK_INPUTS_MAX;
      const entries = lane.waiting.splice(0, chunkLength(lane.waiting, lengthMax));
      lane.underWay += 1;
      if (lane.urgent) this.#core.rightOfWay.claim();
      const inspected = this.#inspect(entries, lane.urgent);
      // Its failure is met below, in its turn.
      inspected.catch(() => {});
      lane.lastRecorded = lane.lastRecorded
        .then(async () => this.#record(await inspected, lane))
        .catch((error) => {
          for (const { call } of entries) call.reject(error);
        })
        .finally(() => {
          lane.underWay -= 1;
          this.#dispatch(lane);
        });
    }
  }

  /** A call whose invoice cannot be fetched fails alone, and its entries leave the chunk. */
  async #inspect(all: Entry[], urgent: boolean): Promise<{ entries: Entry[]; chunk: Chunk }> {
    const failed = new Set<Call>();
    const request = { inputs: all.map((entry) => entry.input), rules: this.#rules(), keepBodies: true };
    const inspected = await inspectFetching(this.#core, request, {
      urgent,
      accountOf: (index) => (all[index] as Entry).call.options.account,
      onFailure(index, error) {
        const { call } = all[index] as Entry;
        failed.add(call);
        call.reject(error);
      },
    });
    const entries = all.filter(({ call }) => !failed.has(call));
    const rows = all.flatMap(({ input, call }, index) => {
      return failed.has(call) ? [] : newRow(input, call.options, inspected.inputs[index] as InspectedInput);
    });
    await Promise.all(
      rows
        .filter((row) => row.offline)
        .map(async (row) => {
          row.certificate_url = await certificateLink(this.#core, row);
        }),
    );
    return { entries, chunk: { inputs: entries.map((entry) => entry.input), rows, segments: inspected.segments } };
  }

  async #record({ entries, chunk }: { entries: Entry[]; chunk: Chunk }, lane: Lane): Promise<void> {
    const { ledger, events, rightOfWay } = this.#core;
    if (!lane.urgent) await rightOfWay.yield();
    const admissions = await ledger.write((tx) => recordChunk(this.#core, tx, chunk));
    this.#onRecorded(chunk, admissions);
    const counted = entries.map(({ call, index }, position) => {
      const admission = admissions[position] as Admission;
      call.admissions[index] = admission;
      call.left -= 1;
      if (call.left === 0) call.resolve(call.admissions);
      return {
        channel: call.options.channel,
        lane: lane.urgent ? 'online' : 'batch',
        result: admission.result,
      } as const;
    });
    events.emit('recorded', counted);
  }
}

function newLane(urgent: boolean): Lane {
  return { urgent, waiting: [], underWay: 0, lastRecorded: Promise.resolve() };
}

function chunkLength(waiting: Entry[], lengthMax: number): number {
  let length = 0;
  let bytes = 0;
  for (const { input } of waiting) {
    bytes += input.value.length;
    if (length === lengthMax || (length > 0 && bytes > CHUNK_BYTES_MAX)) break;
    length += 1;
  }
  return length;
}

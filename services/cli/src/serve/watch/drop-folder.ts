import { existsSync, statSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Engine } from '@ksef-pipeline/engine/engine';
import { CHUNK_BYTES_MAX, CHUNK_INPUTS_MAX, type Input } from '@ksef-pipeline/engine/intake/input';
import type { Term } from '@ksef-pipeline/engine/nodes/coordinator';
import { isFinal, type Outcome } from '@ksef-pipeline/engine/outcome/outcome';
import { Alarm } from '@ksef-pipeline/engine/timing/alarm';
import { readEndedIds } from '@ksef-pipeline/ledger/accounts/invoices';
import { slices } from '@ksef-pipeline/ledger/bulk';
import { messageOf } from '../../failure.ts';
import { isInput, readInvoice } from '../../inputs/read-files.ts';
import { Arrivals, type Patience } from './arrivals.ts';
import { fileAway, leftInTrays, newTray, removeTrayIfEmpty, versionOf } from './places.ts';

export interface WatchOptions extends Patience {
  dir: string;
  account: string;
}

interface Taken {
  path: string;
  /** Of the content that was recorded. */
  version: string;
  id: number;
}

const LOOK_EVERY_MAX_MS = 500;
const TAKEN_MAX = 100_000;
const FILED_AT_ONCE = 32;
const CHECKED_AT_ONCE = 2000;
const TROUBLES_KEPT = 10_000;

/**
 * A complete file moves to `processing/`, is recorded, and moves on when its outcome is final. Each move is a rename,
 * and recording twice changes nothing, so a new run simply records whatever it finds in `processing/`.
 */
export class DropFolder {
  readonly #engine: Engine;
  readonly #options: WatchOptions;
  readonly #arrivals: Arrivals;
  readonly #taken = new Set<Taken>();
  readonly #troubles = new Set<string>();
  #unrecorded: string[] = [];

  constructor(engine: Engine, options: WatchOptions) {
    this.#engine = engine;
    this.#options = options;
    this.#arrivals = new Arrivals(options.dir, options, (name, error) => this.#complain(name, error));
  }

  async run({ stopping, halted }: Term, intakeClosed: AbortSignal): Promise<void> {
    const { clock, ledger } = this.#engine.core;
    const alarm = new Alarm(clock);
    let mayHaveEnded = true;
    const stopListening = ledger.listen('outbox', () => {
      mayHaveEnded = true;
    });
    try {
      this.#unrecorded = await leftInTrays(this.#options.dir);
      for (let isLast = false; !isLast && !halted.aborted; ) {
        isLast = stopping.aborted;
        if (!isLast && !intakeClosed.aborted) await this.#takeArrivals(halted);
        if (mayHaveEnded) {
          mayHaveEnded = false;
          if (!(await this.#fileEnded(halted))) mayHaveEnded = true;
        }
        await alarm.wait(stopping, clock.nowMs() + Math.min(this.#options.quietMs, LOOK_EVERY_MAX_MS));
      }
    } finally {
      stopListening();
    }
  }

  async #takeArrivals(halted: AbortSignal): Promise<void> {
    const { dir } = this.#options;
    const { clock } = this.#engine.core;
    const shortage = await this.#engine.storageShortage();
    if (shortage) return this.#complain(dir, new Error(shortage));
    const names = this.#taken.size < TAKEN_MAX ? await this.#arrivals.complete(clock.nowMs()) : [];
    const tray = names.length > 0 ? await newTray(dir, clock.nowMs()) : '';
    for (const name of names) {
      await rename(join(dir, name), join(tray, name)).then(
        () => this.#unrecorded.push(join(tray, name)),
        (error) => this.#complain(name, error),
      );
    }
    if (tray) await removeTrayIfEmpty(tray);
    for (const chunk of this.#read(this.#unrecorded.splice(0))) {
      if (halted.aborted) return;
      const inputs = chunk.map(({ input }) => input);
      const ids = await this.#engine.record(inputs, { account: this.#options.account, channel: 'file' });
      for (const [index, { path, version }] of chunk.entries())
        this.#taken.add({ path, version, id: Number(ids[index]) });
    }
  }

  /** A file that cannot be read is tried again at the next look. */
  *#read(paths: string[]): Generator<{ path: string; version: string; input: Input }[]> {
    let chunk = [];
    let bytes = 0;
    for (const path of paths) {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) continue;
      const item = readInvoice(path, undefined);
      if (!isInput(item)) {
        this.#complain(path, new Error(item.error.message));
        this.#unrecorded.push(path);
        continue;
      }
      chunk.push({
        path,
        version: versionOf(stats),
        input: { ...item, format: 'any' as const, source: basename(path) },
      });
      bytes += item.value.length;
      if (chunk.length < CHUNK_INPUTS_MAX && bytes < CHUNK_BYTES_MAX) continue;
      yield chunk;
      chunk = [];
      bytes = 0;
    }
    if (chunk.length > 0) yield chunk;
  }

  /** False if one could not be moved, and must be tried again. */
  async #fileEnded(halted: AbortSignal): Promise<boolean> {
    let isAllWell = true;
    for (const slice of slices([...this.#taken], CHECKED_AT_ONCE)) {
      const ids = slice.map((file) => file.id);
      const ended = new Set(await readEndedIds(this.#engine.core.ledger, ids));
      const files = slice.filter((file) => ended.has(file.id));
      for (const group of slices(files, FILED_AT_ONCE)) {
        if (!halted.aborted && !(await this.#fileGroup(group))) isAllWell = false;
      }
      for (const tray of new Set(files.map((file) => dirname(file.path)))) await removeTrayIfEmpty(tray);
    }
    return isAllWell;
  }

  async #fileGroup(files: Taken[]): Promise<boolean> {
    const outcomes = await this.#engine.outcomes(files.map((file) => String(file.id)));
    const reserved = new Set<string>();
    const moves = files.map(async (file) => {
      const outcome = outcomes.find(({ id }) => id === String(file.id));
      if (!outcome || !isFinal(outcome.status)) return;
      // A writer that still had it open may have added to it, and then the outcome is of other bytes.
      const isChanged = !existsSync(file.path) || versionOf(statSync(file.path)) !== file.version;
      if (isChanged) this.#recordAgain(file.path, outcome);
      else await fileAway(this.#options.dir, file.path, { ...outcome, source: basename(file.path) }, reserved);
      this.#taken.delete(file);
    });
    await Promise.all(
      moves.map((move, index) => move.catch((error) => this.#complain((files[index] as Taken).path, error))),
    );
    return files.every((file) => !this.#taken.has(file));
  }

  /** No file will stand beside this outcome, though KSeF may hold its invoice, so the log must tell of it. */
  #recordAgain(path: string, { id, status, ksef_number }: Outcome): void {
    this.#unrecorded.push(path);
    const earlier = { file: basename(path), id, status, ksef_number };
    this.#engine.core.log.warn(
      earlier,
      'a file changed after it was recorded; this is the outcome of its earlier bytes',
    );
  }

  /** Once for each file. */
  #complain(file: string, error: unknown): void {
    if (this.#troubles.has(file)) return;
    if (this.#troubles.size >= TROUBLES_KEPT) this.#troubles.clear();
    this.#troubles.add(file);
    this.#engine.core.log.warn({ file, cause: messageOf(error) }, 'the drop folder will try this again');
  }
}

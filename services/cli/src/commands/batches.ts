import {
  BATCH_STATES,
  type Batch,
  type BatchDetail,
  listBatches,
  readBatch,
} from '@ksef-pipeline/engine/operate/batches';
import type { PageRequest } from '@ksef-pipeline/engine/operate/filter';
import { type Command, Option } from 'commander';
import { reportInputFailure } from '../failure.ts';
import { countsText } from '../operate/action-text.ts';
import { type Columns, factsText, fields, type ListOptions, listOptions, printListing } from '../operate/listing.ts';
import { withReader } from '../operate/with-reader.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { print, printJson } from '../report/output.ts';
import { printable, table } from '../report/text.ts';

const TABLE: Columns<Batch> = {
  Id: ({ id }) => id,
  Begun: ({ timeline }) => `${timeline[0]?.at.slice(0, 19)}Z`,
  Seller: ({ context }) => context,
  Lane: ({ lane }) => lane,
  State: ({ state }) => state,
  Invoices: ({ invoice_count }) => invoice_count,
  'Sealed for': ({ seal_reason }) => seal_reason,
  Session: ({ session_reference }) => session_reference,
};

const FACTS: Columns<Batch> = {
  ...fields<Batch>('id', 'context', 'lane', 'form', 'offline', 'state', 'seal_reason', 'session_reference'),
  ...fields<Batch>('invoice_count', 'raw_bytes', 'package_bytes', 'part_count', 'ksef_status', 'failure'),
  hold: ({ hold }) => hold?.message ?? null,
};

const TIMES: Columns<Batch> = Object.fromEntries(
  BATCH_STATES.map((state) => [
    `${state}_at`,
    ({ timeline }: Batch) => timeline.find((step) => step.state === state)?.at ?? null,
  ]),
);

export function define(command: Command): void {
  listOptions(command.command('list').description('List batches and online sessions, the newest first'))
    .option('--seller <nip>', 'the context whose credentials send it')
    .addOption(new Option('--state <state>', 'how far it has come').choices(BATCH_STATES))
    .action(list);
  commonOptions(command.command('show').description('Show a batch with its timeline'))
    .argument('<key>', "its id, or KSeF's session reference")
    .action(show);
}

function list(options: ListOptions & { seller?: string; state?: string }): Promise<void> {
  return withReader(options, ({ engine }) => {
    const readPage = async (page: PageRequest) => {
      const { batches, next } = await listBatches(engine.core, options, page);
      return { rows: batches, next };
    };
    return printListing({ readPage, table: TABLE, csv: { ...FACTS, ...TIMES } }, options);
  });
}

async function show(key: string, options: CommonOptions): Promise<void> {
  const batch = await withReader(options, ({ engine }) => readBatch(engine.core, key));
  if (batch) return options.json ? printJson(batch) : print(batchText(batch));
  reportInputFailure(`No batch has the id or session reference ${printable(key)}.`);
}

function batchText(batch: BatchDetail): string {
  const columns: Columns<BatchDetail> = {
    ...FACTS,
    ...fields<BatchDetail>('upo_pages'),
    invoices: ({ invoices }) => countsText(invoices),
  };
  return `${factsText(columns, batch)}\n${table(batch.timeline.map(({ at, state }) => [at, state]))}`;
}

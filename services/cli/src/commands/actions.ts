import { listActions, type RecordedAction } from '@ksef-pipeline/engine/operate/action-log';
import type { PageRequest } from '@ksef-pipeline/engine/operate/filter';
import type { Command } from 'commander';
import { type Columns, fields, type ListOptions, listOptions, printListing } from '../operate/listing.ts';
import { withReader } from '../operate/with-reader.ts';

const COLUMNS: Columns<RecordedAction> = {
  ...fields<RecordedAction>('at', 'who', 'action'),
  result: ({ result }) => JSON.stringify(result),
  selection: ({ selection }) => JSON.stringify(selection),
};

export function define(command: Command): void {
  listOptions(command).action((options: ListOptions) =>
    withReader(options, ({ ledger }) => {
      const readPage = async (page: PageRequest) => {
        const { actions, next } = await listActions(ledger, page);
        return { rows: actions, next };
      };
      return printListing({ readPage, table: COLUMNS, csv: COLUMNS }, options);
    }),
  );
}

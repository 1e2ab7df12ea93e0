import { PAGE_SIZE_MAX, type PageRequest } from '@ksef-pipeline/engine/operate/filter';
import { type Command, Option } from 'commander';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { wholeNumber } from '../options/values.ts';
import { CSV_BOM, type CsvCell, csvLine } from '../report/csv.ts';
import { print } from '../report/output.ts';
import { printable, table } from '../report/text.ts';

export interface ListOptions extends CommonOptions {
  csv?: boolean;
  limit?: number;
}

export type Columns<Row> = Record<string, (row: Row) => CsvCell>;

export interface Listing<Row> {
  readPage(page: PageRequest): Promise<{ rows: Row[]; next: string | null }>;
  table: Columns<Row>;
  csv: Columns<Row>;
}

const TABLE_ROWS = 50;

export function listOptions(command: Command): Command {
  return commonOptions(command, 'print one JSON line each')
    .addOption(new Option('--csv', 'print CSV for Excel').conflicts('json'))
    .option('--limit <count>', `at most this many; a table has ${TABLE_ROWS}, and JSON and CSV have all`, wholeNumber);
}

/** Prints a page at a time, so any length takes the same memory. */
export async function printListing<Row>(listing: Listing<Row>, options: ListOptions): Promise<void> {
  const { json, csv } = options;
  let left = options.limit ?? (json || csv ? Number.POSITIVE_INFINITY : TABLE_ROWS);
  if (csv) await print(csvHeading(listing.csv));
  let cursor: string | undefined;
  while (left > 0 && process.stdout.writable) {
    const { rows, next } = await listing.readPage({ limit: Math.min(left, PAGE_SIZE_MAX), cursor });
    if (json) await print(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
    else await print(csv ? csvRows(listing.csv, rows) : tableOf(listing.table, rows));
    if (next === null) return;
    cursor = next;
    left -= rows.length;
  }
  if (options.limit === undefined && left === 0)
    process.stderr.write('There are more: add --limit, --csv or --json.\n');
}

export function csvHeading<Row>(columns: Columns<Row>): string {
  return CSV_BOM + csvLine(Object.keys(columns));
}

export function csvRows<Row>(columns: Columns<Row>, rows: Row[]): string {
  return rows.map((row) => csvLine(cellsOf(columns, row))).join('');
}

/** Columns that are fields of the row, under their own names. */
export function fields<Row>(
  ...names: { [Name in keyof Row]: Row[Name] extends CsvCell ? Name : never }[keyof Row][]
): Columns<Row> {
  return Object.fromEntries(names.map((name) => [name, (row: Row) => row[name] as CsvCell]));
}

/** One thing's facts, a line each. Those with no value are left out. */
export function factsText<Row>(columns: Columns<Row>, row: Row): string {
  const facts = Object.entries(columns).map(([name, read]) => [name, textOf(read(row))]);
  return table(facts.filter(([, value]) => value !== ''));
}

function tableOf<Row>(columns: Columns<Row>, rows: Row[]): string {
  if (rows.length === 0) return 'Nothing matches.\n';
  return table([Object.keys(columns), ...rows.map((row) => cellsOf(columns, row).map(textOf))]);
}

function cellsOf<Row>(columns: Columns<Row>, row: Row): CsvCell[] {
  return Object.values(columns).map((read) => read(row));
}

function textOf(cell: CsvCell): string {
  return printable(String(cell ?? ''));
}

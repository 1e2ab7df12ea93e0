import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Download } from '@ksef-pipeline/engine/sync/download-row';
import { ROLES } from '@ksef-pipeline/engine/sync/roles';
import {
  type DownloadQuery,
  downloadQuery,
  findDownload,
  readAllDownloads,
  searchDownloads,
} from '@ksef-pipeline/engine/sync/search';
import { counted } from '@ksef-pipeline/engine/words';
import { type Command, Option } from 'commander';
import { contextOption } from '../downloads/reading.ts';
import { CommandError, reportInputFailure } from '../failure.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { print, printJson } from '../report/output.ts';
import { printable, table } from '../report/text.ts';
import { type Runtime, withRuntime } from '../runtime.ts';
import { fileKey } from '../settings/declare.ts';
import { loadSettings } from '../settings/load.ts';

type Options = CommonOptions & { xml?: boolean };

export function define(command: Command): void {
  withFilters(command.command('list').description('Search the downloaded invoices, the latest download first'))
    .option('--limit <count>', 'at most this many, up to 1000', '100')
    .option('--cursor <cursor>', 'go on where the last page ended')
    .action(list);
  command
    .command('show <ksef-number>')
    .description('Show one downloaded invoice')
    .option('--xml', 'print its XML, byte for byte')
    .action(show);
  withFilters(command.command('save <folder>').description('Write their XML to a folder, as KSEF_NUMBER.xml')).action(
    save,
  );
  for (const each of command.commands) commonOptions(each);
}

function withFilters(command: Command): Command {
  return command
    .addOption(contextOption())
    .addOption(new Option('--role <role>', "the seller's part in the invoice").choices(ROLES))
    .option('--number <number>', 'a KSeF number or an invoice number')
    .option('--party <text>', "the seller's or buyer's tax id, or a part of either's name")
    .option('--issued-from <date>', 'the first date of issue')
    .option('--issued-to <date>', 'the last date of issue')
    .option('--received-from <date>', 'the first date of receipt, in Warsaw')
    .option('--received-to <date>', 'the last date of receipt');
}

function queryOf({ config, json, ...filters }: Options): DownloadQuery {
  const given = Object.entries(filters).map(([name, value]) => [fileKey(name), value]);
  const { data, error } = downloadQuery.safeParse(Object.fromEntries(given));
  if (data) return data;
  const problems = error.issues.map(({ path, message }) => `--${path.join().replace('_', '-')}: ${message}`);
  throw new CommandError(problems.join('; '));
}

async function reading<T>(options: Options, work: (runtime: Runtime) => Promise<T>): Promise<T> {
  return withRuntime(await loadSettings(options), { role: 'reader', small: true }, work);
}

async function list(options: Options): Promise<void> {
  const query = queryOf(options);
  const page = await reading(options, ({ ledger }) => searchDownloads(ledger, query));
  if (options.json) return printJson(page);
  const heading = ['KSeF number', 'invoice number', 'issued', 'role', 'other party', 'gross'];
  await print(page.downloads.length > 0 ? table([heading, ...page.downloads.map(listRow)], [5]) : 'None found.\n');
  if (page.next_cursor !== null) process.stderr.write(`For more, add --cursor ${page.next_cursor}\n`);
}

function listRow(one: Download): string[] {
  const other = one.roles.includes('seller') ? (one.buyer_name ?? one.buyer_id) : (one.seller_name ?? one.seller_nip);
  const gross = `${one.gross_amount.toFixed(2)} ${one.currency}`;
  return [one.ksef_number, one.invoice_number, one.issue_date, one.roles.join(), other ?? '', gross].map(printable);
}

function show(ksefNumber: string, options: Options): Promise<void> {
  return reading(options, async ({ ledger, archive }) => {
    const found = await findDownload(ledger, ksefNumber);
    if (!found) return reportInputFailure(`${printable(ksefNumber)} has not been downloaded. Run sync.`);
    if (options.xml) {
      const xml = await found.readXml(archive);
      return xml ? print(xml.toString()) : reportInputFailure('KSeF has not given its XML yet. Run sync.');
    }
    const fields = Object.entries(found.download).map(([name, value]) => [name, printable(String(value ?? ''))]);
    return options.json ? printJson(found.download) : print(table(fields));
  });
}

async function save(folder: string, options: Options): Promise<void> {
  const query = queryOf(options);
  const counts = { saved: 0, without_xml: 0 };
  await mkdir(folder, { recursive: true });
  await reading(options, async ({ ledger, archive }) => {
    for await (const { ksefNumber, xml } of readAllDownloads(ledger, archive, query)) {
      if (xml) await writeFile(join(folder, `${ksefNumber}.xml`), xml);
      counts[xml ? 'saved' : 'without_xml'] += 1;
    }
  });
  await (options.json ? printJson(counts) : print(`${counted(counts.saved, 'invoice')} saved.\n`));
  if (counts.without_xml > 0)
    reportInputFailure(`KSeF has not yet given the XML of ${counted(counts.without_xml, 'invoice')}.`);
}

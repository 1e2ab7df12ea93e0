import { readInvoiceXml } from '@ksef-pipeline/engine/archive/documents';
import { actOnInvoices } from '@ksef-pipeline/engine/operate/actions';
import { readInvoiceDetail } from '@ksef-pipeline/engine/operate/detail';
import type { PageRequest } from '@ksef-pipeline/engine/operate/filter';
import { searchInvoices } from '@ksef-pipeline/engine/operate/search';
import { counted } from '@ksef-pipeline/engine/words';
import { type Command, Option } from 'commander';
import { CommandError, EXIT_INPUT_FAILED, reportInputFailure } from '../failure.ts';
import { actionText } from '../operate/action-text.ts';
import { type ExportRequest, FolderExport } from '../operate/export-folder.ts';
import { INVOICE_CSV, INVOICE_TABLE, invoiceText } from '../operate/invoice-columns.ts';
import { type ListOptions, listOptions, printListing } from '../operate/listing.ts';
import { operatorName } from '../operate/operator-name.ts';
import { withReader } from '../operate/with-reader.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { filterOf, filterOptions } from '../options/filter.ts';
import { print, printJson } from '../report/output.ts';
import { withProgress } from '../report/progress.ts';
import { printable } from '../report/text.ts';
import type { Runtime } from '../runtime.ts';
import { stopSignal } from '../stop-signal.ts';

const SHOWN_MAX = 20;

export function define(command: Command): void {
  listOptions(filterOptions(command.command('list').description('List invoices, the newest first'))).action(list);

  commonOptions(command.command('show').description('Show an invoice with its history'), 'print one JSON line each')
    .argument('<key>', 'an id, client_ref, invoice number or KSeF number')
    .addOption(new Option('--xml', "print the invoice's bytes").conflicts('json'))
    .action(show);

  const upo = new Option(
    '--upo <kind>',
    "a session's UPO names all its invoices; one for each invoice is asked of KSeF",
  );
  const exporting = command.command('export').description("Write invoices' XML, their UPOs and an index to a folder");
  commonOptions(filterOptions(exporting.argument('<folder>', 'a new or empty folder')))
    .addOption(upo.choices(['session', 'invoice', 'none']).default('session'))
    .action(exportTo);

  const descriptions = {
    cancel: 'Cancel waiting invoices for good, unless KSeF may have them',
    dismiss: 'Stop counting failed invoices as owed to KSeF',
  };
  for (const action of ['cancel', 'dismiss'] as const) {
    commonOptions(filterOptions(command.command(action).description(descriptions[action])))
      .option('--dry-run', 'say what would happen')
      .action((ids, options) => act(action, ids, options));
  }
}

function list(ids: string[], options: ListOptions): Promise<void> {
  const filter = filterOf(ids, options);
  return withReader(options, ({ engine }) => {
    const readPage = async (page: PageRequest) => {
      const { invoices, next } = await searchInvoices(engine.core, filter, page);
      return { rows: invoices, next };
    };
    return printListing({ readPage, table: INVOICE_TABLE, csv: INVOICE_CSV }, options);
  });
}

function show(key: string, options: CommonOptions & { xml?: boolean }): Promise<void> {
  return withReader(options, async (runtime) => {
    const { core } = runtime.engine;
    const { invoices, next } = await searchInvoices(core, filterOf([], { q: key }), { limit: SHOWN_MAX });
    if (invoices.length === 0) {
      reportInputFailure(`No invoice has the id, client_ref or number ${printable(key)}.`);
    } else if (options.xml) return printXml(runtime, invoices);
    for (const [index, { id }] of invoices.entries()) {
      const detail = await readInvoiceDetail(core, id);
      if (detail) await (options.json ? printJson(detail) : print(`${index > 0 ? '\n' : ''}${invoiceText(detail)}`));
    }
    if (next !== null) process.stderr.write(`These are the newest ${SHOWN_MAX}; \`invoices list\` gives them all.\n`);
  });
}

async function printXml({ ledger, archive }: Runtime, invoices: { id: string; hash: string }[]): Promise<void> {
  if (new Set(invoices.map(({ hash }) => hash)).size > 1) {
    throw new CommandError(`several invoices match. Give one of their ids: ${invoices.map(({ id }) => id).join(', ')}`);
  }
  const bytes = await readInvoiceXml({ ledger, archive }, Number(invoices[0]?.id));
  if (!bytes?.length) throw new CommandError('the bytes of this invoice are not kept.');
  await new Promise((resolve) => process.stdout.write(bytes, resolve));
}

function exportTo(folder: string, ids: string[], options: CommonOptions & Pick<ExportRequest, 'upo'>): Promise<void> {
  const request = { folder, filter: filterOf(ids, options), upo: options.upo, signal: stopSignal() };
  return withReader(options, async (runtime) => {
    const job = new FolderExport(runtime, request);
    const { report } = job;
    const progress = () => ({ share: undefined, text: `${counted(report.invoices, 'invoice')} exported` });
    await withProgress(progress, () => job.run()).catch((error) => {
      throw request.signal.aborted ? new CommandError('interrupted. Run the same command again to go on.') : error;
    });
    if (request.upo === 'session' && report.upo_files > 0) {
      process.stderr.write(
        "A session's UPO names every invoice of that session. To disclose no others, use --upo invoice.\n",
      );
    }
    const gaps = report.incomplete > 0 ? `${counted(report.incomplete, 'invoice')} incomplete: see index.csv\n` : '';
    const summary = `${counted(report.invoices, 'invoice')} and ${counted(report.upo_files, 'UPO file')} written to ${folder}\n`;
    await (options.json ? printJson(report) : print(summary + gaps));
    if (report.incomplete > 0) process.exitCode = EXIT_INPUT_FAILED;
  });
}

function act(
  action: 'cancel' | 'dismiss',
  ids: string[],
  options: CommonOptions & { dryRun?: boolean },
): Promise<void> {
  const filter = filterOf(ids, options);
  const actor = { who: operatorName(), dryRun: options.dryRun, signal: stopSignal() };
  return withReader(options, async ({ engine }) => {
    const report = await actOnInvoices(engine.core, action, filter, actor);
    await (options.json ? printJson(report) : print(actionText(report)));
    if (report.skipped.length > 0 || actor.signal.aborted) process.exitCode = EXIT_INPUT_FAILED;
  });
}

import { existsSync } from 'node:fs';
import { appendFile, mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { keyPart } from '@ksef-pipeline/archive/store';
import { readInvoiceBodies, readUpo } from '@ksef-pipeline/engine/archive/documents';
import type { InvoiceFilter } from '@ksef-pipeline/engine/operate/filter';
import { fetchInvoiceUpo, SESSION_UNKNOWN } from '@ksef-pipeline/engine/operate/invoice-upo';
import { type ListedInvoice, listInvoices, matchingIds, readBehindTwins } from '@ksef-pipeline/engine/operate/search';
import { CommandError } from '../failure.ts';
import type { Runtime } from '../runtime.ts';
import { INVOICE_CSV } from './invoice-columns.ts';
import { type Columns, csvHeading, csvRows, fields } from './listing.ts';

export interface ExportRequest {
  folder: string;
  filter: InvoiceFilter;
  upo: 'session' | 'invoice' | 'none';
  signal: AbortSignal;
}

export interface ExportReport {
  folder: string;
  invoices: number;
  upo_files: number;
  /** Invoices that lack a file; the index says why. */
  incomplete: number;
}

type Entry = ListedInvoice & { xml_file: string | null; upo_file: string | null; missing: string | null };

const INDEX: Columns<Entry> = { ...INVOICE_CSV, ...fields<Entry>('xml_file', 'upo_file', 'missing') };
const SLICE_INVOICES = 500;

/** Writes `index.csv`, `xml/` and `upo/`. The same request may be repeated, and then fetches only the UPOs it lacks. */
export class FolderExport {
  readonly report: ExportReport;
  readonly #runtime: Runtime;
  readonly #request: ExportRequest;
  readonly #sessionFiles = new Map<string, string[]>();

  constructor(runtime: Runtime, request: ExportRequest) {
    this.#runtime = runtime;
    this.#request = request;
    this.report = { folder: request.folder, invoices: 0, upo_files: 0, incomplete: 0 };
  }

  async run(): Promise<void> {
    const { core } = this.#runtime.engine;
    const { folder, filter, signal } = this.#request;
    await this.#claimFolder();
    const draft = join(folder, 'index.csv.part');
    await writeFile(draft, csvHeading(INDEX));
    for await (const ids of matchingIds(core, filter, SLICE_INVOICES)) {
      const xmlFiles = await this.#writeBodies(ids);
      const entries: Entry[] = [];
      for (const invoice of await listInvoices(core, ids)) {
        signal.throwIfAborted();
        entries.push(await this.#entryOf(invoice, xmlFiles.get(invoice.hash)));
      }
      await appendFile(draft, csvRows(INDEX, entries));
    }
    await rename(draft, join(folder, 'index.csv'));
  }

  /** Files of another selection must not reach the auditor with these. */
  async #claimFolder(): Promise<void> {
    const { folder, filter, upo } = this.#request;
    const mark = join(folder, 'selection.json');
    const selection = `${JSON.stringify({ filter, upo })}\n`;
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const isOurs = existsSync(mark)
      ? (await readFile(mark, 'utf8')) === selection
      : (await readdir(folder)).length === 0;
    if (!isOurs) throw new CommandError(`${folder} holds other files. Name a new or empty folder.`);
    await writeFile(mark, selection);
    for (const name of ['xml', 'upo']) await mkdir(join(folder, name), { recursive: true });
  }

  /** Gives the files by hash. */
  async #writeBodies(ids: number[]): Promise<Map<string, string>> {
    const { ledger, archive } = this.#runtime;
    const { folder, signal } = this.#request;
    const files = new Map<string, string>();
    for await (const bodies of readInvoiceBodies({ ledger, archive, signal }, await readBehindTwins(ledger, ids))) {
      const writes = bodies.map(async ({ invoice, bytes }) => {
        if (!bytes?.length) return;
        const file = `xml/${keyPart(invoice.ksef_number ?? String(invoice.id))}.xml`;
        await writeFile(join(folder, file), bytes);
        files.set(invoice.hash, file);
      });
      await Promise.all(writes);
    }
    return files;
  }

  async #entryOf(invoice: ListedInvoice, xmlFile: string | undefined): Promise<Entry> {
    const { upo } = this.#request;
    const wanted = invoice.status === 'accepted' && upo !== 'none';
    const found = !wanted ? [] : upo === 'session' ? await this.#sessionUpo(invoice) : await this.#invoiceUpo(invoice);
    const gaps = [xmlFile ? [] : 'Its bytes are not kept.', typeof found === 'string' ? found : []].flat();
    this.report.invoices += 1;
    if (gaps.length > 0) this.report.incomplete += 1;
    const upo_file = typeof found === 'string' ? null : found.join(' ') || null;
    return { ...invoice, xml_file: xmlFile ?? null, upo_file, missing: gaps.join(' ') || null };
  }

  /** The files, or why there are none. */
  async #sessionUpo({ session_reference: session }: ListedInvoice): Promise<string[] | string> {
    if (session === null) return SESSION_UNKNOWN;
    let files = this.#sessionFiles.get(session);
    if (!files) {
      const { ledger, archive } = this.#runtime;
      const pages = await readUpo({ ledger, archive, signal: this.#request.signal }, session);
      files = pages.map((_, index) => `upo/${keyPart(session)}-${index + 1}.xml`);
      for (const [index, file] of files.entries()) await this.#writeUpo(file, pages[index] as Buffer);
      this.#sessionFiles.set(session, files);
    }
    return files.length > 0 ? files : 'Its session has no UPO here yet. Export with --upo invoice.';
  }

  async #invoiceUpo(invoice: ListedInvoice): Promise<string[] | string> {
    const file = `upo/${keyPart(invoice.ksef_number ?? '')}.xml`;
    if (existsSync(join(this.#request.folder, file))) return [file];
    const upo = await fetchInvoiceUpo(this.#runtime.engine, invoice, this.#request.signal);
    if (typeof upo === 'string') return upo;
    await this.#writeUpo(file, upo);
    return [file];
  }

  /** Whole or not at all, since a repeat trusts the files that it finds. */
  async #writeUpo(file: string, bytes: Buffer): Promise<void> {
    const path = join(this.#request.folder, file);
    await writeFile(`${path}.part`, bytes);
    await rename(`${path}.part`, path);
    this.report.upo_files += 1;
  }
}

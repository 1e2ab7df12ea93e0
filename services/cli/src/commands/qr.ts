import { mkdir, writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { inspectionRules } from '@ksef-pipeline/engine/intake/rules';
import type { InspectedInput } from '@ksef-pipeline/engine/tasks/inspect-chunk';
import { normalizeContext } from '@ksef-pipeline/invoice/context-id';
import type { InvoiceFacts } from '@ksef-pipeline/invoice/facts';
import { qrPng, qrSvg } from '@ksef-pipeline/invoice/qr-image';
import { certificateUrl, verificationUrl } from '@ksef-pipeline/invoice/qr-links';
import type { Command } from 'commander';
import { readOfflineCertificate } from '../credentials.ts';
import { CommandError, EXIT_INPUT_FAILED } from '../failure.ts';
import { headersOf } from '../inputs/arguments.ts';
import { isInput, readInvoice } from '../inputs/read-files.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { print, printJson } from '../report/output.ts';
import { printable, table } from '../report/text.ts';
import { loadSettings } from '../settings/load.ts';
import type { Settings } from '../settings/schema.ts';
import { openTasks } from '../tasks.ts';

interface Options extends CommonOptions {
  offline?: boolean;
  context?: string;
  ksefNumber?: string;
  out?: string;
}

export function define(command: Command): void {
  command
    .argument('<file>', 'an invoice, byte for byte as it is sent')
    .option('--offline', 'it was issued in an offline mode: add code II, signed with the offline certificate')
    .option('--context <nip>', "whose offline certificate signs; by default the issuer's")
    .option('--ksef-number <number>', 'the label under code I, in place of OFFLINE')
    .option('--out <folder>', 'write each code there as SVG and PNG');
  commonOptions(command).action(makeCodes);
}

async function makeCodes(path: string, options: Options): Promise<void> {
  const settings = await loadSettings(options);
  const { facts, hash, error, context } = await inspect(path, options, settings);
  if (error) {
    process.exitCode = EXIT_INPUT_FAILED;
    if (options.json) return printJson({ source: path, status: 'invalid', error });
    return void process.stderr.write(`${printable(`${path} is invalid, so it has no QR code. ${error.message}`)}\n`);
  }
  const { sellerNip, issueDate } = facts as InvoiceFacts;
  const invoice = { environment: settings.ksef.name, sellerNip, issueDate, hash };
  const first = verificationUrl(invoice);
  const second = options.offline
    ? await certificateUrl({ ...invoice, ...(await signer(options.context ?? context, settings)) })
    : null;
  const stem = options.out && join(options.out, parse(path).name);
  const files = stem ? await writeImages(`${stem}.verification`, first, options.ksefNumber ?? 'OFFLINE') : [];
  if (stem && second) files.push(...(await writeImages(`${stem}.certificate`, second, 'CERTYFIKAT')));
  if (options.json) {
    return printJson({ source: path, status: 'valid', hash, verification_url: first, certificate_url: second, files });
  }
  const rows = [['Code I', first], ...(second ? [['Code II', second]] : []), ...files.map((file) => ['Wrote', file])];
  return print(table(rows));
}

async function inspect(path: string, options: Options, settings: Settings): Promise<InspectedInput> {
  const input = readInvoice(path, headersOf(options));
  if (!isInput(input)) throw new CommandError(`${path}: ${input.error.message}`);
  const rules = inspectionRules(Date.now(), settings.ksef.name === 'production');
  const { inputs } = await (await openTasks({ small: true })).inspect(
    { inputs: [input], rules, keepBodies: false },
    true,
  );
  return inputs[0] as InspectedInput;
}

async function signer(named: string, { sellers }: Settings) {
  const seller = sellers.find(({ context }) => context.value === normalizeContext(named)?.value);
  const certificate = seller && (await readOfflineCertificate(seller));
  if (seller && certificate) return { context: seller.context, certificate };
  throw new CommandError(
    `code II needs an offline certificate for ${named}. Set KSEF_NIP to it, with KSEF_OFFLINE_CERT_FILE and its key`,
  );
}

async function writeImages(stem: string, url: string, label: string): Promise<string[]> {
  await mkdir(parse(stem).dir || '.', { recursive: true });
  await writeFile(`${stem}.svg`, await qrSvg(url, label));
  await writeFile(`${stem}.png`, await qrPng(url));
  return [`${stem}.svg`, `${stem}.png`];
}

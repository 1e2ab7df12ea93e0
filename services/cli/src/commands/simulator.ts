import { fileURLToPath } from 'node:url';
import { whenAborted } from '@ksef-pipeline/engine/timing/signals';
import { parseFaultFlag, parseRateLimitFlag } from '@ksef-pipeline/simulator/control/flags';
import { FAULTS } from '@ksef-pipeline/simulator/faults/catalogue';
import { DEFAULTS } from '@ksef-pipeline/simulator/options';
import { type ServerOptions, startSimulator } from '@ksef-pipeline/simulator/server';
import { type Command, InvalidArgumentError } from 'commander';
import { z } from 'zod';
import { CommandError, messageOf } from '../failure.ts';
import { integer } from '../settings/values.ts';
import { stopSignal } from '../stop-signal.ts';

type Flags = Omit<ServerOptions, 'rateLimits'> & {
  light?: true;
  bodies: boolean;
  rateLimits: boolean;
  attachments: boolean;
  rateLimit?: ReturnType<typeof parseRateLimitFlag>[];
  fault?: ReturnType<typeof parseFaultFlag>[];
  token?: string[];
  certificate?: string[];
};

const milliseconds = z.coerce.number<string>().nonnegative();
const upTo = (max: number) => integer(1, max);

const NUMBERS = {
  loginMs: [milliseconds, 'how long a login stays in progress'],
  accessTokenMs: [milliseconds, 'life of an access token'],
  batchMs: [milliseconds, 'processing time of a batch'],
  batchPerInvoiceMs: [milliseconds, 'added to it for each invoice'],
  onlineMs: [milliseconds, 'processing time of an online invoice'],
  onlineSessionMs: [milliseconds, 'life of an online session'],
  exportMs: [milliseconds, 'processing time of an export'],
  highWaterMarkLagMs: [milliseconds, 'how far the high-water mark trails the present'],
  nightLimitFactor: [upTo(1000), 'multiplies the download limits from 20:00 to 06:00 in Warsaw'],
  sessionInvoicesMax: [upTo(100_000), 'invoices in a session'],
  listPageSizeMax: [upTo(1000), "entries on a page of a session's lists"],
  upoPageSize: [upTo(10_000), 'entries on a page of a UPO'],
  queryInvoicesMax: [upTo(10_000), 'invoices in a metadata query or an export'],
  exportPartBytes: [upTo(50_000_000), 'size of a part of an export'],
} as const;

export function define(command: Command): void {
  command
    .option('--host <address>', 'anyone who reaches it can control the simulator', '127.0.0.1')
    .option('--port <number>', '0 takes any free port', numberOf(integer(0, 65_535)), 8090)
    .option('--seed <number>', 'makes references, numbers and faults repeat', numberOf(integer(0, 2 ** 32)))
    .option('--fault <name[:key=value,...]>', 'switch a fault on; may be repeated', each(parseFaultFlag))
    .option('--token <token>', 'accept only these tokens; may be repeated', each(String))
    .option('--certificate <fingerprint>', 'accept only these certificates; may be repeated', each(String))
    .option('--rate-limit <group=s/min/h>', 'change a limit, as in batchSession=10/20/600', each(parseRateLimitFlag))
    .option('--no-rate-limits', 'never answer 429')
    .option('--no-xsd', "check only an invoice's key facts")
    .option('--no-bodies', 'keep no invoice bodies, and so offer no downloads')
    .option('--no-attachments', 'treat sellers as not registered for attachments')
    .option('--light', 'for benchmarks: --no-xsd, --no-bodies, and no processing time unless given');
  for (const [name, [schema, about]] of Object.entries(NUMBERS)) {
    const flag = name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    command.option(
      `--${flag} <number>`,
      `${about} (default: ${DEFAULTS[name as keyof typeof NUMBERS]})`,
      numberOf(schema),
    );
  }
  const faults = Object.entries(FAULTS).map(([name, effect]) => `  ${name.padEnd(26)}${effect}`);
  command.addHelpText('after', `\nFaults:\n${faults.join('\n')}`).action(run);
}

async function run(flags: Flags): Promise<void> {
  const stop = stopSignal();
  const { url, latarniaUrl, controlUrl, close } = await startSimulator(optionsOf(flags)).catch((error) => {
    throw new CommandError(`The simulator cannot start: ${messageOf(error)}. Try another --port or --host`);
  });
  process.stdout.write(`KSeF      ${url}\nLatarnia  ${latarniaUrl}\nControl   ${controlUrl}\n`);
  await whenAborted(stop);
  await close();
}

function optionsOf(flags: Flags): ServerOptions {
  const { light, bodies, attachments, rateLimits, rateLimit = [], fault = [], token, certificate, ...options } = flags;
  return {
    ...(light && { batchMs: 0, onlineMs: 0, exportMs: 0 }),
    ...options,
    schemaDir: fileURLToPath(new URL('schemas/', import.meta.url)),
    xsd: options.xsd && !light,
    keepBodies: bodies && !light,
    attachmentsAllowed: attachments,
    rateLimits: rateLimits ? Object.fromEntries(rateLimit) : 'off',
    faults: Object.fromEntries(fault),
    tokens: token?.map((credential) => ({ credential })),
    certificates: certificate?.map((credential) => ({ credential })),
  };
}

function argumentOf<T>(parse: (text: string) => T, text: string): T {
  try {
    return parse(text);
  } catch (error) {
    throw new InvalidArgumentError(error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error));
  }
}

function numberOf(schema: z.ZodType<number>): (text: string) => number {
  return (text) => argumentOf((given) => schema.parse(given), text);
}

function each<T>(parse: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, argumentOf(parse, text)];
}

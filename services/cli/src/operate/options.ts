import { hostname, userInfo } from 'node:os';
import { BadRequest, type InvoiceFilter, invoiceFilter, parseFilter } from '@ksef-pipeline/engine/operate/filter';
import { STATUSES } from '@ksef-pipeline/engine/outcome/outcome';
import { type Command, InvalidArgumentError } from 'commander';
import { CommandError } from '../failure.ts';
import type { Runtime } from '../runtime.ts';
import { type ConfigOption, configOption, loadSettings } from '../settings/load.ts';

export interface CommonOptions extends ConfigOption {
  json?: boolean;
}

export function commonOptions(command: Command, json = 'print one JSON object'): Command {
  return command.option('--json', json).addOption(configOption());
}

/** For a command that sends nothing. The engine is loaded only here, since `status` needs none. */
export async function withReader<T>(options: ConfigOption, work: (runtime: Runtime) => Promise<T>): Promise<T> {
  const { withRuntime } = await import('../runtime.ts');
  return withRuntime(await loadSettings(options), { role: 'reader' }, work);
}

/** Each option is named for the filter's field that it sets. */
export function filterOptions(command: Command): Command {
  return command
    .argument('[ids...]', 'ids of invoices')
    .option('--status <list>', `any of ${STATUSES.join(', ')}`)
    .option('--error-code <code>', 'such as schema, 450 or credentials')
    .option('--unresolved', 'failures that are neither replaced nor dismissed')
    .option('--owed', 'waiting or unresolved: all that KSeF is still owed')
    .option('--seller <nip>', 'the context whose credentials send it')
    .option('--batch <id>', "a batch's id, or KSeF's session reference")
    .option('--account <name>', 'the producer')
    .option('--client-ref <ref>', "the producer's own id")
    .option('--invoice-number <number>', 'in full')
    .option('--ksef-number <number>', 'in full')
    .option('--since <time>', 'received since a date, a time with its zone, or an age such as 2h')
    .option('--until <time>', 'received before a time or an age, or by the end of a date')
    .option('--issued-from <date>', 'issued on or after this date')
    .option('--issued-to <date>', 'issued on or before this date');
}

export function filterOf(ids: string[], options: object): InvoiceFilter {
  const given = Object.entries(options)
    .map(([name, value]) => [name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`), value])
    .filter(([name]) => name in invoiceFilter.shape);
  try {
    return parseFilter({ ...Object.fromEntries(given), ...(ids.length > 0 && { ids }) });
  } catch (error) {
    if (!(error instanceof BadRequest)) throw error;
    const asOption = (name: string): string => (name === 'ids' ? 'each id' : `--${name.replaceAll('_', '-')}`);
    throw new CommandError(error.message.replace(/(?<=^|; )(\w+):/g, (_, name) => asOption(name)));
  }
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

/** Who is recorded as having done an action. */
export function operatorName(): string {
  try {
    return `${userInfo().username}@${hostname()}`;
  } catch {
    // A container may run under a user that has no name.
    return `uid-${process.getuid?.()}@${hostname()}`;
  }
}

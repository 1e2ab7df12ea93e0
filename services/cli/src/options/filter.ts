import { BadRequest, type InvoiceFilter, invoiceFilter, parseFilter } from '@ksef-pipeline/engine/operate/filter';
import { STATUSES } from '@ksef-pipeline/engine/outcome/outcome';
import type { Command } from 'commander';
import { CommandError } from '../failure.ts';
import { fileKey } from '../settings/declare.ts';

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
    .map(([name, value]) => [fileKey(name), value])
    .filter(([name]) => name in invoiceFilter.shape);
  try {
    return parseFilter({ ...Object.fromEntries(given), ...(ids.length > 0 && { ids }) });
  } catch (error) {
    if (!(error instanceof BadRequest)) throw error;
    const asOption = (name: string): string => (name === 'ids' ? 'each id' : `--${name.replaceAll('_', '-')}`);
    throw new CommandError(error.message.replace(/(?<=^|; )(\w+):/g, (_, name) => asOption(name)));
  }
}

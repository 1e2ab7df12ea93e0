import type { Command } from 'commander';

export interface InputOptions {
  urgent?: boolean;
  offline?: boolean;
  json?: boolean;
}

/** What `submit` and `validate` both take. */
export function takeInputs(command: Command): Command {
  return command
    .argument(
      '<path...>',
      '.xml invoices, .ndjson or .jsonl events, folders of them, or - for events on standard input',
    )
    .option('--offline', 'the invoices were issued in an offline mode')
    .option('--json', 'print one JSON line per input, in input order');
}

/** A field of an event wins over these. */
export function headersOf({ urgent, offline }: InputOptions): Record<string, string> | undefined {
  if (!urgent && !offline) return undefined;
  return { ...(urgent && { 'ksef-urgent': 'true' }), ...(offline && { 'ksef-offline': 'true' }) };
}

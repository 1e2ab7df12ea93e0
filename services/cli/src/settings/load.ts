import { dirname } from 'node:path';
import { Option } from 'commander';
import { CommandError, messageOf } from '../failure.ts';
import { type Env, Gathering } from './gather.ts';
import { type Settings, settingsSchema } from './schema.ts';
import { readSmallText } from './small-file.ts';

const FILE_MEGABYTES_MAX = 2;

export interface ConfigOption {
  config?: string;
}

/** For `command.addOption`, in every command that calls `loadSettings`. */
export function configOption(): Option {
  return new Option('-c, --config <file>', 'a YAML file of settings; variables win over it').env('KSEF_CONFIG');
}

/** Throws a `CommandError` that names every faulty setting as the user wrote it. */
export async function loadSettings({ config }: ConfigOption, env: Env = process.env): Promise<Settings> {
  const gathering = new Gathering(config ? dirname(config) : '.');
  const given = gathering.gather(settingsSchema, config ? await readYaml(config) : undefined, env);
  if (gathering.problems.length > 0) throw refusal(gathering.problems);
  const result = await settingsSchema.safeParseAsync(given ?? {}, {
    error: (issue) => (issue.input === undefined ? 'is required' : undefined),
  });
  if (result.success) return result.data;
  throw refusal(result.error.issues.map(({ path, message }) => `${gathering.labelOf(path)} ${message}`.trim()));
}

function refusal(problems: string[]): CommandError {
  const [only] = problems;
  return new CommandError(problems.length === 1 ? only : ['the settings need mending:', ...problems].join('\n  - '));
}

/** Text pasted from a web page has them. They look like spaces, and YAML takes them as part of a key or value. */
function refuseNoBreakSpaces(text: string): void {
  const index = text.split('\n').findIndex((line) => /^[ -]*(\w+: *)?\u00a0/.test(line));
  if (index >= 0) throw new Error(`line ${index + 1} has a no-break space (U+00A0). Type a plain space in its place.`);
}

async function readYaml(path: string): Promise<unknown> {
  const { parse } = await import('yaml');
  try {
    const text = await readSmallText(path, FILE_MEGABYTES_MAX);
    refuseNoBreakSpaces(text);
    // The failsafe schema leaves every scalar as text, so NIPs and tokens need no quotes.
    return parse(text, { schema: 'failsafe', merge: true, logLevel: 'error' });
  } catch (error) {
    // Only the first line: the parser goes on to quote the file, which holds secrets.
    throw new CommandError(`cannot read the settings file ${path}: ${messageOf(error).split(/:?\n/)[0]}`);
  }
}

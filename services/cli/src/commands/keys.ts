import { createKey, type KeyInfo, listKeys, revokeKey, SCOPES, type Scope } from '@ksef-pipeline/engine/accounts/keys';
import { DEFAULT_ACCOUNT } from '@ksef-pipeline/engine/intake/input';
import { systemClock } from '@ksef-pipeline/ksef/system-clock';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import type { Command } from 'commander';
import { CommandError } from '../failure.ts';
import { openLedger } from '../open-ledger.ts';
import { operatorName } from '../operate/operator-name.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { print, printJson } from '../report/output.ts';
import { table } from '../report/text.ts';
import { accountNamed } from '../settings/accounts.ts';
import { loadSettings } from '../settings/load.ts';
import type { Settings } from '../settings/schema.ts';

type CreateOptions = CommonOptions & { account: string; scopes: string; test?: boolean };

const NAME_PATTERN = /^\P{Cc}{1,100}$/u;

export function define(command: Command): void {
  const subcommand = (usage: string, about: string): Command =>
    commonOptions(command.command(usage).description(about), 'print JSON');
  subcommand('create <name>', 'Make a key, and show it this once')
    .option('--account <name>', 'the account that it acts for', DEFAULT_ACCOUNT)
    .option('--scopes <list>', `any of ${SCOPES.join(', ')}, with commas between`, 'submit,read')
    .option('--test', 'a sandbox key: nothing that it submits is sent to KSeF')
    .action(create);
  subcommand('list', 'List the keys, revoked ones too').action(list);
  subcommand('revoke <id-or-name>', 'Refuse a key from now on').action(revoke);
}

async function withLedger<T>(settings: Settings, work: (ledger: Ledger) => Promise<T>): Promise<T> {
  const ledger = await openLedger(settings, systemClock);
  return work(ledger).finally(() => ledger.close());
}

async function create(name: string, options: CreateOptions): Promise<void> {
  const scopes = scopesOf(options);
  if (!NAME_PATTERN.test(name)) throw new CommandError("a key's name must be 1 to 100 characters on one line");
  const settings = await loadSettings(options);
  const account = accountNamed(settings, options.account).name;
  const mode = options.test ? 'test' : 'live';
  const made = await withLedger(settings, (ledger) =>
    createKey(ledger, { name, account, scopes, mode }, operatorName()),
  );
  if (options.json) return printJson(made);
  process.stderr.write(`${made.id} may ${scopes.join(' and ')} for the account ${account}. It is shown only now:\n`);
  return print(`${made.key}\n`);
}

function scopesOf({ scopes, test }: CreateOptions): Scope[] {
  const given = new Set(scopes.split(',').map((scope) => scope.trim()));
  const known = SCOPES.filter((scope) => given.has(scope));
  if (known.length < given.size) throw new CommandError(`--scopes takes ${SCOPES.join(', ')}, not "${scopes}"`);
  if (test && given.has('operate')) throw new CommandError('a test key cannot operate, which acts on real invoices');
  return known;
}

async function list(options: CommonOptions): Promise<void> {
  const keys = await withLedger(await loadSettings(options), listKeys);
  if (options.json) return printJson({ keys });
  if (keys.length === 0) return print('There are no keys. Make one with `keys create NAME`.\n');
  const rows = keys.map(({ id, name, account, scopes, mode, created_at, revoked_at }) => {
    return [id, name, account, scopes.join(), mode, created_at.slice(0, 10), revoked_at?.slice(0, 10) ?? ''];
  });
  return print(table([['id', 'name', 'account', 'scopes', 'mode', 'created', 'revoked'], ...rows]));
}

async function revoke(idOrName: string, options: CommonOptions): Promise<void> {
  const revoked = await withLedger(await loadSettings(options), async (ledger) => {
    const key = theKey(await listKeys(ledger), idOrName);
    return key.revoked_at === null ? revokeKey(ledger, key, operatorName()) : key;
  });
  return options.json ? printJson(revoked) : print(`${revoked.id} (${revoked.name}) is revoked.\n`);
}

/** During a rotation two keys may share a name, and then only the id will do. */
function theKey(keys: KeyInfo[], idOrName: string): KeyInfo {
  const matches = keys.filter(({ id, name }) => id === idOrName || name === idOrName);
  const valid = matches.filter((key) => key.revoked_at === null);
  if (valid.length > 1) {
    throw new CommandError(`several keys have that name. Give one id: ${valid.map((key) => key.id).join(', ')}`);
  }
  const key = valid[0] ?? matches.at(-1);
  if (!key) throw new CommandError('no key has that id or name. See `keys list`.');
  return key;
}

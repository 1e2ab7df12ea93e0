import { ROLES, type Role } from '@ksef-pipeline/engine/sync/roles';
import { readSyncState, type SyncResult, syncFeed } from '@ksef-pipeline/engine/sync/sync';
import { count, counted } from '@ksef-pipeline/engine/words';
import { type Command, Option } from 'commander';
import pLimit from 'p-limit';
import { contextOption, contextsToRead, whileReading } from '../downloads/reading.ts';
import { CommandError, EXIT_INPUT_FAILED } from '../failure.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { ksefDay } from '../options/values.ts';
import { print, printJson } from '../report/output.ts';
import { withProgress } from '../report/progress.ts';
import { printable, table } from '../report/text.ts';
import { type Runtime, withRuntime } from '../runtime.ts';
import { loadSettings } from '../settings/load.ts';

interface Options extends CommonOptions {
  context?: string;
  role?: Role[];
  from?: string;
}

interface Report {
  downloaded: number;
  without_xml: number;
  feeds: SyncResult[];
}

const CONTEXTS_AT_ONCE = 8;

export function define(command: Command): void {
  command
    .addOption(contextOption())
    .addOption(new Option('--role <roles...>', 'only these roles (default: KSEF_SYNC_ROLES)').choices(ROLES))
    .option('--from <date>', 'the first day to download (default: KSEF_SYNC_FROM)', ksefDay);
  commonOptions(command).action(async (options: Options) => {
    const settings = await loadSettings(options);
    const report = await withRuntime(settings, { role: 'reader', small: true }, (runtime) => sync(runtime, options));
    await (options.json ? printJson(report) : print(reportText(report)));
    const failures = report.feeds.filter((feed) => feed.error !== null);
    const causes = failures.map(({ context, role, error }) => printable(`${context} as ${role}: ${error}`));
    if (causes.length > 0) throw new CommandError(`not everything was downloaded.\n  ${causes.join('\n  ')}`);
    if (report.without_xml > 0) process.exitCode = EXIT_INPUT_FAILED;
  });
}

async function sync({ engine, ledger, settings, archive }: Runtime, options: Options): Promise<Report> {
  const contexts = contextsToRead(engine, options.context);
  const { from = settings.sync.from, role: roles = settings.sync.roles } = options;
  let downloaded = 0;
  const onStored = (stored: number): void => {
    downloaded += stored;
  };
  const progress = () => ({ share: undefined, text: `${counted(downloaded, 'invoice')} downloaded` });

  const feeds = await whileReading((reading) =>
    withProgress(progress, () =>
      pLimit(CONTEXTS_AT_ONCE).map(contexts, async (context) => {
        const results: SyncResult[] = [];
        for (const role of new Set(roles)) {
          results.push(await syncFeed(engine, { context, role }, { ...reading, archive, from, onStored }));
        }
        return results;
      }),
    ),
  );
  const owed = (await readSyncState(ledger)).owed.filter(({ context }) => contexts.includes(context));
  return { downloaded, without_xml: owed.reduce((sum, one) => sum + one.count, 0), feeds: feeds.flat() };
}

function reportText({ downloaded, without_xml, feeds }: Report): string {
  const rows = feeds.map((feed) => [feed.context, feed.role, count(feed.downloaded), feed.synced_through]);
  const owed = `KSeF lists ${counted(without_xml, 'invoice')} whose XML it has not given. The next sync asks again.\n`;
  return (
    table([['context', 'role', 'downloaded', 'complete until'], ...rows], [2]) +
    `${counted(downloaded, 'invoice')} downloaded.\n${without_xml > 0 ? owed : ''}`
  );
}

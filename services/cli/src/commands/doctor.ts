import { counted } from '@ksef-pipeline/engine/words';
import type { Command } from 'commander';
import { checkLatarnia, describeRoutes } from '../doctor/check-network.ts';
import { checkSellers } from '../doctor/check-sellers.ts';
import { checkArchiveStore, checkLedger } from '../doctor/check-storage.ts';
import { attempt, type Finding, failure, ok } from '../doctor/finding.ts';
import { EXIT_CANNOT_WORK, EXIT_INPUT_FAILED, messageOf } from '../failure.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { print, printJson } from '../report/output.ts';
import { paint, printable } from '../report/text.ts';
import { type Runtime, withRuntime } from '../runtime.ts';
import { loadSettings } from '../settings/load.ts';
import type { Settings } from '../settings/schema.ts';

const MARKS = { ok: paint('green', 'ok  '), warning: paint('yellow', 'warn'), failure: paint('red', 'FAIL') };

export function define(command: Command): void {
  commonOptions(command).action(async (options: CommonOptions) => {
    const findings = await loadSettings(options).then(examine, (error) => {
      process.exitCode = EXIT_CANNOT_WORK;
      return [failure('settings', messageOf(error), 'Mend them, and run `doctor` again for the other checks.')];
    });
    const isWell = findings.every(({ level }) => level !== 'failure');
    await (options.json ? printJson({ ok: isWell, findings }) : print(findingsText(findings)));
    if (!isWell) process.exitCode ??= EXIT_INPUT_FAILED;
  });
}

async function examine(settings: Settings): Promise<Finding[]> {
  // The findings say all that the log would.
  const quiet: Settings = {
    ...settings,
    process: { ...settings.process, logLevel: settings.process.logLevel ?? 'silent' },
  };
  const remedy = 'The other checks need the ledger and the proxy setting, so run `doctor` again after this.';
  return [
    ok('settings', `KSeF (${settings.ksef.environment}), ${counted(settings.sellers.length, 'seller')}`),
    ...(await attempt('start', remedy, () => withRuntime(quiet, { role: 'reader' }, runChecks))),
  ];
}

async function runChecks(runtime: Runtime): Promise<Finding[]> {
  const { settings, transport } = runtime;
  const { signal } = new AbortController();
  // First and alone, so that the others do not slow its write.
  const ledger = await attempt('ledger', 'Check that it is writable and has room.', () => checkLedger(runtime));
  const others = await Promise.all([
    checkArchiveStore(runtime),
    describeRoutes(settings),
    attempt('KSeF', 'Run `doctor` again once the ledger works: it keeps the budgets.', () =>
      checkSellers(runtime, signal),
    ),
    checkLatarnia(settings, transport, signal),
    attempt('Kafka', 'Mend the KAFKA settings.', () => checkKafka(runtime)),
  ]);
  return [...ledger, ...others.flat()];
}

async function checkKafka(runtime: Runtime): Promise<Finding[]> {
  if (runtime.settings.kafka.brokers === undefined) return [];
  const { checkTopics } = await import('@ksef-pipeline/kafka/check-topics');
  const { kafkaSettingsOf } = await import('../serve/kafka.ts');
  const findings = await checkTopics(kafkaSettingsOf(runtime), runtime.log);
  return findings.map((finding) => ({ ...finding, subject: `Kafka ${finding.subject}` }));
}

function findingsText(findings: Finding[]): string {
  const lines = findings.map(({ level, subject, message, remedy }) => {
    const text = message.split('\n').map(printable).join('\n      ');
    return `${MARKS[level]}  ${paint('bold', printable(subject))}: ${text}\n${remedy ? `      ${printable(remedy)}\n` : ''}`;
  });
  const total = (level: Finding['level']): string =>
    counted(findings.filter((one) => one.level === level).length, level);
  return `${lines.join('')}\n${total('failure')}, ${total('warning')}\n`;
}

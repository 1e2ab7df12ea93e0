import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { topicFiles } from '@ksef-pipeline/api/schemas/topics';
import { loadSettings } from '@ksef-pipeline/cli/settings/load';
import { DEAD_LETTER_HEADERS } from '@ksef-pipeline/kafka/publish/messages';
import { expect, test } from 'vitest';

const BIOME = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');

// To rewrite the files, run this test with --update.
test('docs/schemas is current', async () => {
  const { kafka } = await loadSettings({}, { KSEF_URL: 'http://127.0.0.1/v2' });
  const files = topicFiles({
    invoices: {
      address: kafka.topics[0].name,
      setting: 'KAFKA_TOPIC',
      action: 'receive',
      about: 'Invoices to register. A value may also be bare XML, with the other fields as ksef-* headers.',
      payload: 'event',
    },
    outcomes: {
      address: kafka.outcomeTopic,
      setting: 'KAFKA_OUTCOME_TOPIC',
      action: 'send',
      about: "What became of each input, at least once, under the input's key.",
      payload: 'outcome',
      headers: ['ksef-account'],
    },
    deadLetters: {
      address: kafka.deadLetterTopic,
      setting: 'KAFKA_DEAD_LETTER_TOPIC',
      action: 'send',
      about: 'Invalid records as they came, with the reason in headers.',
      headers: Object.values(DEAD_LETTER_HEADERS),
    },
    downloads: {
      address: kafka.downloadTopic,
      setting: 'KAFKA_DOWNLOAD_TOPIC',
      action: 'send',
      about: 'Invoices downloaded from KSeF, keyed by KSeF number.',
      payload: 'download',
    },
    accountEvents: {
      address: kafka.eventTopic ?? null,
      setting: 'KAFKA_EVENT_TOPIC',
      action: 'send',
      about: 'Events of accounts, keyed by account.',
      payload: 'account-event',
    },
  });
  for (const [name, content] of Object.entries(files)) {
    const format = [BIOME, 'format', `--stdin-file-path=${name}`];
    const text = execFileSync(process.execPath, format, { input: JSON.stringify(content, null, 2), encoding: 'utf8' });
    await expect(text).toMatchFileSnapshot(`../../docs/schemas/${name}`);
  }
});

import { expect, test } from 'vitest';
import { options, scriptedKsef } from '../test/scripted-ksef.ts';
import { readAnnouncements } from './latarnia.ts';

const at = (day) => `2027-01-0${day}T00:00:00+00:00`;
const atMs = (day) => Date.parse(at(day));
const message = (eventId, category, type, start, end, version = 1) => ({
  eventId,
  category,
  type,
  version,
  start: at(start),
  end: end && at(end),
  published: at(1),
});

function read(reply) {
  const { setup, script } = scriptedKsef();
  script('GET https://latarnia.example/messages', reply);
  return readAnnouncements({ url: 'https://latarnia.example/', transport: setup.transport, ...options });
}

test('each event gives one announcement, from its last word', async () => {
  const body = [
    message(3, 'TOTAL_FAILURE', 'FAILURE_START', 8),
    message(2, 'FAILURE', 'FAILURE_END', 5, 6),
    message(2, 'FAILURE', 'FAILURE_START', 5, undefined, 2),
    message(1, 'MAINTENANCE', 'MAINTENANCE_ANNOUNCEMENT', 2, 4, 2),
    message(1, 'MAINTENANCE', 'MAINTENANCE_ANNOUNCEMENT', 2, 3),
    message(4, 'A_NEW_CATEGORY', 'NEWS', 9),
  ];
  expect((await read({ body })).value).toEqual([
    { kind: 'unavailability', startMs: atMs(2), endMs: atMs(4) },
    { kind: 'failure', startMs: atMs(5), endMs: atMs(6) },
    { kind: 'total_failure', startMs: atMs(8), endMs: null },
  ]);
});

test.each([{ status: 502, body: [] }, { body: '<html>' }, { body: [{ category: 'FAILURE' }] }, new Error('reset')])(
  'a broken service is unknown, never an empty list (%#)',
  async (reply) => {
    expect((await read(reply)).kind).toBe('unknown');
  },
);

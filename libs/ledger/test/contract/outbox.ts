import { expect, test } from 'vitest';
import { announceEvents, moveCursor, openCursor, pruneOutbox, readOutbox, readOutboxLag } from '../../src/outbox.ts';
import type { Fixture } from '../contract.ts';

export function contract(fixture: Fixture) {
  const announce = (name: string) => fixture.ledger.write((tx) => announceEvents(tx, name, 'shop', [{ name }]));
  const namesAfter = async (position: number) =>
    (await readOutbox(fixture.ledger, position, 9)).map(({ name }) => name);
  const pruneAll = () => fixture.ledger.write((tx) => pruneOutbox(tx, tx.nowMs + 1000));

  test('starts a new subscriber at the end, and prunes only what every subscriber has had', async () => {
    const { ledger } = fixture;
    await announce('first');
    const position = await ledger.write((tx) => openCursor(tx, 'kafka'));
    expect(await readOutboxLag(ledger)).toEqual([{ name: 'kafka', oldest_at_ms: null }]);
    await announce('second');
    await announce('third');
    expect(await ledger.write((tx) => openCursor(tx, 'kafka'))).toBe(position);
    expect(await namesAfter(position)).toEqual(['second', 'third']);
    const [second, third] = await readOutbox(ledger, position, 2);
    await ledger.write((tx) => moveCursor(tx, 'kafka', second?.id ?? 0));
    expect(await readOutboxLag(ledger)).toEqual([{ name: 'kafka', oldest_at_ms: third?.at_ms }]);
    await pruneAll();
    expect(await namesAfter(0)).toEqual(['third']);
  });

  test('prunes by age alone when nobody subscribes', async () => {
    await announce('first');
    await fixture.ledger.write((tx) => pruneOutbox(tx, tx.nowMs - 3_600_000));
    expect(await namesAfter(0)).toEqual(['first']);
    await pruneAll();
    expect(await namesAfter(0)).toEqual([]);
  });
}

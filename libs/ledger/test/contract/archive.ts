import { expect, test } from 'vitest';
import {
  countDueSessions,
  markInputs,
  readDueInputs,
  readDueSessions,
  readMemberSizes,
  readMembers,
} from '../../src/archive/due.ts';
import { markArchived, markUnarchived, readFileKeys, whichAreCurrent } from '../../src/archive/files.ts';
import { readFilesOfSession, readSegments, readUpoPlaces } from '../../src/archive/places.ts';
import { markPruned, readPrunable, readSegmentIds, readSegmentIdsOf, thinSegments } from '../../src/archive/prune.ts';
import {
  deleteUpo,
  forgetInputFiles,
  markSessionsPurging,
  purgeInputs,
  readCandidates,
  readSessionsByReference,
  readStaleSessions,
  readUnneededUpos,
  rearchiveInputs,
  reviseSessionsPurged,
} from '../../src/archive/purge.ts';
import { forgetFlow, insertRestoredSession, whichInvoicesExist } from '../../src/archive/restore.ts';
import { readFlow } from '../../src/flow.ts';
import { encodeSegment } from '../../src/segment-codec.ts';
import { insertSegments, readBody } from '../../src/segments.ts';
import { insertSession } from '../../src/sessions.ts';
import { keepUpo, readUpoPages } from '../../src/upos.ts';
import type { Fixture } from '../contract.ts';
import { BATCH, FAR_MS, idsOf, invoice, SELLER, store, twinOf } from '../rows.ts';

export function contract(fixture: Fixture) {
  const due = async () => idsOf(await readDueSessions(fixture.ledger, { afterId: 0, patientSinceMs: 0, limit: 9 }));

  /** An ended session with an accepted and a rejected invoice in one segment, a twin, and a UPO. */
  async function endedSession() {
    const { ledger } = fixture;
    const session = await ledger.write(async (tx) => {
      await insertSegments(tx, [{ id: 2 ** 50, raw_size: 4, bytes: encodeSegment(Buffer.from('aabb')) }]);
      await keepUpo(tx, { session_reference: 'S', page: 1, bytes: Uint8Array.of(1) });
      return insertSession(tx, { ...BATCH, lane: 'batch', state: 'settled', reference: 'S', ended_at_ms: 5 });
    });
    const member = { session_id: session.id, segment_id: 2 ** 50, body_size: 2, settled_at_ms: 5 };
    const rejected = { status: 'rejected', body_offset: 2, unresolved: 1 } as const;
    await store(
      ledger,
      invoice(1, { ...member, status: 'accepted' }),
      invoice(2, { ...member, ...rejected }),
      invoice(3, twinOf(1)),
    );
    const file = {
      key: 'sent/S',
      context: SELLER,
      day: '2027-01-04',
      session_id: session.id,
      size: 9,
      bodies: 2,
      blocks: '[]',
    };
    const upos = [{ session_reference: 'S', page: 1, key: file.key, byte_offset: 0, size: 1 }];
    return { session, file, upos, archive: () => ledger.write((tx) => markArchived(tx, session, [{ file, upos }])) };
  }

  test('says what is due for the archive, and where it lies once it is there', async () => {
    const { ledger } = fixture;
    const { session, file, upos, archive } = await endedSession();
    expect([await due(), await countDueSessions(ledger)]).toEqual([[session.id], { count: 1, oldest_at_ms: 5 }]);
    expect(idsOf(await readMembers(ledger, session.id, 1, 9, 9))).toEqual([2]);
    expect(idsOf(await readMemberSizes(ledger, session.id))).toEqual([1, 2]);
    expect(idsOf(await readDueInputs(ledger, 0, 9))).toEqual([3]);
    await archive();
    await ledger.write((tx) => markInputs(tx, [3], 1));
    expect([await due(), await readDueInputs(ledger, 0, 9)]).toEqual([[], []]);
    expect([await readFilesOfSession(ledger, session.id), await readUpoPlaces(ledger, 'S')]).toEqual([[file], upos]);
    expect(await readFileKeys(ledger, '', 9)).toEqual([file.key]);
    expect(await whichAreCurrent(ledger, [file.key, 'other'])).toEqual(new Set([file.key]));
    await ledger.write((tx) => markUnarchived(tx, session.id));
    expect(await due()).toEqual([session.id]);
  });

  test('prunes the accepted bodies and the UPO, and keeps the rest', async () => {
    const { ledger } = fixture;
    const { session, archive } = await endedSession();
    await archive();
    expect(await readPrunable(ledger, FAR_MS, 0, 9)).toEqual([{ id: session.id, revision: 1 }]);
    const ids = await readSegmentIdsOf(ledger, session.id);
    expect([await readSegmentIds(ledger, 0, 9), idsOf(await readSegments(ledger, ids))]).toEqual([
      [2 ** 50],
      [2 ** 50],
    ]);
    await ledger.write((tx) => thinSegments(tx, ids, session.id).then(() => markPruned(tx, session)));
    expect(String(await readBody(ledger, { segment_id: 2 ** 50, body_offset: 0, body_size: 4 }))).toBe('\0\0bb');
    expect([await readUpoPages(ledger, 'S'), await readPrunable(ledger, FAR_MS, 0, 9)]).toEqual([[], []]);
  });

  test('purges what has ended, and nothing that is owed', async () => {
    const { ledger } = fixture;
    const { session, archive } = await endedSession();
    await archive();
    await store(ledger, invoice(4, { status: 'invalid', claim: null, settled_at_ms: 5, error: '{}' }));
    const verdicts = async () => (await readCandidates(ledger, FAR_MS, 0, 9)).map(({ verdict }) => verdict);
    expect(await verdicts()).toEqual(['purge', 'owed', 'purge', 'purge']);
    const old = (await readCandidates(ledger, FAR_MS, 0, 9)).filter(({ verdict }) => verdict === 'purge');
    await ledger.write(async (tx) => {
      await purgeInputs(tx, old);
      await rearchiveInputs(tx, old);
      await forgetInputFiles(tx, { before: '2030-01-01', beforeMs: FAR_MS, context: SELLER });
      await reviseSessionsPurged(tx);
    });
    expect([await verdicts(), await due()]).toEqual([['purged', 'owed', 'purged'], [session.id]]);
    expect((await readSessionsByReference(ledger, ['S'])).get('S')).toMatchObject({ is_purged: 0 });
    expect(await readUnneededUpos(ledger)).toEqual(['S']);
    await ledger.write((tx) => deleteUpo(tx, 'S'));
    expect(await readUnneededUpos(ledger)).toEqual([]);
  });

  test('finds the sessions whose files hold more than their members do', async () => {
    const { ledger } = fixture;
    const { session, archive } = await endedSession();
    await archive();
    const stale = (context?: string) => readStaleSessions(ledger, { before: '2030-01-01', beforeMs: FAR_MS, context });
    expect([await stale(), await stale(SELLER), await stale('other')]).toEqual([[session.id], [session.id], []]);
    await ledger.write((tx) => markSessionsPurging(tx, [session.id]));
    expect(await stale()).toEqual([]);
    await ledger.write((tx) => tx.db.updateTable('invoices').set({ session_id: null }).where('id', '=', 2).execute());
    expect(await stale()).toEqual([session.id]);
  });

  test('restores a session once, as archived', async () => {
    const { ledger } = fixture;
    const { session } = await endedSession();
    const restored = { ...session, id: session.id + 1, reference: 'R' };
    for (const isPurged of [true, false]) await ledger.write((tx) => insertRestoredSession(tx, restored, isPurged));
    expect((await readSessionsByReference(ledger, ['R'])).get('R')).toMatchObject({ is_purged: 1 });
    expect(await whichInvoicesExist(ledger, [1, 9])).toEqual(new Set([1]));
    await ledger.write(forgetFlow);
    expect(await readFlow(ledger, 0, 5000)).toEqual([]);
  });
}

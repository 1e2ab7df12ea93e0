import { hash } from 'node:crypto';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { expect, test } from 'vitest';
import { event, MINUTE_MS, SELLER, simulate } from './rig.ts';

test('the same bytes are sent once, and each input hears under its own client_ref and key', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    const heard = [];
    await node.engine.subscribe('test', async (entries) => heard.push(...entries.flatMap((entry) => entry.notices)));
    const xml = rig.xml();
    const first = await node.send([
      event({ xml, client_ref: 'a' }),
      event({ xml, client_ref: 'a' }),
      event({ xml }, 'aw=='),
    ]);
    const later = await node.send([event({ xml, client_ref: 'b' })]);
    await rig.clock.sleep(1);
    const { ksefNumber } = rig.simulator.accepted()[0];
    expect(first[1]).toEqual(first[0]);
    expect([...first, ...later].map((outcome) => outcome.ksef_number)).toEqual(Array(4).fill(ksefNumber));
    expect(heard.map(({ outcome, key }) => [outcome.client_ref, key, outcome.ksef_number])).toEqual([
      ['a', null, ksefNumber],
      [null, 'aw==', ksefNumber],
      ['b', null, ksefNumber],
    ]);
    expect(rig.simulator.sessions()).toMatchObject([{ invoiceCount: 1 }]);
    expect((await node.engine.status()).invoices.accepted).toBe(1);
  }));

test.for([
  ['duplicate_number', { number: 'A' }, {}],
  ['client_ref_reused', {}, { client_ref: 'r' }],
])('a rival is held until the first is final: %s if that is accepted, and sent if not', async ([code, xml, fields]) => {
  for (const isFirstRejected of [false, true]) {
    await simulate({}, async (rig) => {
      const node = await rig.start();
      const ids = await node.record(rig.inputs(3, fields, xml));
      const waiting = await node.engine.outcomes(ids);
      expect(waiting.map(({ status }) => status)).toEqual(['queued', 'held', 'held']);
      if (isFirstRejected) rig.simulator.setFault('invoice_rejected', { hashes: [waiting[0].hash] });
      await node.engine.sendNow();
      const ends = (await node.engine.waitFor(ids)).map(({ status, error }) => error?.code ?? status);
      expect(ends).toEqual(isFirstRejected ? ['450', 'accepted', code] : ['accepted', code, code]);
      expect(rig.simulator.duplicatesReceived).toBe(0);
    });
  }
});

test('a failed invoice is unresolved, with a deadline, until a mended one takes its number or client_ref', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    const broken = rig.xml({ number: 'A' }).replace('<KodWaluty>PLN', '<KodWaluty>zł');
    const failed = await node.send([event({ xml: broken }), event({ xml: 'not XML', client_ref: 'r' })]);
    expect(failed.map(({ error }) => error.code)).toEqual(['schema', 'not_xml']);
    // 6 January is a holiday.
    expect(failed[0].deadline).toMatch(/^2027-01-07T2[23]:/);
    expect((await node.engine.status()).unresolved).toBe(2);
    await node.send([event({ xml: rig.xml({ number: 'A' }) }), event({ xml: rig.xml(), client_ref: 'r' })]);
    expect(await node.engine.status()).toMatchObject({ unresolved: 0, invoices: { accepted: 2, invalid: 2 } });
  }));

test('a local refusal is checked afresh, so tomorrow an invoice of tomorrow goes', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    const inputs = rig.inputs(1, {}, { issueDate: '2027-01-06' });
    expect(await node.send(inputs)).toMatchObject([{ error: { code: 'issue_date_future' } }]);
    await rig.clock.sleep(24 * 60 * MINUTE_MS);
    expect(await node.send(inputs)).toMatchObject([{ status: 'accepted' }]);
  }));

test('invoices dated before the cut-off are held, and go once it is moved', () =>
  simulate({}, async (rig) => {
    const strict = await rig.start({ settings: { issuedNotBefore: '2027-01-01' } });
    const [old, fresh] = await strict.send([...rig.inputs(1, {}, { issueDate: '2026-12-31' }), ...rig.inputs(1)]);
    expect([old.error.code, fresh.status]).toEqual(['issued_too_early', 'accepted']);
    await strict.kill();
    const lenient = await rig.start({ settings: { issuedNotBefore: '2026-12-01' } });
    expect(await lenient.finals([old.id])).toMatchObject([{ status: 'accepted', invoicing_mode: 'offline' }]);
  }));

test('a correction that lacks the KSeF number of an original here is held, told the number, and replaced when mended', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    const correction = (corrects) =>
      event({ xml: rig.xml({ number: `K/${corrects.number}`, corrects }), client_ref: `k-${corrects.number}` });
    const [held, original, foreign] = await node.send([
      correction({ number: 'A' }),
      event({ xml: rig.xml({ number: 'A' }) }),
      correction({ number: 'from before KSeF' }),
    ]);
    expect(foreign.status).toBe('accepted');
    const error = { code: 'correction_reference', details: { original_ksef_number: original.ksef_number } };
    expect(held).toMatchObject({ status: 'held', error });
    expect(held.error.message).toContain(original.ksef_number);
    const mended = await node.send([correction({ number: 'A', ksefNumber: original.ksef_number })]);
    expect(mended).toMatchObject([{ status: 'accepted' }]);
    expect(await node.engine.outcomes([held.id])).toMatchObject([{ status: 'cancelled', error: { code: 'replaced' } }]);
  }));

test('an event may point to its invoice, and a fetch that fails acknowledges nothing', () =>
  simulate({}, async (rig) => {
    const bodies = { 's3://bucket/a': Buffer.from(rig.xml()), 's3://bucket/gone': { refusal: 'No such object' } };
    const fetchBody = async (url) => bodies[url] ?? Promise.reject(new Error('S3 is away'));
    const node = await rig.start({ setup: { fetchBody } });
    const outcomes = await node.send([...rig.inputs(1), ...Object.keys(bodies).map((xml_s3) => event({ xml_s3 }))]);
    expect(outcomes.map(({ status, error }) => error?.message ?? status)).toEqual([
      'accepted',
      'accepted',
      'No such object',
    ]);
    // The first keeps the inspector busy, so the other two share a chunk.
    const calls = [rig.inputs(1), [event({ xml_s3: 's3://bucket/b' })], rig.inputs(1)].map(node.record);
    expect(await Promise.allSettled(calls)).toMatchObject([
      { status: 'fulfilled' },
      { reason: { message: 'S3 is away' } },
      { status: 'fulfilled' },
    ]);
  }));

test('a correction is held although its original comes after it, if that is before the batch', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    const ids = await node.record(rig.inputs(1, {}, { corrects: { number: 'A' } }));
    await node.send(rig.inputs(1, {}, { number: 'A' }));
    expect(await node.engine.outcomes(ids)).toMatchObject([{ error: { code: 'correction_reference' } }]);
    expect(rig.simulator.accepted()).toMatchObject([{ invoiceNumber: 'A' }]);
  }));

test("a held invoice's twin gives up its client_ref to the mended invoice in the same chunk", () =>
  simulate({}, async (rig) => {
    const node = await rig.start({ settings: { issuedNotBefore: '2027-01-01' } });
    const xml = rig.xml({ number: 'A', issueDate: '2026-12-31' });
    await node.record([event({ xml })]);
    const outcomes = await node.send([
      event({ xml, client_ref: 'r' }),
      event({ xml: rig.xml({ number: 'A' }), client_ref: 'r' }),
    ]);
    expect(outcomes.map(({ status }) => status)).toEqual(['cancelled', 'accepted']);
  }));

test('the same bytes may mend an unknown context or add a flag, and the first input coming again undoes neither', () =>
  simulate({}, async (rig) => {
    const node = await rig.start();
    const xml = rig.xml();
    const wrong = event({ xml, context: '5265877635' });
    expect(await node.send([wrong])).toMatchObject([{ error: { code: 'unknown_seller' } }]);
    const ids = await node.record([event({ xml }), wrong]);
    expect(await node.engine.outcomes(ids)).toMatchObject(Array(2).fill({ status: 'queued', lane: 'batch' }));
    await node.record([event({ xml, urgent: true, offline: true }), wrong]);
    expect(await node.finals(ids)).toMatchObject(Array(2).fill({ lane: 'online', invoicing_mode: 'offline' }));
    expect((await node.engine.status()).invoices).toMatchObject({ accepted: 1, held: 0, queued: 0 });
  }));

test("sellers' mixed inputs get neighbouring ids, and each keeps its own order, bytes and refusal", () =>
  simulate({}, async (rig) => {
    const other = sampleNip(2);
    const node = await rig.start({ contexts: [SELLER, other] });
    const of = (sellerNip) => rig.inputs(1, {}, { sellerNip })[0];
    const broken = event({ xml: rig.xml({ sellerNip: other }).replace('<P_15>', '<P_15>x') });
    const garbage = event({ xml: 'garbage' });
    const inputs = [of(SELLER), broken, of(SELLER), of(other), garbage, of(other), of(SELLER), of(other)];
    const outcomes = await node.send(inputs);
    const ids = outcomes.map(({ id }) => id);
    expect(ids.map((id) => id - ids[0])).toEqual([0, 2, 1, 3, 4, 5, 7, 6]);
    const numbers = new Map(rig.simulator.accepted().map(({ hash, ksefNumber }) => [hash, ksefNumber]));
    const hashes = inputs.map(({ value }) => hash('sha256', JSON.parse(value).xml, 'base64'));
    expect(numbers.size).toBe(6);
    expect(outcomes.map((outcome) => outcome.ksef_number)).toEqual(hashes.map((one) => numbers.get(one) ?? null));
    const refused = await node.engine.refusedInputs(ids);
    expect([1, 4].map((at) => Buffer.from(refused.get(ids[at]).value))).toEqual([broken.value, garbage.value]);
  }));

import { expect, test } from 'vitest';
import { readUpo } from './upo.ts';

const entry = (number, mode = '<TrybWysylki>Offline</TrybWysylki>') => `
  <Dokument>
    <NipSprzedawcy>1197690766</NipSprzedawcy>
    <NumerKSeFDokumentu>${number}</NumerKSeFDokumentu>
    <NumerFaktury>Ż &lt;/Dokument&gt; <![CDATA[</Dokument><Dokument>]]></NumerFaktury>
    <DataNadaniaNumeruKSeF>2027-01-04T11:00:00.084+01:00</DataNadaniaNumeruKSeF>
    <SkrotDokumentu>1e5&#43;/=</SkrotDokumentu>${mode}
  </Dokument>`;

const upo = (entries) => `<?xml version="1.0" encoding="utf-8"?>
<Potwierdzenie xmlns="http://upo.schematy.mf.gov.pl/KSeF/v4-3">
  <NumerReferencyjnySesji>007</NumerReferencyjnySesji>${entries}
</Potwierdzenie>`;

const read = (xml) => readUpo(new TextEncoder().encode(xml));
const expected = (ksefNumber, mode = 'offline') => ({
  hash: '1e5+/=',
  ksefNumber,
  acceptedAtMs: Date.parse('2027-01-04T10:00:00.084Z'),
  mode,
});

test('entries are read in order, as text', () => {
  expect(read(upo(entry('01') + entry('02', '')))).toEqual({
    session: '007',
    entries: [expected('01'), expected('02', null)],
  });
});

test('one entry, a BOM and a namespace prefix make no difference', () => {
  const prefixed = upo(entry('01'))
    .replace(/<(\/?)(?=\w)/g, '<$1u:')
    .replace('xmlns=', 'xmlns:u=');
  expect(read(`\ufeff${prefixed}`)).toEqual({ session: '007', entries: [expected('01')] });
});

test("entries in KSeF's own spelling give the same result, alone or before others", () => {
  const plain = (number) =>
    entry(number)
      .replace(
        /<NumerFaktury>.*/,
        '<NumerFaktury>A &amp; B</NumerFaktury><DataWystawieniaFaktury>2027-01-04</DataWystawieniaFaktury><DataPrzeslaniaDokumentu>2027-01-04T10:00:00Z</DataPrzeslaniaDokumentu>',
      )
      .replace('&#43;', '+');
  expect(read(upo(plain('01') + plain('02')))).toEqual({ session: '007', entries: [expected('01'), expected('02')] });
  expect(read(upo(plain('01') + entry('02') + plain('03'))).entries).toEqual(
    ['01', '02', '03'].map((it) => expected(it)),
  );
  expect(read(upo(`<!--${plain('00')}-->${plain('01')}`)).entries).toEqual([expected('01')]);
});

test('a full page is read whole', () => {
  const numbers = Array.from({ length: 10_000 }, (_, i) => `K-${i}`);
  expect(read(upo(numbers.map((number) => entry(number)).join(''))).entries.map((it) => it.ksefNumber)).toEqual(
    numbers,
  );
});

test.each([
  ['nothing', ''],
  ['a firewall’s page', '<html><body>Blocked</body></html>'],
  ['broken XML', '<Potwierdzenie><'],
  ['a UPO with no entry', upo('')],
  ['an empty entry', upo('<Dokument/>')],
  ['an entry with no number', upo(entry('01') + entry(''))],
  ['an entry with a bad time', upo(entry('01').replace('2027-01-04T11', 'x'))],
])('%s is no UPO', (_, xml) => {
  expect(read(xml)).toBeUndefined();
});

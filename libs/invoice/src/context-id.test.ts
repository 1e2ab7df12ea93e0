import { expect, it } from 'vitest';
import { normalizeContext } from './context-id.ts';

it.each([
  ['1197690766', 'Nip', '1197690766'],
  [' pl 119-769-07-66', 'Nip', '1197690766'],
  ['11976-90766', 'Nip', '1197690766'],
  ['1197690766-12345', 'InternalId', '1197690766-12345'],
  ['PL119-769-07-66-00001', 'InternalId', '1197690766-00001'],
  ['1197690766-de123456789', 'NipVatUe', '1197690766-DE123456789'],
])('reads %j', (text, type, value) => {
  expect(normalizeContext(text)).toEqual({ type, value });
});

it.each(['', '1197690767', '119769076', '0000000000', '1197690766-1234', '1197690767-12345', '1197690766-US123456'])(
  'refuses %j',
  (text) => expect(normalizeContext(text)).toBeUndefined(),
);

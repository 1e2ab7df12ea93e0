import { expect, test } from 'vitest';
import { csvLine } from './csv.ts';

test('separates with semicolons, and quotes text', () => {
  expect(csvLine(['Żółć; "x"\ny', 'FV/1/2027', 12, true, null, ''])).toBe('"Żółć; ""x""\ny";"FV/1/2027";12;1;;""\r\n');
});

test.each(['=1+1', '+48', '-2+3', '@SUM(A1)', '\t=1', ' =1'])('keeps %j from running as a formula', (text) => {
  expect(csvLine([text])).toBe(`"'${text}"\r\n`);
});

test.each(['0012', '1799064000000001', '1/2027', '2027-01-04', '1e5', '1,50', 'maj/2027', '3-paź', 'PRAWDA'])(
  'keeps %j from becoming a number, a date or a truth value',
  (text) => {
    expect(csvLine([text])).toBe(`"\t${text}"\r\n`);
  },
);

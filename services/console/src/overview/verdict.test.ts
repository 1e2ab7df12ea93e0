import { expect, test } from 'vitest';
import { verdictOf } from './verdict.ts';

const held = (seller: string) => ({ kind: 'seller_held', severity: 'critical', seller });
const outage = (seller: string) => ({ kind: 'outage', severity: 'notice', seller });
const paused = (seller: string) => ({ kind: 'paused', severity: 'warning', seller });

test.for([
  [{ accepted: 5 }, 'good', 'Invoices are flowing'],
  [{ accepted: 5, concerns: [held('a'), outage('a')] }, 'critical', 'Invoices are not flowing for 1 of 2 sellers'],
  [{ accepted: 5, concerns: [outage('a'), outage('b')] }, 'warning', 'Invoices are not flowing'],
  [{ concerns: [paused('a'), held('b')] }, 'critical', 'Invoices are not flowing for 1 of 2 sellers'],
  [{ accepted: 5, concerns: [paused('a'), paused('b')] }, 'warning', 'Sending is paused'],
  [{ accepted: 5, concerns: [{ kind: 'storage' }] }, 'critical', 'New invoices are being refused'],
  [{ queued: 5, concerns: [{ kind: 'no_sender' }] }, 'critical', 'Invoices are waiting, and nothing sends them'],
  [{ failed: 5 }, 'warning', 'Invoices are failing, and none has been accepted lately'],
  [{ queued: 5 }, 'notice', 'Invoices are waiting to be sent'],
  [{}, 'notice', 'There is nothing to send'],
])('%j is %s', ([{ accepted = 0, failed = 0, queued = 0, concerns = [] }, tone, headline]) => {
  const invoices = { queued, sending: 0, held: 0 };
  const overview = { concerns, invoices, seller_count: 2, last_15_minutes: { accepted, failed } };
  expect(verdictOf(overview)).toEqual({ tone, headline });
});

import type { Input } from '@ksef-pipeline/engine/intake/input';
import { faultyInvoice } from '@ksef-pipeline/invoice/samples';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import type { FaultName, FaultSettings } from '@ksef-pipeline/simulator/faults/catalogue';
import { event, MINUTE_MS, type Rig } from './rig.ts';

/** Every fault of sending after which each invoice can still end by itself, with how often it may fire. */
const FAULTS: [FaultName, FaultSettings][] = [
  ['close_reply_lost', { probability: 0.5 }],
  ['close_500_processed', { probability: 0.5 }],
  ['close_502_ignored', { probability: 0.5 }],
  ['close_session_unknown', { probability: 0.5 }],
  ['part_lost', { probability: 0.3 }],
  ['closed_session_cancelled', { probability: 0.3 }],
  ['session_stuck', { count: 1, durationMs: 2 * HOUR_MS }],
  ['session_failed', { probability: 0.3 }],
  ['poison_invoice', { probability: 0.01 }],
  ['invoice_rejected', { probability: 0.1 }],
  ['invoice_status', { probability: 0.1 }],
  ['duplicate_other_invoice', { probability: 0.05 }],
  ['duplicate_wrong_session', { probability: 0.5 }],
  ['failed_list_short', { probability: 0.5 }],
  ['failed_without_number', {}],
  ['list_lag', { probability: 0.5 }],
  ['upo_late', { probability: 0.5 }],
  ['upo_link_html', { probability: 0.5 }],
  ['send_reply_lost', { probability: 0.3 }],
  ['online_maintenance', { probability: 0.1 }],
  ['gateway_html', { probability: 0.05 }],
  ['empty_403', { probability: 0.05 }],
  ['redirect_loop', { probability: 0.05 }],
  ['outage', { durationMs: 10 * MINUTE_MS }],
  ['fail_before', { probability: 0.1 }],
  ['fail_after', { probability: 0.1 }],
  ['fail_after', { probability: 0.03, mode: 'timeout' }],
  ['foreign_429', { probability: 0.02 }],
  ['unknown_fields', {}],
  ['access_token_expired', { probability: 0.05 }],
  ['refresh_token_revoked', { probability: 0.5 }],
  ['login_failed', { probability: 0.3 }],
  ['key_rotated', { probability: 0.1 }],
];

export function pick<T>({ random }: Rig, items: T[]) {
  return items[Math.floor(random() * items.length)];
}

export function drawFaults(rig: Rig) {
  const share = pick(rig, [0, 0.1, 0.2, 0.4]);
  return FAULTS.filter(() => rig.random() < share);
}

/** Mostly plain invoices, among them urgent, offline and faulty ones, repeats, twins and rivals. */
export function inputDrawer(rig: Rig, sellers: string[]) {
  const urgentShare = pick(rig, [0, 0.05, 0.3, 0.9]);
  const sent: { fields: Record<string, unknown>; sellerNip: string; number: string }[] = [];
  return (): Input => {
    const nth = sent.length;
    const earlier = pick(rig, sent.slice(-40));
    const dice = earlier ? rig.random() : 1;
    const { sellerNip, number } = dice < 0.2 ? earlier : { sellerNip: pick(rig, sellers), number: `FV/${nth}` };
    const urgent = rig.random() < urgentShare;
    const fields = {
      xml: rig.xml({ sellerNip, number }),
      client_ref: rig.random() < 0.7 ? `order-${nth}` : undefined,
      urgent,
      offline: rig.random() < 0.1,
      offline_fallback: urgent && rig.random() < 0.3,
    };
    if (dice < 0.05) Object.assign(fields, earlier.fields);
    else if (dice < 0.1) fields.xml = earlier.fields.xml;
    else if (dice < 0.15) Object.assign(fields, { xml: rig.xml({ sellerNip }), client_ref: earlier.fields.client_ref });
    else if (dice > 0.97) fields.xml = faultyInvoice({ seed: nth, sellerNip, number, issueDate: '2027-01-04' });
    sent.push({ fields, sellerNip, number });
    return event(fields);
  };
}

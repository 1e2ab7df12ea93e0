import type { Overview } from '../api/shapes.ts';
import { counted, number } from '../ui/format.ts';

export interface Verdict {
  tone: 'good' | 'notice' | 'warning' | 'critical';
  headline: string;
}

export function waitingIn({ invoices }: Pick<Overview, 'invoices'>): number {
  return invoices.queued + invoices.sending + invoices.held;
}

/** The one sentence that says whether invoices are flowing. Whatever stops them outranks what was accepted lately. */
export function verdictOf(overview: Overview): Verdict {
  const { concerns, seller_counts: sellers, last_15_minutes: recent } = overview;
  const has = (kind: string): boolean => concerns.some((concern) => concern.kind === kind);
  const share = (some: number): string =>
    some < sellers.all ? ` for ${number(some)} of ${counted(sellers.all, 'seller')}` : '';
  if (has('storage')) return { tone: 'critical', headline: 'New invoices are being refused' };
  if (sellers.stopped > 0) return { tone: 'critical', headline: `Invoices are not flowing${share(sellers.stopped)}` };
  if (has('no_sender')) return { tone: 'critical', headline: 'Invoices are waiting, and nothing sends them' };
  if (sellers.paused > 0) return { tone: 'warning', headline: `Sending is paused${share(sellers.paused)}` };
  if (recent.accepted > 0) return { tone: 'good', headline: 'Invoices are flowing' };
  if (recent.failed > 0)
    return { tone: 'warning', headline: 'Invoices are failing, and none has been accepted lately' };
  if (waitingIn(overview) > 0) return { tone: 'notice', headline: 'Invoices are waiting to be sent' };
  return { tone: 'notice', headline: 'There is nothing to send' };
}

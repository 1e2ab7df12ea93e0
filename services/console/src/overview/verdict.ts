import type { Concern, Overview } from '../api/shapes.ts';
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
  const { concerns, seller_count: all, last_15_minutes: recent } = overview;
  const of = (...kinds: Concern['kind'][]): Concern[] => concerns.filter(({ kind }) => kinds.includes(kind));
  const share = (some: Concern[]): string => {
    const sellers = new Set(some.map(({ seller }) => seller)).size;
    return sellers < all ? ` for ${number(sellers)} of ${counted(all, 'seller')}` : '';
  };
  const stops = of('seller_held', 'outage');
  if (of('storage').length > 0) return { tone: 'critical', headline: 'New invoices are being refused' };
  if (of('no_sender').length > 0) return { tone: 'critical', headline: 'Invoices are waiting, and nothing sends them' };
  if (stops.length > 0) {
    const tone = stops.some(({ severity }) => severity === 'critical') ? 'critical' : 'warning';
    return { tone, headline: `Invoices are not flowing${share(stops)}` };
  }
  if (of('paused').length > 0) return { tone: 'warning', headline: `Sending is paused${share(of('paused'))}` };
  if (recent.accepted > 0) return { tone: 'good', headline: 'Invoices are flowing' };
  if (recent.failed > 0)
    return { tone: 'warning', headline: 'Invoices are failing, and none has been accepted lately' };
  if (waitingIn(overview) > 0) return { tone: 'notice', headline: 'Invoices are waiting to be sent' };
  return { tone: 'notice', headline: 'There is nothing to send' };
}

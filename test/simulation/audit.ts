import type { Outcome } from '@ksef-pipeline/engine/outcome/outcome';
import type { Simulator } from '@ksef-pipeline/simulator/simulator';

export const CLEAN = {
  notFinal: [],
  wrongNumber: [],
  acceptedButNotSaid: [],
  groundlessFailure: [],
  strangers: [],
  duplicatesReceived: { batch: 0, online: 0 },
  own429s: 0,
};

/** Compares what we say of each input with the simulator's own record. It equals `CLEAN` when all is well. */
export function audit(outcomes: Outcome[], simulator: Simulator) {
  const held = simulator.accepted();
  const byHash = new Map(held.map((invoice) => [invoice.hash, invoice]));
  const numbers = new Set(held.map((invoice) => `${invoice.sellerNip} ${invoice.invoiceNumber}`));
  const refs = new Set(
    outcomes.filter(({ status }) => status === 'accepted').map((o) => `${o.seller_nip} ${o.client_ref}`),
  );
  const refusals = new Set(simulator.failed().map((invoice) => `${invoice.hash} ${invoice.code}`));
  const ours = new Set(outcomes.map((outcome) => outcome.hash));
  const where = (test: (outcome: Outcome) => boolean) => outcomes.filter(test);
  const isRefConflict = (outcome: Outcome) => outcome.error?.code === 'client_ref_reused';
  const hasGround = (outcome: Outcome) => {
    if (outcome.status === 'rejected') return refusals.has(`${outcome.hash} ${outcome.error.code}`);
    if (isRefConflict(outcome)) return refs.has(`${outcome.seller_nip} ${outcome.client_ref}`);
    return numbers.has(`${outcome.seller_nip} ${outcome.invoice_number}`);
  };
  const { duplicatesReceived, throttled } = simulator.summary();
  return {
    notFinal: where(({ status }) => ['queued', 'sending', 'held'].includes(status)),
    wrongNumber: where((o) => (o.status === 'accepted' ? byHash.get(o.hash)?.ksefNumber : null) !== o.ksef_number),
    acceptedButNotSaid: where((o) => byHash.has(o.hash) && o.status !== 'accepted' && !isRefConflict(o)),
    groundlessFailure: where((o) => (o.status === 'rejected' || o.status === 'conflict') && !hasGround(o)),
    strangers: held.filter((invoice) => !invoice.isPlanted && !ours.has(invoice.hash)),
    duplicatesReceived,
    own429s: throttled.own,
  };
}

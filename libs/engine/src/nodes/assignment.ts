import { hash } from 'node:crypto';
import { groupBy } from '@ksef-pipeline/ledger/bulk';
import type { Node } from '@ksef-pipeline/ledger/leases';

/**
 * Which node should hold each lease; every node works out the same answer. Services come before commands. Each duty
 * ranks the nodes by a hash and takes the first that has less than an even share, so few move when a node comes or goes.
 */
export function assignDuties(nodes: Node[]): Map<string, string> {
  const offers = nodes.flatMap((node) => node.duties.map((duty) => ({ duty, node })));
  const assigned = new Map<string, string>();
  const load = new Map<string, number>();
  const byDuty = [...groupBy(offers, (offer) => offer.duty)].sort(([a], [b]) => (a < b ? -1 : 1));
  const kindOf = (duty: string): string => duty.split(':')[0] ?? duty;
  const kinds = groupBy(byDuty, ([duty]) => kindOf(duty));
  for (const [duty, offered] of byDuty) {
    // KSeF takes one context's calls from many addresses for abuse. `send:` sorts, and so is placed, before `sync:`.
    const sender = duty.startsWith('sync:') && assigned.get(duty.replace('sync:', 'send:'));
    if (sender && offered.some(({ node }) => node.id === sender)) {
      assigned.set(duty, sender);
      continue;
    }
    const steady = offered.filter(({ node }) => node.steady);
    const ranked = (steady.length > 0 ? steady : offered)
      .map(({ node }) => ({ id: node.id, rank: hash('sha1', `${duty} ${node.id}`), key: `${kindOf(duty)} ${node.id}` }))
      .sort((a, b) => (a.rank < b.rank ? -1 : 1));
    const share = Math.ceil((kinds.get(kindOf(duty))?.length ?? 1) / ranked.length);
    const chosen = ranked.find(({ key }) => (load.get(key) ?? 0) < share) ?? ranked[0];
    if (!chosen) continue;
    load.set(chosen.key, (load.get(chosen.key) ?? 0) + 1);
    assigned.set(duty, chosen.id);
  }
  return assigned;
}

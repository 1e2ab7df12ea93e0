import type { Simulator } from '@ksef-pipeline/simulator/simulator';
import type { InputOutcome } from '../submit/submit-files.ts';

export interface Audit {
  held_by_ksef: number;
  unfinished: number;
  wrong_numbers: number;
  sent_twice: number;
  rate_limited: number;
  replies_lost: number;
}

/** Compares our outcomes with the simulator's own record. */
export function audit(outcomes: InputOutcome[], simulator: Simulator): Audit {
  const theirs = new Map(simulator.accepted().map(({ hash, ksefNumber }) => [hash, ksefNumber]));
  const ours = new Map(
    outcomes.filter(({ status }) => status === 'accepted').map((one) => [one.hash, one.ksef_number]),
  );
  const { duplicatesReceived } = simulator;
  return {
    held_by_ksef: theirs.size,
    unfinished: outcomes.filter(({ status }) => ['queued', 'sending', 'held'].includes(status)).length,
    wrong_numbers: [...new Set([...theirs.keys(), ...ours.keys()])].filter(
      (hash) => theirs.get(hash ?? '') !== ours.get(hash),
    ).length,
    sent_twice: duplicatesReceived,
    rate_limited: simulator.summary().throttled.own,
    replies_lost: simulator.faultsFired('close_reply_lost'),
  };
}

export function isClean({ unfinished, wrong_numbers, sent_twice, rate_limited }: Audit): boolean {
  return unfinished + wrong_numbers + sent_twice + rate_limited === 0;
}

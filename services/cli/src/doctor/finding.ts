import type { Finding } from '@ksef-pipeline/kafka/check-topics';
import { messageOf } from '../failure.ts';

export type { Finding };

export function ok(subject: string, message: string): Finding {
  return { subject, level: 'ok', message };
}

export function warning(subject: string, message: string, remedy: string): Finding {
  return { subject, level: 'warning', message, remedy };
}

export function failure(subject: string, message: string, remedy: string): Finding {
  return { subject, level: 'failure', message, remedy };
}

/** A check that throws is one more finding, and the other checks go on. */
export function attempt(subject: string, remedy: string, check: () => Promise<Finding[]>): Promise<Finding[]> {
  return check().catch((error) => [failure(subject, messageOf(error), remedy)]);
}

import { z } from 'zod';
import type { CallFailure } from './call.ts';
import { type Reply, unknown } from './exchange.ts';
import { parseJson, texts } from './replies.ts';
import { DAY_MS } from './time-units.ts';

const RETRY_AFTER_DEFAULT_MS = 60_000;
const RETRY_AFTER_MIN_MS = 1000;
const RETRY_AFTER_MAX_MS = DAY_MS;
const MESSAGE_LENGTH_MAX = 2000;

const text = z.string().catch('');

const problemErrors = z
  .object({ errors: z.array(z.object({ code: z.int(), description: text, details: texts })) })
  .transform((problem) => problem.errors);

const exceptionErrors = z
  .object({
    exception: z.object({
      exceptionDetailList: z.array(z.object({ exceptionCode: z.int(), exceptionDescription: text, details: texts })),
    }),
  })
  .transform(({ exception }) =>
    exception.exceptionDetailList.map((error) => ({
      code: error.exceptionCode,
      description: error.exceptionDescription,
      details: error.details,
    })),
  );

const badRequest = z.union([problemErrors, exceptionErrors]);

const forbidden = z.object({
  reasonCode: z.string(),
  detail: text,
  security: z.object({ requiredAnyOfPermissions: texts, incidentId: text, clientIp: text }).nullish().catch(null),
});

/** KSeF's own words for a status or an error, with its code. */
export function quote({
  code,
  description,
  details,
}: {
  code: number;
  description: string;
  details: string[];
}): string {
  const said = [description, ...details].filter(Boolean).map((text) => text?.replace(/\.$/, ''));
  return `${code} ${said.join('. ')}`.trim().slice(0, MESSAGE_LENGTH_MAX);
}

/** What a reply outside 2xx means. Only KSeF's own error bodies are believed: a gateway's say nothing of the effect. */
export function readFailure(reply: Reply, name: string, nowMs: number): CallFailure {
  if (reply.status === 429) return { kind: 'throttled', resumeAtMs: nowMs + retryAfterMs(reply, nowMs) };
  if (reply.status === 410) return { kind: 'refused', code: 410, message: `${name}: KSeF no longer keeps this result` };
  const failure = reply.status === 400 ? readRefusal(reply) : reply.status === 403 ? readDenial(reply) : undefined;
  return failure ?? unknown(`${name} answered ${reply.status}`);
}

function retryAfterMs({ headers }: Reply, nowMs: number): number {
  const value = headers['retry-after']?.trim() ?? '';
  // A date is on the sender's clock, so it is measured from the sender's own Date where there is one.
  const sentAtMs = Date.parse(headers.date ?? '') || nowMs;
  const waitMs = /^-?\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - sentAtMs;
  if (Number.isNaN(waitMs)) return RETRY_AFTER_DEFAULT_MS;
  return Math.min(Math.max(Math.ceil(waitMs), RETRY_AFTER_MIN_MS), RETRY_AFTER_MAX_MS);
}

function readRefusal(reply: Reply): CallFailure | undefined {
  const errors = badRequest.safeParse(parseJson(reply.body)).data ?? [];
  const message = errors.map(quote).join('; ').slice(0, MESSAGE_LENGTH_MAX);
  return errors[0] && { kind: 'refused', code: errors[0].code, message };
}

function readDenial(reply: Reply): CallFailure | undefined {
  const problem = forbidden.safeParse(parseJson(reply.body)).data;
  if (!problem) return undefined;
  const { reasonCode, detail, security } = problem;
  const denied = (reason: 'permission' | 'blocked', advice: string): CallFailure => ({
    kind: 'denied',
    reason,
    message: `${advice} (KSeF: ${reasonCode} ${detail})`.slice(0, MESSAGE_LENGTH_MAX),
  });
  switch (reasonCode) {
    case 'missing-permissions': {
      const needed = security?.requiredAnyOfPermissions.join(' or ') || 'a permission that this call needs';
      return denied('permission', `The login lacks ${needed}. Grant it in KSeF, or use credentials that have it.`);
    }
    case 'ip-not-allowed':
      return denied(
        'blocked',
        `KSeF does not allow this login from ${security?.clientIp || 'here'}. Call from one address.`,
      );
    case 'security-service-blocked':
      return denied(
        'blocked',
        `KSeF has blocked us. Contact the Ministry about incident ${security?.incidentId || '(no id)'}.`,
      );
    default:
      return denied(
        'permission',
        'KSeF does not allow this call for this login. Check the context and its permissions.',
      );
  }
}

import { STATUS_CODES } from 'node:http';
import { json, type Reply } from './exchange.ts';
import { timestamp } from './time.ts';

const EXCEPTIONS = {
  9101: 'Invalid document.',
  9102: 'No signature.',
  9103: 'Too many signatures.',
  9105: 'Invalid signature.',
  21001: 'Unreadable content.',
  21111: 'Invalid challenge.',
  21115: 'Invalid certificate.',
  21155: 'Too many invoices in the session.',
  21157: 'Wrong size of a part.',
  21161: 'Too many parts.',
  21164: 'No such invoice.',
  21165: 'The invoice is not available yet.',
  21166: 'A technical correction is not available.',
  21167: "The invoice's status allows no technical correction.",
  21173: 'No such session.',
  21175: 'No such export.',
  21178: 'No such UPO.',
  21180: "The session's status does not allow this.",
  21182: 'Too many exports in progress.',
  21183: 'The range begins after the high-water mark.',
  21184: 'The session takes no invoices for now.',
  21205: 'A part is missing.',
  21208: 'The time for upload and close has passed.',
  21301: 'Not authorised.',
  21304: 'No such authentication.',
  21401: 'The document does not fit its schema.',
  21402: 'Wrong file size.',
  21403: 'Wrong file hash.',
  21405: 'Invalid input.',
  21418: 'Malformed continuation token.',
  21470: 'Unknown or withdrawn public key.',
} as const;

type ExceptionCode = keyof typeof EXCEPTIONS;

/** Thrown by a route to answer with an error, in whichever format the caller asked for. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly extra: { code?: ExceptionCode; retryAfterSeconds?: number; fields?: object } = {},
  ) {
    super(detail);
  }
}

export function badRequest(code: ExceptionCode, detail: string): Refusal {
  return new Refusal(400, detail, { code });
}

interface Occasion {
  path: string;
  nowMs: number;
  traceId: string;
  wantsProblemDetails: boolean;
}

export function refusalReply(refusal: Refusal, occasion: Occasion): Reply {
  const hasOlderFormat = refusal.extra.code !== undefined || refusal.status === 429;
  const reply =
    hasOlderFormat && !occasion.wantsProblemDetails ? olderFormat(refusal, occasion) : problem(refusal, occasion);
  if (refusal.extra.retryAfterSeconds) reply.headers['retry-after'] = String(refusal.extra.retryAfterSeconds);
  return reply;
}

function problem({ status, message, extra }: Refusal, { path, nowMs, traceId }: Occasion): Reply {
  const errors = extra.code && [{ code: extra.code, description: EXCEPTIONS[extra.code], details: [message] }];
  const title = STATUS_CODES[status];
  const body = { title, status, instance: path, detail: message, errors, timestamp: timestamp(nowMs), traceId };
  return json(status, { ...body, ...extra.fields }, 'application/problem+json');
}

function olderFormat({ status, message, extra: { code } }: Refusal, { nowMs, traceId }: Occasion): Reply {
  const details = [message];
  if (!code) return json(status, { status: { code: status, description: STATUS_CODES[status], details } });
  const exceptionDetailList = [{ exceptionCode: code, exceptionDescription: EXCEPTIONS[code], details }];
  return json(status, { exception: { exceptionDetailList, serviceCode: traceId, timestamp: timestamp(nowMs) } });
}

import { BadRequest } from '@ksef-pipeline/engine/operate/filter';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';

export interface ErrorBody {
  error: { code: string; message: string; retry_after?: number; details?: Record<string, unknown> | null };
}

/** Thrown by a route, it is the answer. */
export class ApiError extends Error {
  readonly status: number;
  readonly body: ErrorBody;

  constructor(status: number, code: string, message: string, more: Omit<ErrorBody['error'], 'code' | 'message'> = {}) {
    super(message);
    this.status = status;
    this.body = { error: { code, message, ...more } };
  }
}

export function secondsUntil(untilMs: number, nowMs: number): number {
  return Math.max(1, Math.ceil((untilMs - nowMs) / 1000));
}

export function unavailable(message: string): ApiError {
  return new ApiError(503, 'unavailable', message, { retry_after: 5 });
}

export function answerError(error: FastifyError | ApiError, request: FastifyRequest, reply: FastifyReply): void {
  const { status, body } = error instanceof ApiError ? error : explain(error, request);
  if (body.error.retry_after !== undefined) reply.header('retry-after', body.error.retry_after);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  reply.code(status).type('application/json').send(body);
}

function explain(error: FastifyError, request: FastifyRequest): ApiError {
  const { statusCode = 500, message } = error;
  if (error.validation || error instanceof BadRequest) return new ApiError(422, 'invalid_parameter', message);
  if (statusCode === 413) return bodyTooLarge(request);
  if (statusCode === 415) return new ApiError(415, 'unsupported_media_type', 'Send Content-Type: application/json.');
  if (statusCode < 500) return new ApiError(statusCode, 'bad_request', message);
  request.log.error({ err: error, route: request.routeOptions.url }, 'A request failed');
  return unavailable("The request could not be completed; the service's log has the cause. It is safe to repeat.");
}

export function bodyTooLarge(request: FastifyRequest): ApiError {
  const message = `The body is larger than ${request.routeOptions.bodyLimit} bytes. Send less in one request.`;
  return new ApiError(413, 'body_too_large', message);
}

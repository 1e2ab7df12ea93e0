import { type Answer, type Api, type Route, send } from './api.ts';
import type { CallFailure } from './call.ts';
import { unsent } from './exchange.ts';

/** The group's window is one second, so a longer wait is a block, which the caller should hear of. */
const PLACE_WAIT_MAX_MS = 5000;

/** A login or public-key call. KSeF counts these per IP address, across contexts. */
export function sendAnonymous<T>(
  api: Api,
  route: Omit<Route<T>, 'group'>,
  options: { signal: AbortSignal; bearer?: string },
): Promise<Answer<T>> {
  return send(api, { ...route, group: 'anonymous' }, { ...options, waitMaxMs: PLACE_WAIT_MAX_MS });
}

/** The failure of a step that comes before a call, as that call's result. The step's code must not pass for the call's. */
export function beforeCall(step: string, failure: CallFailure): CallFailure {
  return failure.kind === 'unknown' || failure.kind === 'refused' ? unsent(`${step}: ${failure.message}`) : failure;
}

/** A failure is typed by what happens next. */
export type CallResult<T> = { kind: 'done'; value: T } | CallFailure;

export type CallFailure =
  /** The call had no effect and costs no attempt: a 429, or no place in the budget soon enough. */
  | { kind: 'throttled'; resumeAtMs: number }
  /** The call had no effect: the credentials are wrong, revoked or lack a permission. */
  | { kind: 'denied'; reason: 'credentials' | 'permission' | 'blocked'; message: string }
  /** The call had no effect: KSeF answered 400 with this code, or 410 (then the code is 410). */
  | { kind: 'refused'; code: number; message: string }
  /** It may have taken effect: ask before repeating. The message holds no token or signed URL. */
  | {
      kind: 'unknown';
      message: string;
      /** It surely had no effect after all: the login, the public keys or the connection failed first. */
      unsent?: true;
    };

export interface Clock {
  nowMs(): number;
  /** 0 is one turn of the event loop. Rejects with the signal's reason once it aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  /** A stream is opened anew for each try; `content-length` is then among the headers. */
  body?: Uint8Array | (() => AsyncIterable<Uint8Array>);
  timeoutMs: number;
  signal: AbortSignal;
}

export interface HttpResponse {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string | undefined>;
  body: AsyncIterable<Uint8Array>;
}

/** One HTTP exchange, with no redirects or retries. Rejects on a network error or a timeout. */
export type Transport = (request: HttpRequest) => Promise<HttpResponse>;

/**
 * Guards every metered call. A group is one of KSeF's (`batchSession`, `sessionMisc`, `anonymous`, ...),
 * or `other:<route>`, since that group has a counter per route.
 */
export interface Budget {
  /** Waits for a place in the group's windows; says when to come back if there is none within `waitMaxMs`. */
  take(group: string, options: { waitMaxMs: number; signal: AbortSignal }): Promise<Place | { resumeAtMs: number }>;
  /** KSeF answered 429: nothing more may go in this group until then. */
  block(group: string, untilMs: number): Promise<void>;
}

export interface Place {
  /** When it was taken. The call must end within its timeout of that. */
  atMs: number;
  /** The call has ended, so it cannot reach KSeF any later than now. */
  finish(): void;
}

export interface CallOptions {
  signal: AbortSignal;
  /** The longest wait for a place in the budget. The default is to wait as long as it takes. */
  waitMaxMs?: number;
  /** A place that the caller already took in this call's group; it serves the first try only. */
  place?: Place;
}

/** No metered call lasts longer, which bounds how late an unfinished one can still arrive. */
export const CALL_TIMEOUT_MS = 30_000;

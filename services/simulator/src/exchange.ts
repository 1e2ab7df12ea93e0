import { sha256 } from './cryptography.ts';

export interface SimulatorRequest {
  method: string;
  /** Absolute. Upload and download links are given on the same origin. */
  url: string;
  headers: Record<string, string | undefined>;
  body?: Buffer;
  /** Limits are counted per context and address. */
  ip?: string;
}

export interface Reply {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: Buffer;
  /** How long the transport should hold this reply back. */
  delayMs?: number;
}

/** The caller hears nothing: the connection breaks, or stays silent until the caller gives up. */
interface LostReply {
  lost: 'reset' | 'timeout';
}

export type SimulatorResult = Reply | LostReply;

export function empty(status: number, headers: Record<string, string> = {}): Reply {
  return { status, headers, body: Buffer.alloc(0) };
}

export function json(status: number, value: unknown, contentType = 'application/json'): Reply {
  return {
    status,
    headers: { 'content-type': `${contentType}; charset=utf-8` },
    body: Buffer.from(JSON.stringify(value)),
  };
}

export function html(status: number, title: string): Reply {
  const page = `<!DOCTYPE html><html><head><title>${title}</title></head><body><h1>${title}</h1></body></html>`;
  return { status, headers: { 'content-type': 'text/html' }, body: Buffer.from(page) };
}

export function hashedFile(body: Buffer, contentType = 'application/xml'): Reply {
  return { status: 200, headers: { 'content-type': contentType, 'x-ms-meta-hash': sha256(body) }, body };
}

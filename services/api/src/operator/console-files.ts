import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FastifyPluginAsync } from 'fastify';

const FILES = [
  { route: '', name: 'index.html', type: 'text/html; charset=utf-8' },
  { route: 'console.js', name: 'console.js', type: 'text/javascript; charset=utf-8' },
  { route: 'console.css', name: 'console.css', type: 'text/css; charset=utf-8' },
  { route: 'icon.svg', name: 'icon.svg', type: 'image/svg+xml' },
];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  // QR codes are fetched with the key, and shown from data: URLs.
  "img-src 'self' data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};

/** The console's bundle, from the folder that the build wrote. The files hold no data, so they need no key. */
export function consoleFiles(folder: string): FastifyPluginAsync {
  const options = { config: { scope: 'public' as const }, schema: { hide: true } };
  return async (app) => {
    // Relative, as every address in the console is, so that it works under a proxy's path prefix.
    for (const path of ['/', '/console']) app.get(path, options, (_, reply) => reply.redirect('console/'));
    for (const { route, name, type } of FILES) {
      const bytes = await readFile(join(folder, name));
      app.get(`/console/${route}`, options, (_, reply) => reply.headers(HEADERS).type(type).send(bytes));
    }
  };
}

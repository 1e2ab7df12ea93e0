import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import type { HttpRequest, HttpResponse, Transport } from './call.ts';

/** Each defaults to its environment variable. */
export interface ProxySettings {
  /** Carries every call, plain HTTP included. An empty string means no proxy. */
  httpsProxy?: string | undefined;
  noProxy?: string | undefined;
}

const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '[::1]'];

/** Throws when the proxy is no HTTP or HTTPS URL. */
export function createTransport(settings: ProxySettings = {}): { transport: Transport; close(): Promise<void> } {
  const routes = proxyRoutes(settings);
  let dispatcher: Promise<Dispatcher> | undefined;
  return {
    async transport(request) {
      dispatcher ??= import('undici').then(
        // Our own deadline covers the whole exchange.
        ({ EnvHttpProxyAgent }) => new EnvHttpProxyAgent({ ...routes, headersTimeout: 0, bodyTimeout: 0 }),
      );
      return send(await dispatcher, request);
    },
    async close() {
      await (await dispatcher)?.destroy();
    },
  };
}

function proxyRoutes(settings: ProxySettings): { httpProxy: string; httpsProxy: string; noProxy: string } {
  const proxy = settings.httpsProxy ?? process.env.HTTPS_PROXY ?? process.env.https_proxy ?? '';
  const noProxy = (settings.noProxy ?? process.env.NO_PROXY ?? process.env.no_proxy ?? '').trim();
  if (proxy === '' || noProxy === '*') return { httpProxy: '', httpsProxy: '', noProxy: '*' };
  if (!/^https?:\/\//i.test(proxy) || !URL.canParse(proxy)) {
    throw new Error('HTTPS_PROXY must be a URL such as http://proxy.example:3128');
  }
  // A proxy on another machine cannot reach this machine's loopback.
  const unreachable = LOOPBACK_HOSTS.includes(new URL(proxy).hostname) ? [] : LOOPBACK_HOSTS;
  return { httpProxy: proxy, httpsProxy: proxy, noProxy: [noProxy, ...unreachable].join(',') };
}

async function send(dispatcher: Dispatcher, request: HttpRequest): Promise<HttpResponse> {
  const { origin, pathname, search } = new URL(request.url);
  const deadline = startDeadline(request);
  try {
    const pending = dispatcher.request({
      origin,
      path: pathname + search,
      method: request.method,
      headers: request.headers,
      body: typeof request.body === 'function' ? Readable.from(request.body(), { objectMode: false }) : request.body,
      signal: deadline.signal,
    });
    // undici heeds the signal only once it has a connection, which a silent proxy never gives it.
    const response = await Promise.race([pending, deadline.passed]);
    response.body.on('error', deadline.clear).on('close', deadline.clear);
    const headers = Object.entries(response.headers).map(([name, value]) => [name, value?.toString()]);
    return { status: response.statusCode, headers: Object.fromEntries(headers), body: response.body };
  } catch (error) {
    deadline.clear();
    throw error;
  }
}

/** Made by hand: on Node 20, `AbortSignal.any` leaks on a long-lived signal. */
function startDeadline({ signal, timeoutMs }: HttpRequest) {
  signal.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort(signal.reason);
  const timer = setTimeout(() => controller.abort(new Error(`no answer within ${timeoutMs} ms`)), timeoutMs).unref();
  signal.addEventListener('abort', abort);
  return {
    signal: controller.signal,
    passed: new Promise<never>((_, reject) => {
      controller.signal.addEventListener('abort', () => reject(controller.signal.reason));
    }),
    clear() {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    },
  };
}

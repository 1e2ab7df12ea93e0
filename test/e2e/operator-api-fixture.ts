import { type Env, run } from './harness.ts';
import { startScraped } from './scraped-service.ts';

/** `serve` with a batch window that never ends, an operator's key named "night-shift", and a producer's key. */
export async function startOperated(env: Env) {
  const service = await startScraped({ KSEF_BATCH_WINDOW: '1h', KSEF_API_RPS: '10000', ...env });
  const keyOf = async (name: string, scopes: string) =>
    (await run(['keys', 'create', name, '--scopes', scopes, '--json'], { env })).json()[0].key as string;
  const [key, producerKey] = await Promise.all([keyOf('night-shift', 'operate'), keyOf('shop', 'submit,read')]);

  const call = (path: string, body?: unknown, as = key) =>
    fetch(`${service.url}${path}`, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { authorization: `Bearer ${as}`, 'content-type': 'application/json' },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  const operate = async (path: string, body?: unknown) => (await call(`/v1/operator/${path}`, body)).json();
  /** Gives the outcomes so far. */
  const submit = async (...events: (string | object)[]) => {
    const invoices = events.map((event) => (typeof event === 'string' ? { xml: event } : event));
    return (await (await call('/v1/invoices/batch', { invoices }, producerKey)).json()).results;
  };
  const statusesOf = (some: { id: string }[]) =>
    Promise.all(some.map(async ({ id }) => (await operate(`invoices/${id}`)).status));
  return { ...service, key, producerKey, call, operate, submit, statusesOf };
}

export type Operated = Awaited<ReturnType<typeof startOperated>>;

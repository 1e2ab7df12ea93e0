import { createKey } from '@ksef-pipeline/engine/accounts/keys';
import { DEFAULT_ACCOUNT } from '@ksef-pipeline/engine/intake/input';
import { childController } from '@ksef-pipeline/engine/timing/signals';
import { count } from '@ksef-pipeline/engine/words';
import { serve } from '../commands/serve.ts';
import { print, printJson } from '../report/output.ts';
import { paint } from '../report/text.ts';
import { stopSignal } from '../stop-signal.ts';
import { DEMO_NIP } from './invoices.ts';
import { downloadPurchases } from './purchases.ts';
import { withDemoStage } from './stage.ts';
import { DEMO_SELLERS, TRAFFIC_INVOICES_MAX, Traffic } from './traffic.ts';

/** The whole service on made-up traffic, until it is interrupted. */
export async function serveDemo({ port, json }: { port: number; json?: boolean }): Promise<void> {
  const stop = childController(stopSignal());
  const plan = {
    role: 'service',
    sellers: DEMO_SELLERS.map(({ nip }) => nip),
    simulator: { batchMs: 1500 },
    // One batch a minute is all that KSeF allows a seller.
    env: { KSEF_HTTP_PORT: String(port), KSEF_BATCH_WINDOW: '65s', KSEF_DRAIN_DEADLINE: '5s' },
  } as const;
  await withDemoStage(plan, (runtime, simulator) =>
    serve(runtime, stop.signal, async (parts) => {
      const url = parts.get('http')?.url;
      if (stop.signal.aborted || !url) return;
      const traffic = new Traffic(runtime, simulator);
      await traffic.open();
      const grant = { name: 'demo', account: DEFAULT_ACCOUNT, mode: 'live' } as const;
      const { key } = await createKey(runtime.ledger, { ...grant, scopes: ['submit', 'read', 'operate'] }, 'demo');
      const link = `${url}/console/#/?span=5m&key=${key}`;
      await (json ? printJson({ url, key, console_url: link }) : print(invitation(link)));
      const work = [traffic.run(stop.signal), downloadPurchases(runtime, simulator, DEMO_NIP, stop.signal)];
      await Promise.all(work).catch((error) => {
        if (!stop.signal.aborted) throw error;
      });
    }).finally(() => stop.abort()),
  );
}

function invitation(link: string): string {
  return (
    `${DEMO_SELLERS.length} made-up sellers are sending to a simulated KSeF, up to ${count(TRAFFIC_INVOICES_MAX)} invoices. ` +
    `Open the console:\n\n  ${paint('bold', link)}\n\nCtrl+C stops it, and deletes its data.\n`
  );
}

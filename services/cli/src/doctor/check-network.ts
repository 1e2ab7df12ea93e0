import type { Transport } from '@ksef-pipeline/ksef/call';
import { readAnnouncements } from '@ksef-pipeline/ksef/latarnia';
import type { Settings } from '../settings/schema.ts';
import { type Finding, ok, warning } from './finding.ts';

/** The proxy's own credentials are left out. */
export function describeRoutes({ ksef }: Settings): Finding[] {
  const proxy = process.env.HTTPS_PROXY ?? process.env.https_proxy ?? '';
  const exempt = process.env.NO_PROXY ?? process.env.no_proxy;
  const hosts = [ksef.baseUrl, ksef.latarniaUrl].flatMap((url) => (url ? new URL(url).host : []));
  const through =
    URL.canParse(proxy) && `calls go through ${new URL(proxy).host}${exempt ? `, except to ${exempt}` : ''}`;
  return [
    ok('proxy', through || 'none is set'),
    ok(
      'hosts',
      `allow ${hosts.join(' and ')}, and the hosts of uploads and UPO links, which KSeF names only as it goes`,
    ),
  ];
}

export async function checkLatarnia({ ksef }: Settings, transport: Transport, signal: AbortSignal): Promise<Finding[]> {
  if (ksef.latarniaUrl === undefined) return [];
  const result = await readAnnouncements({ url: ksef.latarniaUrl, transport, signal });
  if (result.kind === 'done') return [ok('Latarnia', 'answers')];
  const remedy = `Allow ${new URL(ksef.latarniaUrl).host}. Until then, announced outages do not extend the deadlines shown.`;
  return [warning('Latarnia', 'message' in result ? result.message : 'it is busy', remedy)];
}

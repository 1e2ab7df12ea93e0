import { z } from 'zod';
import { CALL_TIMEOUT_MS, type CallResult, type Transport } from './call.ts';
import { exchange, unknown } from './exchange.ts';
import { instantMs, json, orNull } from './replies.ts';

export interface Announcement {
  kind: 'unavailability' | 'failure' | 'total_failure';
  startMs: number;
  /** Null while it lasts. */
  endMs: number | null;
}

const KINDS = new Map<string, Announcement['kind']>([
  ['MAINTENANCE', 'unavailability'],
  ['FAILURE', 'failure'],
  ['TOTAL_FAILURE', 'total_failure'],
]);

const message = z.object({
  eventId: z.union([z.number(), z.string()]),
  category: z.string(),
  type: z.string(),
  start: instantMs,
  end: orNull(instantMs),
  version: z.number(),
  published: instantMs,
});

type Message = z.infer<typeof message>;

/** The outages that the Ministry has announced, oldest first, one for each event. `url` is the service's root. */
export async function readAnnouncements(source: {
  url: string;
  transport: Transport;
  signal: AbortSignal;
}): Promise<CallResult<Announcement[]>> {
  const name = 'Latarnia';
  const url = `${source.url.replace(/\/$/, '')}/messages`;
  const request = { method: 'GET', url, headers: {}, timeoutMs: CALL_TIMEOUT_MS, signal: source.signal };
  const reply = await exchange(source.transport, request, { name, bytesMax: 4_000_000 });
  if (reply.kind !== 'done') return reply;
  if (reply.value.status !== 200) return unknown(`${name} answered ${reply.value.status}`);
  return json(z.array(message).transform(toAnnouncements))(reply.value, name);
}

/** An event has several messages. Its end outranks its start, and a later edition an earlier one. */
function toAnnouncements(messages: Message[]): Announcement[] {
  const isEnd = (it: Message) => Number(it.type === 'FAILURE_END');
  const ranked = messages.toSorted((a, b) => isEnd(a) - isEnd(b) || a.published - b.published || a.version - b.version);
  const lastByEvent = new Map(ranked.map((it) => [it.eventId, it]));
  return [...lastByEvent.values()]
    .flatMap(({ category, start, end }) => {
      const kind = KINDS.get(category);
      return kind ? [{ kind, startMs: start, endMs: end }] : [];
    })
    .sort((a, b) => a.startMs - b.startMs);
}

import { html, json } from './exchange.ts';
import type { Call, Route } from './route.ts';
import { timestamp } from './time.ts';

/** From the mildest to the gravest. */
export const CATEGORIES = ['MAINTENANCE', 'FAILURE', 'TOTAL_FAILURE'] as const;

/** An announcement only informs: the `outage` fault is what makes KSeF fail. */
export interface Announcement {
  category: (typeof CATEGORIES)[number];
  startMs: number;
  /** A failure's end is published only once it has come. */
  endMs?: number;
}

function messagesOf({ category, startMs, endMs }: Announcement, index: number, nowMs: number): object[] {
  const message = (type: string, publishedMs: number, shownEndMs?: number) => ({
    id: `SIM/${index + 1}/${type}`,
    eventId: index + 1,
    category,
    type,
    title: `Simulated ${category}`,
    text: 'Announced by the simulator.',
    start: timestamp(startMs),
    end: shownEndMs === undefined ? undefined : timestamp(shownEndMs),
    version: 1,
    published: timestamp(publishedMs),
  });
  if (category === 'MAINTENANCE') return [message('MAINTENANCE_ANNOUNCEMENT', Math.min(startMs, nowMs), endMs)];
  if (nowMs < startMs) return [];
  const started = message('FAILURE_START', startMs);
  return endMs !== undefined && endMs <= nowMs ? [started, message('FAILURE_END', endMs, endMs)] : [started];
}

function isInForce({ startMs, endMs = Infinity }: Announcement, nowMs: number): boolean {
  return startMs <= nowMs && nowMs < endMs;
}

function status(announcements: Announcement[], nowMs: number): object {
  const current = announcements.filter((announcement) => isInForce(announcement, nowMs));
  const gravest = CATEGORIES.findLast((category) => current.some((announcement) => announcement.category === category));
  if (!gravest) return { status: 'AVAILABLE' };
  const messages = current.flatMap((announcement) =>
    messagesOf(announcement, announcements.indexOf(announcement), nowMs),
  );
  return { status: gravest, messages };
}

function latarniaRoute(on: string, report: (announcements: Announcement[], nowMs: number) => unknown): Route {
  const answer = ({ world: { faults, announcements }, nowMs }: Call) => {
    if (faults.fire('latarnia_down')) return html(503, 'Service Unavailable');
    if (!faults.fire('latarnia_wrong')) return json(200, report(announcements, nowMs));
    const isAvailable = !announcements.some((announcement) => isInForce(announcement, nowMs));
    return json(200, report(isAvailable ? [{ category: 'FAILURE', startMs: nowMs }] : [], nowMs));
  };
  return { on, access: 'outside', answer };
}

export const latarniaRoutes = [
  latarniaRoute('GET /latarnia/status', status),
  latarniaRoute('GET /latarnia/messages', (announcements, nowMs) =>
    announcements.flatMap((announcement, index) => messagesOf(announcement, index, nowMs)),
  ),
];

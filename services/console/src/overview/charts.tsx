import type { JSX } from 'preact';
import { OPERATOR } from '../api/client.ts';
import { LIVE_MS, useResource } from '../api/resource.ts';
import type { Series } from '../api/shapes.ts';
import { href } from '../shell/route.ts';
import { compact, duration, number, total } from '../ui/format.ts';
import { Loaded } from '../ui/states.tsx';
import { Chart } from './chart.tsx';

const SPANS = new Map([
  ['5m', { title: '5 min', seconds: 300 }],
  ['1h', { title: '1 hour', seconds: 3600 }],
  ['1d', { title: '24 hours', seconds: 86_400 }],
  ['7d', { title: '7 days', seconds: 604_800 }],
]);

const TIME_TICKS_MS = [100, 250, 500, ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000)].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 360, 720, 1440, 2880, 10_080, 43_200].map((minutes) => minutes * 60_000),
);
const COUNT_TICKS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7].flatMap((power) => [power, 2 * power, 5 * power]);
const COUNTS = { ticks: COUNT_TICKS, tick: compact, value: number };
const TIMES = { ticks: TIME_TICKS_MS, tick: (ms: number) => (ms ? duration(ms) : '0'), value: duration };

export function Charts({ span = '1h' }: { span?: string | undefined }): JSX.Element {
  const seconds = SPANS.get(span)?.seconds ?? 3600;
  const everyMs = seconds > 3600 ? 30_000 : LIVE_MS;
  const series = useResource<Series>(`${OPERATOR}/series?span=${seconds}`, { everyMs });
  return (
    <section class="charts">
      <header>
        <h2>Traffic</h2>
        <nav class="segments" aria-label="Span of the charts">
          {[...SPANS].map(([name, option]) => (
            <a key={name} href={href('', { span: name })} aria-current={option.seconds === seconds || undefined}>
              {option.title}
            </a>
          ))}
        </nav>
      </header>
      <Loaded from={series}>{(data) => <Three series={data} />}</Loaded>
    </section>
  );
}

function Three({ series }: { series: Series }): JSX.Element {
  const {
    at_ms,
    step_ms,
    received,
    accepted,
    failed,
    backlog,
    latency_mean_ms: means,
    latency_max_ms: longest,
  } = series;
  const meanMs = total(means.map((ms, index) => (ms ?? 0) * (accepted[index] ?? 0))) / total(accepted);
  const ifAccepted = (ms: number): number | null => (total(accepted) > 0 ? ms : null);
  // The last step is still under way, and would draw a fall that is not there.
  const receivedInWholeSteps = [...received.slice(0, -1), null];
  const longestMs = Math.max(...longest.map((ms) => ms ?? 0));
  return (
    <div class="three">
      <Chart
        title="Throughput"
        about={`invoices per ${duration(step_ms)}`}
        times={at_ms}
        unit={COUNTS}
        lines={[
          { name: 'Accepted', tone: 'good', shape: 'bars', values: accepted, summary: total(accepted) },
          { name: 'Failed', tone: 'critical', shape: 'bars', values: failed, summary: total(failed) },
          { name: 'Received', tone: 'busy', shape: 'line', values: receivedInWholeSteps, summary: total(received) },
        ]}
      />
      <Chart
        title="Backlog"
        about="invoices waiting"
        times={at_ms}
        unit={COUNTS}
        lines={[{ name: 'Waiting', tone: 'busy', shape: 'area', values: backlog, summary: backlog.at(-1) ?? null }]}
      />
      <Chart
        title="Latency"
        about="from arrival to KSeF number"
        times={at_ms}
        unit={TIMES}
        lines={[
          { name: 'Longest', tone: 'notice', shape: 'dots', values: longest, summary: ifAccepted(longestMs) },
          { name: 'Mean', tone: 'busy', shape: 'dots', values: means, summary: ifAccepted(meanMs) },
        ]}
      />
    </div>
  );
}

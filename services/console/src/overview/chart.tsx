import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type uPlot from 'uplot';
import { theme } from '../shell/theme.ts';
import { second, shortDay } from '../ui/format.ts';
import { Card } from '../ui/layout.tsx';
import { createPlot, type Line, type Unit } from './plot.ts';

interface Props {
  title: string;
  about: string;
  times: number[];
  unit: Unit;
  /** The legend shows `summary`, or the value under the pointer. */
  lines: (Line & { values: (number | null)[]; summary: number | null })[];
}

export function Chart({ title, about, times, unit, lines }: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [pointed, setPointed] = useState<number>();
  const themeName = theme.use();
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const drawn = createPlot(element, lines, unit, setPointed);
    const sizes = new ResizeObserver(() => drawn.setSize({ width: element.clientWidth, height: element.clientHeight }));
    sizes.observe(element);
    plot.current = drawn;
    return () => {
      sizes.disconnect();
      drawn.destroy();
    };
  }, [themeName]);
  useLayoutEffect(() => plot.current?.setData([times, ...lines.map((line) => line.values)]), [times, themeName]);

  const atMs = pointed === undefined ? undefined : times[pointed];
  return (
    <Card title={title} about={atMs === undefined ? about : `${shortDay(atMs)}, ${second(atMs)}`}>
      <ul class="legend">
        {lines.map(({ name, tone, values, summary }) => {
          const value = pointed === undefined ? summary : (values[pointed] ?? null);
          return (
            <li key={name} class={tone}>
              {name} <b>{value === null ? '–' : unit.value(value)}</b>
            </li>
          );
        })}
      </ul>
      <div class="plot" ref={holder} role="img" aria-label={`${title} over time`} />
    </Card>
  );
}

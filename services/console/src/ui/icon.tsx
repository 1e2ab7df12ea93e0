import type { JSX } from 'preact';

const RING = 'M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0';

const PATHS = {
  pulse: 'M3 12h4l3-7 4 14 3-7h4',
  warning: 'M12 4 21.5 20h-19zM12 10.5v4M12 17.2v.1',
  document: 'M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h6',
  layers: 'm12 4 9 4.5-9 4.5-9-4.5zM3 12.5l9 4.5 9-4.5M3 16.5 12 21l9-4.5',
  building: 'M5 21V4h10v17M15 10h4v11M3 21h18M9 8.5h2M9 12.5h2M9 16.5h2',
  download: 'M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 20h14',
  clock: `${RING}M12 7.5V12l3 2`,
  good: `${RING}M8 12.5l2.7 2.7L16 9.5`,
  critical: `${RING}M12 7.5V13M12 16.3v.1`,
  notice: `${RING}M12 11v5.5M12 7.7v.1`,
  search: 'M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.3 15.3 20 20',
  keyboard: 'M3 6h18v12H3zM7 10h.1M10.3 10h.1M13.6 10h.1M17 10h.1M8 14.5h8',
  moon: 'M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5',
  sun: 'M16 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0M12 3v2M12 19v2M3 12h2M19 12h2M5.6 5.6 7 7M17 17l1.4 1.4M5.6 18.4 7 17M17 7l1.4-1.4',
  exit: 'M10 4H5v16h5M10 12h10m-4-4 4 4-4 4',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

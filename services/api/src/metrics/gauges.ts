import { Gauge, type Registry } from 'prom-client';

/** A value, and then those of the gauge's labels in their order. */
export type Sample = [value: number, ...labels: string[]];

export interface GaugeOf<Reading> {
  name: string;
  help: string;
  labels?: string[];
  samples(reading: Reading): Sample[];
}

/**
 * Gauges that one reading of a source feeds. Gives the function that reads it anew. While the source fails, its
 * gauges are absent rather than stale, and the gauge `up` is 0.
 */
export function gaugesOf<Reading>(
  registry: Registry,
  source: { up: string; help: string; read(): Promise<Reading | undefined> },
  declared: GaugeOf<Reading>[],
): () => Promise<void> {
  const registers = [registry];
  const up = new Gauge({ name: source.up, help: source.help, registers });
  const gauges = declared.map(({ name, help, labels = [], samples }) => {
    return { gauge: new Gauge({ name, help, labelNames: labels, registers }), labels, samples };
  });
  return async () => {
    const reading = await source.read();
    up.set(reading === undefined ? 0 : 1);
    for (const { gauge, labels, samples } of gauges) {
      gauge.reset();
      // A reset leaves a gauge without labels at 0.
      if (labels.length === 0) gauge.remove();
      for (const [value, ...values] of reading === undefined ? [] : samples(reading))
        gauge.labels(...values).set(value);
    }
  };
}

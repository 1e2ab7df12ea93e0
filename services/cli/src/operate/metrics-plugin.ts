import { type MetricsOptions, metricsRoute } from '@ksef-pipeline/api/metrics/metrics';
import type { Runtime } from '../runtime.ts';

/** Kafka's client is loaded only where Kafka is on. */
export function metricsOf(runtime: Runtime): ReturnType<typeof metricsRoute> {
  const readKafkaLag: MetricsOptions['readKafkaLag'] = async () => {
    const { readLag } = await import('@ksef-pipeline/kafka/lag');
    const { kafkaSettingsOf } = await import('../serve/kafka.ts');
    return readLag(kafkaSettingsOf(runtime), runtime.log);
  };
  return metricsRoute({ core: runtime.engine.core, readKafkaLag: runtime.settings.kafka.brokers && readKafkaLag });
}

import { freePorts } from '../free-port.ts';
import { type KafkaBroker, startBroker } from './broker.ts';

/** Brokers with the ids 1, 2, ... The first is also the only controller, so any other may be stopped. */
export async function startCluster(size: number): Promise<KafkaBroker[]> {
  const [port] = await freePorts(1);
  const controller = `127.0.0.1:${port}`;
  const properties = { 'offsets.topic.replication.factor': size, 'broker.session.timeout.ms': 3000 };
  const nodeIds = Array.from({ length: size }, (_, index) => index + 1);
  return Promise.all(nodeIds.map((nodeId) => startBroker({ properties, member: { nodeId, controller } })));
}

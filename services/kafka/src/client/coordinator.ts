import type { Broker, Cluster } from 'kafkajs';

/** The broker that keeps a consumer group. */
export async function coordinatorOf(cluster: Cluster, groupId: string): Promise<Broker> {
  try {
    return await cluster.findGroupCoordinator({ groupId });
  } catch (error) {
    // kafkajs drops the brokers' reason, which may be a missing permission, so one of them is asked for it.
    const broker = (await cluster.findControllerBroker()) as Broker & {
      findGroupCoordinator(request: object): Promise<unknown>;
    };
    await broker.findGroupCoordinator({ groupId, coordinatorType: 0 });
    throw error;
  }
}

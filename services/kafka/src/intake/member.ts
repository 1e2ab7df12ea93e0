import kafkajs, { type Broker, type Cluster, type GroupMember, type TopicOffsets } from 'kafkajs';
import { coordinatorOf } from '../client/coordinator.ts';
import { partitionsOf } from '../client/offsets.ts';
import { isBrokerError } from '../client/trouble.ts';
import { assign, type Layout } from './assign.ts';

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;

const PROTOCOL = 'ksef-pipeline';

/** How long the group waits for a member to store what it has read and join again. */
const REBALANCE_TIMEOUT_MS = 60_000;

/** A member's share of the group, from one rebalance to the next. The broker refuses its calls after that. */
export interface Generation {
  coordinator: Broker;
  assignment: Layout;
  heartbeat(): Promise<unknown>;
  commit(topics: TopicOffsets[]): Promise<unknown>;
  leave(): Promise<unknown>;
}

export function isRebalance(error: unknown): boolean {
  return isBrokerError(error, 'REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID');
}

export async function layoutOf(cluster: Cluster, topics: Iterable<string>): Promise<Layout> {
  const entries: [string, number[]][] = [];
  for (const topic of topics) entries.push([topic, await partitionsOf(cluster, topic)]);
  return Object.fromEntries(entries);
}

/** Keeps its id across connections, so that the group does not wait out the session of our former self. */
export class Member {
  readonly #groupId: string;
  readonly #sessionTimeoutMs: number;
  #id = '';

  constructor(groupId: string, sessionTimeoutMs: number) {
    this.#groupId = groupId;
    this.#sessionTimeoutMs = sessionTimeoutMs;
  }

  async join(cluster: Cluster, topics: string[]): Promise<Generation> {
    const coordinator = await coordinatorOf(cluster, this.#groupId);
    for (;;) {
      try {
        return await this.#joinOnce(cluster, coordinator, topics);
      } catch (error) {
        if (!isRebalance(error)) throw error;
        if (isBrokerError(error, 'UNKNOWN_MEMBER_ID')) this.#id = '';
      }
    }
  }

  async #joinOnce(cluster: Cluster, coordinator: Broker, topics: string[]): Promise<Generation> {
    const groupId = this.#groupId;
    const calls = coordinator as Broker & GroupCalls;
    // A broker starts a rebalance for a follower only if its metadata changed, which the time makes sure of.
    const metadata = MemberMetadata.encode({ version: 0, topics, userData: Buffer.from(String(Date.now())) });
    const { memberId, leaderId, generationId, members } = await calls.joinGroup({
      groupId,
      memberId: this.#id,
      sessionTimeout: this.#sessionTimeoutMs,
      rebalanceTimeout: REBALANCE_TIMEOUT_MS,
      groupProtocols: [{ name: PROTOCOL, metadata }],
    });
    this.#id = memberId;
    const groupAssignment = memberId === leaderId ? await assignmentsFor(cluster, members) : [];
    const { memberAssignment } = await calls.syncGroup({ groupId, generationId, memberId, groupAssignment });
    const identity = { groupId, memberId, groupGenerationId: generationId };
    return {
      coordinator,
      assignment: MemberAssignment.decode(memberAssignment)?.assignment ?? {},
      heartbeat: () => calls.heartbeat(identity),
      commit: (offsets) => coordinator.offsetCommit({ ...identity, topics: offsets }),
      leave: () => calls.leaveGroup(identity),
    };
  }
}

async function assignmentsFor(cluster: Cluster, members: GroupMember[]): Promise<object[]> {
  const readers = members.map(({ memberId, memberMetadata }) => ({
    id: memberId,
    topics: MemberMetadata.decode(memberMetadata)?.topics ?? [],
  }));
  await cluster.refreshMetadata();
  const layout = await layoutOf(cluster, new Set(readers.flatMap((reader) => reader.topics)));
  return [...assign(readers, layout)].map(([memberId, assignment]) => ({
    memberId,
    memberAssignment: MemberAssignment.encode({ version: 0, assignment, userData: Buffer.alloc(0) }),
  }));
}

/** The methods of kafkajs's broker that its types leave out. */
interface GroupCalls {
  joinGroup(
    request: object,
  ): Promise<{ memberId: string; leaderId: string; generationId: number; members: GroupMember[] }>;
  syncGroup(request: object): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: object): Promise<unknown>;
  leaveGroup(request: object): Promise<unknown>;
}

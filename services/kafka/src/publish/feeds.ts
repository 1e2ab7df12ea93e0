import type { Announcement, Notice, Pipeline, Subscription, WantedOutcomes } from '@ksef-pipeline/engine/pipeline';
import { onAbort } from '@ksef-pipeline/engine/timing/signals';
import kafkajs from 'kafkajs';
import type { Logger } from 'pino';
import type { KafkaSettings } from '../settings.ts';
import { accountEventMessages, deadLetter, downloadMessages, outcomeMessage } from './messages.ts';
import { type Message, Publisher, type PublisherOptions } from './publisher.ts';

/** A refused record may be 16 MB, so only a few are read from the ledger at a time. */
const DEAD_LETTERS_AT_ONCE = 16;

/** One output topic. Each has its own place in the outbox, so a topic that is missing or full delays only itself. */
interface Feed extends Pick<PublisherOptions, 'compression'> {
  name: string;
  topic: string | undefined;
  outcomes: WantedOutcomes;
  deliver(announcements: Announcement[], publish: (messages: Message[]) => Promise<void>): Promise<void>;
}

function feedsOf(pipeline: Pipeline, settings: KafkaSettings): Feed[] {
  return [
    {
      name: 'kafka-outcomes',
      topic: settings.outcomeTopic,
      outcomes: 'all',
      deliver: (announcements, publish) => publish(noticesIn(announcements).map(outcomeMessage)),
    },
    {
      name: 'kafka-dead-letters',
      topic: settings.deadLetterTopic,
      outcomes: 'invalid',
      // The record may have fitted its own topic only because it was compressed.
      compression: kafkajs.CompressionTypes.GZIP,
      deliver: async (announcements, publish) => {
        const refused = noticesIn(announcements).filter(isDeadLetter);
        for (let at = 0; at < refused.length; at += DEAD_LETTERS_AT_ONCE) {
          const notices = refused.slice(at, at + DEAD_LETTERS_AT_ONCE);
          const records = await pipeline.refusedInputs(notices.map(({ outcome }) => outcome.id));
          await publish(notices.map((notice) => deadLetter(notice, records.get(notice.outcome.id))));
        }
      },
    },
    {
      name: 'kafka-downloads',
      topic: settings.downloadTopic,
      outcomes: 'none',
      deliver: (announcements, publish) =>
        publish(eventsIn(announcements, /^invoice\.downloaded$/).flatMap(downloadMessages)),
    },
    {
      name: 'kafka-events',
      topic: settings.eventTopic,
      outcomes: 'none',
      deliver: (announcements, publish) => publish(eventsIn(announcements, /^account\./).flatMap(accountEventMessages)),
    },
  ];
}

function noticesIn(announcements: Announcement[]): Notice[] {
  return announcements.flatMap((entry) => (entry.type === 'outcomes' ? entry.notices : []));
}

function eventsIn(announcements: Announcement[], name: RegExp) {
  return announcements.filter((entry) => entry.type === 'event').filter((entry) => name.test(entry.name));
}

function isDeadLetter({ channel, outcome }: Notice): boolean {
  return channel === 'kafka' && outcome.status === 'invalid';
}

/** Subscribes each output topic to the outbox. Needs no broker until there is something to write. */
export async function startFeeds(
  pipeline: Pipeline,
  settings: KafkaSettings,
  log: Logger,
): Promise<{ stop(deadline: AbortSignal): Promise<void> }> {
  const running: { subscription: Subscription; publisher: Publisher }[] = [];
  for (const { name, topic, outcomes, compression, deliver } of feedsOf(pipeline, settings)) {
    if (topic === undefined) continue;
    const publisher = new Publisher({ topic, compression, settings, log });
    const publish = (messages: Message[]) => publisher.publish(messages);
    running.push({ publisher, subscription: await pipeline.subscribe(name, (due) => deliver(due, publish), outcomes) });
  }
  return {
    async stop(deadline) {
      const close = (): void => {
        for (const { publisher } of running) publisher.close();
      };
      const stopListening = onAbort(deadline, close);
      await Promise.all(running.map(({ subscription }) => subscription.stop(deadline))).finally(close);
      stopListening();
    },
  };
}

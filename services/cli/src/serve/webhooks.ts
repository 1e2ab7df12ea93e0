import { MESSAGE_TYPES, type Webhook } from '@ksef-pipeline/engine/webhooks/messages';
import { signersOf } from '@ksef-pipeline/engine/webhooks/post';
import { startWebhooks } from '@ksef-pipeline/engine/webhooks/webhooks';
import { CommandError, messageOf } from '../failure.ts';
import type { Runtime } from '../runtime.ts';
import { accountNamed } from '../settings/accounts.ts';
import type { Part } from './part.ts';

export async function start({ engine, settings }: Runtime): Promise<Part> {
  const webhooks = settings.webhooks.map(({ account, ...rest }): Webhook => {
    return { ...rest, account: account === undefined ? undefined : accountNamed(settings, account) };
  });
  for (const webhook of webhooks) await check(webhook);
  return startWebhooks(engine, webhooks);
}

async function check(webhook: Webhook): Promise<void> {
  const unknown = webhook.events?.find((type) => !MESSAGE_TYPES.includes(type));
  if (unknown) {
    throw new CommandError(
      `the webhook ${webhook.name} asks for ${unknown}. The types are ${MESSAGE_TYPES.join(', ')}.`,
    );
  }
  await signersOf(webhook).catch((error) => {
    throw new CommandError(messageOf(error));
  });
}

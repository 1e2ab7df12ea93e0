import { CommandError, messageOf } from '../failure.ts';
import type { Runtime } from '../runtime.ts';
import { accountNamed } from '../settings/accounts.ts';
import type { Part } from './part.ts';
import { DropFolder } from './watch/drop-folder.ts';
import { prepareFolder } from './watch/places.ts';

export async function start({ engine, settings }: Runtime): Promise<Part> {
  const { dir = '', quietTime: quietMs, unfinishedTime: unfinishedMs } = settings.watch;
  const account = accountNamed(settings, settings.watch.account).name;
  const folderId = await prepareFolder(dir).catch((error) => {
    throw new CommandError(
      `cannot watch ${dir}: ${messageOf(error)}. It must be a folder that this user may write to.`,
    );
  });
  const intake = new AbortController();
  const duty = `watch:${folderId}`;
  engine.coordinator.offer(duty, (term) =>
    new DropFolder(engine, { dir, account, quietMs, unfinishedMs }).run(term, intake.signal),
  );
  return {
    stopIntake: async () => intake.abort(),
    stop: (deadline) => engine.coordinator.withdraw(duty, deadline),
  };
}

/** Works on up to `atOnce` items at a time, and hands on each result in the items' order as soon as its turn comes. */
export async function forEachInOrder<Item, Result>(
  items: AsyncIterable<Item>,
  atOnce: number,
  work: (item: Item) => Promise<Result>,
  take: (result: Result) => unknown,
): Promise<void> {
  const turns: Promise<unknown>[] = [];
  for await (const item of items) {
    const turn = Promise.all([work(item), turns.at(-1)]).then(([result]) => take(result));
    // A failure is met below, in its turn.
    turn.catch(() => {});
    turns.push(turn);
    if (turns.length >= atOnce) await turns.shift();
  }
  await turns.at(-1);
}

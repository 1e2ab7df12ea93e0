import pLimit from 'p-limit';
import type { Core } from '../setup.ts';
import type { ChunkRequest, InspectedChunk } from '../tasks/inspect-chunk.ts';

const FETCHES_AT_ONCE = 4;

interface Options {
  urgent: boolean;
  accountOf(index: number): string;
  /** Is told of each input whose fetch failed, and whose verdict must then not be used. Without it, the whole fails. */
  onFailure?(index: number, error: unknown): void;
}

/** Inspects a chunk, and then the invoices that its events only point to: a few at a time, since they are large. */
export async function inspectFetching(
  { tasks, fetchBody }: Pick<Core, 'tasks' | 'fetchBody'>,
  request: ChunkRequest,
  { urgent, accountOf, onFailure }: Options,
): Promise<InspectedChunk> {
  const chunk = await tasks.inspect(request, urgent);
  if (!fetchBody || !chunk.inputs.some((input) => input.unfetched)) return chunk;
  await pLimit(FETCHES_AT_ONCE).map(request.inputs, async (input, index) => {
    const url = chunk.inputs[index]?.unfetched;
    const fetched =
      url && (await fetchBody(url, accountOf(index)).catch(onFailure && ((error) => onFailure(index, error))));
    if (!fetched) return;
    const alone = await tasks.inspect({ ...request, inputs: [{ ...input, fetched }] }, urgent);
    for (const found of alone.inputs) chunk.inputs[index] = { ...found, segment: chunk.segments.length };
    chunk.segments.push(...alone.segments);
  });
  return chunk;
}

/** Reads rows in the order of their ids, each page after the last one's end, until a page is empty. */
export async function* pagesOf<T extends { id: number }>(read: (afterId: number) => Promise<T[]>): AsyncGenerator<T[]> {
  for (let page = await read(0); page.length > 0; page = await read((page.at(-1) as T).id)) yield page;
}

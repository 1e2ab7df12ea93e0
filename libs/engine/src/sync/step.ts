import { readExport } from './export.ts';
import { downloadsSingly, startsWithExport } from './method.ts';
import { ReadFailure } from './reader.ts';
import type { Role } from './roles.ts';
import { readShare } from './share.ts';
import { downloadSingly } from './singles.ts';
import { type Downloader, storeStretch, withoutRepeats } from './store.ts';
import { queryFrom, readFirstPage, type Stretch } from './stretch.ts';

/** Downloads one stretch from the checkpoint, in the way that the budget favours, and says what lies beyond it. */
export async function syncStretch(
  downloader: Downloader,
  feed: { role: Role; fromMs: number },
  isTruncatedBefore: boolean,
): Promise<Stretch['next']> {
  const query = queryFrom(feed.role, feed.fromMs, downloader.core.clock.nowMs());
  const metadata = await readShare(downloader, 'invoiceMetadata');
  const exports = await readShare(downloader, 'invoiceExport');
  const page = startsWithExport(isTruncatedBefore, { metadata, exports })
    ? undefined
    : await readFirstPage(downloader, query);

  if (page && page.next !== 'rest') {
    const wanted = await withoutRepeats(downloader, feed.role, page.invoices);
    const downloads = await readShare(downloader, 'invoiceDownload');
    if (downloadsSingly(wanted.size, { downloads, exports })) {
      try {
        await storeStretch(downloader, feed, { ...page, wanted }, downloadSingly(downloader, [...wanted.values()]));
        return page.next;
      } catch (error) {
        // One invoice whose download always fails must not stop the feed.
        if (!(error instanceof ReadFailure)) throw error;
        downloader.core.log.warn({ context: downloader.context }, `${error.message}; ordering an export instead`);
      }
    }
  }
  const { next } = await readExport(downloader, { ...query, metadataOnly: false }, async (contents, stretch) => {
    const wanted = await withoutRepeats(downloader, feed.role, stretch.invoices);
    await storeStretch(downloader, feed, { ...stretch, wanted }, contents.invoices());
  });
  return next;
}

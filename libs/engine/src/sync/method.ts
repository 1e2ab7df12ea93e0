import type { Share } from './share.ts';

/** Up to this many, single downloads cost less than an export, which KSeF takes a while to build. */
const FEW = 10;
const EXPORT_TAKES_MS = 10_000;

/** A metadata call finds out whether an export is needed. It is skipped when that is known, or would only delay it. */
export function startsWithExport(isTruncatedBefore: boolean, shares: { metadata: Share; exports: Share }): boolean {
  return isTruncatedBefore || shares.exports.waitMs + EXPORT_TAKES_MS < shares.metadata.waitMs;
}

/** For a range that one page listed whole, of which `wanted` invoices are new. */
export function downloadsSingly(wanted: number, { downloads, exports }: { downloads: Share; exports: Share }): boolean {
  return wanted <= (exports.left === 0 ? downloads.left : Math.min(FEW, downloads.leftThisMinute));
}

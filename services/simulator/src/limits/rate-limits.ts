/** -1 is no limit. */
export interface RateLimit {
  perSecond: number;
  perMinute: number;
  perHour: number;
}

function limit(perSecond: number, perMinute: number, perHour: number): RateLimit {
  return { perSecond, perMinute, perHour };
}

export const NO_LIMIT = limit(-1, -1, -1);

export const PRODUCTION_LIMITS = {
  onlineSession: limit(10, 30, 120),
  onlineSessionClose: limit(20, 60, 240),
  batchSession: limit(10, 20, 60),
  batchSessionClose: limit(20, 40, 120),
  invoiceSend: limit(10, 30, 180),
  invoiceStatus: limit(30, 120, 1200),
  sessionList: limit(5, 10, 60),
  sessionInvoiceList: limit(10, 20, 200),
  sessionMisc: limit(10, 120, 1200),
  invoiceMetadata: limit(8, 16, 20),
  invoiceExport: limit(8, 16, 20),
  invoiceExportStatus: limit(10, 60, 600),
  invoiceDownload: limit(8, 16, 64),
  collectiveIdentifier: limit(10, 60, 120),
  other: limit(10, 30, 120),
  anonymous: limit(60, -1, -1),
  global: NO_LIMIT,
};

export type LimitGroup = keyof typeof PRODUCTION_LIMITS;

export type RateLimitOverrides = Partial<Record<LimitGroup, Partial<RateLimit>>>;

export const LIMIT_GROUPS = Object.keys(PRODUCTION_LIMITS) as LimitGroup[];

export const DOWNLOAD_GROUPS: LimitGroup[] = [
  'invoiceMetadata',
  'invoiceExport',
  'invoiceExportStatus',
  'invoiceDownload',
];

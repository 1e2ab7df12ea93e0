export interface Status {
  code: number;
  description: string;
  details?: string[];
  extensions?: Record<string, string>;
}

type StatusMaker = (code: number, detail?: string) => Status;

function statusesOf(descriptions: Record<number, string>): StatusMaker {
  return (code, detail) => ({
    code,
    description: descriptions[code] ?? `Unknown error (${code})`,
    details: detail ? [detail] : undefined,
  });
}

const KEY_UNREADABLE = 'The symmetric key could not be decrypted';
const INTERRUPTED = 'Cancelled by the system; try again';

export const loginStatus = statusesOf({
  100: 'Authentication in progress',
  200: 'Authenticated',
  415: 'No permissions in this context',
  425: 'Authentication revoked',
  450: 'Wrong token',
  460: 'Wrong certificate',
  480: 'Authentication blocked',
  550: INTERRUPTED,
});

export const sessionStatus = statusesOf({
  100: 'Session open',
  150: 'Processing',
  170: 'Session closed',
  200: 'Session processed',
  405: 'The package does not match its declaration',
  415: KEY_UNREADABLE,
  420: 'Too many invoices in the session',
  430: 'The archive could not be unpacked',
  435: 'A part could not be decrypted',
  440: 'Session cancelled',
  445: 'No valid invoices',
});

export const invoiceStatus = statusesOf({
  100: 'Taken for processing',
  150: 'Processing',
  200: 'Success',
  405: 'Cancelled by an error of the session',
  410: 'No permission to issue this invoice',
  415: 'An invoice with an attachment cannot be sent',
  430: 'The invoice file is not valid',
  435: 'The file could not be decrypted',
  440: 'Duplicate invoice',
  450: "The invoice's content is not valid",
  550: INTERRUPTED,
});

export const exportStatus = statusesOf({
  100: 'Export in progress',
  200: 'Export finished',
  210: 'Export expired',
  415: KEY_UNREADABLE,
  420: 'The range begins after the high-water mark',
  550: INTERRUPTED,
});

import { z } from 'zod';

/** Every fault that can be switched on, with what it does. */
export const FAULTS = {
  close_reply_lost: 'A batch close takes effect, and its reply is lost',
  close_500_processed: 'A batch close takes effect, and answers 500',
  close_502_ignored: 'A batch close answers 502, and the session stays at 100',
  close_session_unknown: 'A batch close answers 21173 for a session that exists',
  part_lost: 'An upload answers 201 and is forgotten, so the close answers 21205',
  closed_session_cancelled: 'A closed batch ends as 440, cancelled',
  session_stuck: 'A batch stays at 150 for the duration (12 hours)',
  session_failed: 'A batch fails as a whole with the code (one of 405, 415, 420, 430, 435 and 500)',
  poison_invoice: 'An invoice, chosen by hash, fails every batch that holds it with the code (500)',
  invoice_rejected: 'An invoice, chosen by hash, is rejected with the code (450) each time it is sent',
  invoice_status: 'An invoice is not stored, and ends with the code (one of 405, 500 and 550)',
  duplicate_other_invoice: "Other bytes take an invoice's number just before it, so it gets 440",
  duplicate_wrong_session: 'A 440 names the wrong original session',
  failed_list_short: 'A page of the failed list has half of its entries, and no continuation token',
  failed_without_number: 'The failed entries of a page have no invoice number',
  list_lag: "Invoices are missing from their session's lists until the duration (30 seconds) after their verdict",
  upo_late: 'The UPO comes the duration (1 minute) after status 200',
  upo_link_html: "A UPO link answers 200 with a firewall's page",
  send_reply_lost: 'An online send takes effect, and its reply is lost',
  online_maintenance: 'An online session answers 21184 to this send and every later one',
  gateway_html: 'A call answers 502 or 503 in HTML; half of such calls have taken effect',
  empty_403: 'A call answers 403 with no body',
  redirect_loop: 'A call answers 307 to its own URL',
  outage: 'Every call answers 503, for the duration from when the fault is set (no end)',
  fail_before: 'A call fails before its effect',
  fail_after: 'A call fails after its effect',
  foreign_429: "Other software has spent the budget: the call's group is blocked for the duration (30 seconds)",
  upload_slow: 'Each upload runs at the given bytes per second (1,000,000)',
  unknown_fields: 'A JSON reply has an unknown field and an X-System-Warning header',
  access_token_expired: 'An access token expires early, and answers 401 from then on',
  refresh_token_revoked: 'A refresh token is revoked, and answers 400 with 21301',
  login_failed: 'A login ends with the code (550)',
  key_rotated: 'The public keys are replaced just before one is used, which gives 21470',
  invoice_visible_late: 'A stored invoice is hidden from downloads for the duration (2 minutes)',
  export_failed: 'An export ends with the code (550)',
  export_part_corrupt: 'A download of an export part has a wrong byte',
  latarnia_down: 'Latarnia answers 503',
  latarnia_wrong: 'Latarnia reports a failure when there is none, and none when there is one',
} as const;

export type FaultName = keyof typeof FAULTS;

export const faultName = z.enum(Object.keys(FAULTS) as FaultName[]);

const operation = z.enum([
  'login',
  'refresh',
  'public_keys',
  'permissions',
  'limits',
  'batch_open',
  'upload',
  'batch_close',
  'online_open',
  'online_send',
  'online_close',
  'session_list',
  'session_status',
  'invoice_list',
  'invoice_status',
  'upo',
  'upo_link',
  'download',
  'metadata',
  'export',
  'export_status',
  'export_link',
]);

export type Operation = z.infer<typeof operation>;

const amount = z.coerce.number<number>().nonnegative();

/** With neither `count` nor `probability`, a fault fires at every chance. */
export const faultSettings = z
  .strictObject({
    /** Fire at most this often. */
    count: amount.int(),
    probability: amount.max(1),
    /** Let this many chances pass first. */
    skip: amount.int(),
    context: z.string(),
    operation,
    code: amount.int(),
    durationMs: amount,
    bytesPerSecond: amount.positive(),
    /** For the faults that choose by hash: these invoices, in place of a share. */
    hashes: z.array(z.string()),
    /** How a call fails. Drawn from all but `timeout` unless given. */
    mode: z.enum(['error', 'gateway', 'reset', 'timeout']),
  })
  .partial();

export type FaultSettings = z.infer<typeof faultSettings>;

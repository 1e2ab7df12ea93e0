import type { CallFailure } from './call.ts';

type Denial = [reason: 'credentials' | 'permission' | 'blocked', advice: string];

const DECEASED: Denial = [
  'credentials',
  'The credentials belong to a person recorded as deceased. Use someone else’s.',
];
const BAD_SIGNATURE: Denial = [
  'credentials',
  'KSeF does not accept the signed login request. Use a KSeF certificate of the Authentication type, or a qualified one, with its own key.',
];
const BAD_CONTEXT: Denial = [
  'credentials',
  'KSeF finds the login request invalid. Check the NIP or other context identifier.',
];

/** Login statuses and error codes that no retry can mend. The two sets of numbers do not overlap. */
const DENIALS: Record<number, Denial> = {
  415: [
    'permission',
    'These credentials have no permission in this context. Check the NIP, or grant InvoiceWrite in KSeF.',
  ],
  425: [
    'credentials',
    'A user revoked this login in KSeF. Find out why, and replace the credentials if they were withdrawn.',
  ],
  450: [
    'credentials',
    'The KSeF token is wrong, revoked, inactive, or made for another context or environment. Set a valid token.',
  ],
  460: [
    'credentials',
    'The certificate is expired, revoked, suspended, or not trusted in this environment. Set a valid certificate.',
  ],
  470: DECEASED,
  480: ['blocked', 'KSeF suspects a security incident and has blocked this login. Contact the Ministry of Finance.'],
  9101: BAD_SIGNATURE,
  9102: BAD_SIGNATURE,
  9103: BAD_SIGNATURE,
  9105: BAD_SIGNATURE,
  21001: BAD_SIGNATURE,
  21115: [
    'credentials',
    'KSeF does not accept this certificate. Use one of the Authentication type, not an offline one.',
  ],
  21117: [
    'credentials',
    'The certificate’s owner cannot log in to this kind of context. Check the context identifier.',
  ],
  21217: BAD_SIGNATURE,
  21308: DECEASED,
  21401: BAD_CONTEXT,
  21405: BAD_CONTEXT,
  21406: BAD_SIGNATURE,
};

/** Nothing for a passing or unknown code, such as 500, 550 or a stale challenge: a new login may succeed. */
export function loginDenial(code: number, quoted: string): CallFailure | undefined {
  const denial = DENIALS[code];
  return denial && { kind: 'denied', reason: denial[0], message: `${denial[1]} (KSeF: ${quoted})` };
}

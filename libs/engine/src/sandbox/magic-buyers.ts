import type { FloodLimits } from '../accounts/account.ts';

/** Buyers' NIPs that make the sandbox answer otherwise than `accepted`. */
export const MAGIC_BUYERS = { flooded: '4444444444', rejected: '5555555555', waiting: '6666666666' };

/** Only for the `flooded` buyer, so that a scenario can be run again at once. */
export const SANDBOX_FLOOD: FloodLimits = { pauseMs: 300_000 };

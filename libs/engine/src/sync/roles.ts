import type { Role } from '@ksef-pipeline/ksef/downloads';

export type { Role };

/** The order is stored: a role's place is its bit in a download's `roles`. */
export const ROLES = ['seller', 'buyer', 'third_party', 'authorized'] as const satisfies readonly Role[];

export function roleBit(role: Role): number {
  return 1 << ROLES.indexOf(role);
}

export function rolesIn(bits: number): Role[] {
  return ROLES.filter((role) => bits & roleBit(role));
}

import { hostname, userInfo } from 'node:os';

/** Who is recorded as having done an action. */
export function operatorName(): string {
  try {
    return `${userInfo().username}@${hostname()}`;
  } catch {
    // A container may run under a user that has no name.
    return `uid-${process.getuid?.()}@${hostname()}`;
  }
}

import { Refusal } from '../refusal.ts';
import type { Call, ProtectedRoute } from '../route.ts';
import type { Login, Logins } from './logins.ts';

export function bearerOf({ headers }: Call): string {
  return headers.authorization?.match(/^Bearer (.+)$/i)?.[1] ?? '';
}

export function loginOf(call: Call, use: Parameters<Logins['find']>[0]): Login {
  const login = call.world.logins.find(use, bearerOf(call));
  if (!login) throw new Refusal(401, `This call needs a valid ${use} token.`);
  return login;
}

export function authorise(call: Call, { needs, operation }: ProtectedRoute): Login {
  const { faults, logins } = call.world;
  const context = loginOf(call, 'access').context.value;
  if (faults.fire('access_token_expired', { context, operation })) logins.expire('access', bearerOf(call));
  const login = loginOf(call, 'access');
  if (!needs || login.permissions.includes(needs)) return login;
  const security = { requiredAnyOfPermissions: [needs], presentPermissions: login.permissions };
  throw new Refusal(403, `This call needs the ${needs} permission.`, {
    fields: { reasonCode: 'missing-permissions', security },
  });
}

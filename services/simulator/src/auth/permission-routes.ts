import { z } from 'zod';
import { json, type Reply } from '../exchange.ts';
import { type AuthorisedCall, type Route, readJson } from '../route.ts';
import { timestamp } from '../time.ts';

const grantsRequest = z.object({
  permissionTypes: z.array(z.string()).nullish(),
  permissionState: z.enum(['Active', 'Inactive']).nullish(),
});

function ownGrants(call: AuthorisedCall): Reply {
  const { permissionTypes, permissionState } = readJson(call, grantsRequest);
  const permissions = call.login.permissions
    .filter((scope) => permissionState !== 'Inactive' && (!permissionTypes?.length || permissionTypes.includes(scope)))
    .map((permissionScope) => ({
      id: `00000000-0000-4000-8000-00000000000${permissionScope === 'InvoiceRead' ? 1 : 2}`,
      permissionScope,
      description: 'Granted by the simulator',
      permissionState: 'Active',
      startDate: timestamp(call.login.startedAtMs),
      canDelegate: false,
    }));
  return json(200, { permissions, hasMore: false });
}

export const permissionRoutes: Route[] = [
  {
    on: 'POST /v2/permissions/query/personal/grants',
    access: 'token',
    operation: 'permissions',
    group: 'other',
    answer: ownGrants,
  },
];

import type { Lane } from '../sessions/session.ts';
import type { World } from '../world.ts';

export interface SessionLimits {
  maxInvoiceSizeInMB: number;
  maxInvoiceWithAttachmentSizeInMB: number;
  maxInvoices: number;
}

export function sessionLimitsOf(world: World, context: string, lane: Lane): SessionLimits {
  return (
    world.sessionLimits.get(context)?.[lane] ?? {
      maxInvoiceSizeInMB: 1,
      maxInvoiceWithAttachmentSizeInMB: 3,
      maxInvoices: world.settings.sessionInvoicesMax,
    }
  );
}

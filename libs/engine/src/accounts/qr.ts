import { qrPng, qrSvg } from '@ksef-pipeline/invoice/qr-image';
import type { Outcome } from '../outcome/outcome.ts';

/** Undefined when the invoice has no such code. An SVG carries the label that the Ministry asks for. */
export async function qrImage(
  outcome: Outcome,
  code: 1 | 2,
  format: 'svg' | 'png',
): Promise<string | Buffer | undefined> {
  const url = code === 1 ? outcome.verification_url : outcome.certificate_url;
  if (url === null) return undefined;
  return format === 'png' ? qrPng(url) : qrSvg(url, code === 2 ? 'CERTYFIKAT' : (outcome.ksef_number ?? 'OFFLINE'));
}

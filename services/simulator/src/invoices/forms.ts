import { z } from 'zod';

export interface Form {
  code: { systemCode: string; schemaVersion: string; value: 'FA' | 'FA_RR' | 'PEF' };
  namespace: string;
  /** The schema's name as a UPO gives it. */
  structure: string;
  /** Under the schema folder. PEF's schemas are not shipped. */
  schemaPath?: [folder: string, file: string];
}

const FORMS: Form[] = [
  {
    code: { systemCode: 'FA (3)', schemaVersion: '1-0E', value: 'FA' },
    namespace: 'http://crd.gov.pl/wzor/2025/06/25/13775/',
    structure: 'Schemat_FA(3)_v1-0E.xsd',
    schemaPath: ['FA', 'schemat_FA(3)_v1-0E.xsd'],
  },
  {
    code: { systemCode: 'FA (2)', schemaVersion: '1-0E', value: 'FA' },
    namespace: 'http://crd.gov.pl/wzor/2023/06/29/12648/',
    structure: 'Schemat_FA(2)_v1-0E.xsd',
    schemaPath: ['FA', 'schemat_FA(2)_v1-0E.xsd'],
  },
  {
    code: { systemCode: 'FA_RR (1)', schemaVersion: '1-1E', value: 'FA_RR' },
    namespace: 'http://crd.gov.pl/wzor/2026/03/06/14189/',
    structure: 'Schemat_FA_RR(1)_v1-1E.xsd',
    schemaPath: ['RR', 'schemat_FA_RR(1)_v1-1E.xsd'],
  },
  {
    code: { systemCode: 'PEF (3)', schemaVersion: '2-1', value: 'PEF' },
    namespace: 'urn:oasis:names:specification:ubl:schema:xsd:Invoice-2',
    structure: 'Schemat_PEF(3)_v2-1.xsd',
  },
  {
    code: { systemCode: 'PEF_KOR (3)', schemaVersion: '2-1', value: 'PEF' },
    namespace: 'urn:oasis:names:specification:ubl:schema:xsd:CreditNote-2',
    structure: 'Schemat_PEF_KOR(3)_v2-1.xsd',
  },
];

export const formField = z
  .object({ systemCode: z.string(), schemaVersion: z.string(), value: z.string() })
  .transform(({ systemCode, schemaVersion, value }, check) => {
    const form = FORMS.find(
      ({ code }) => code.systemCode === systemCode && code.schemaVersion === schemaVersion && code.value === value,
    );
    if (!form) check.addIssue('This form is not supported');
    return form ?? z.NEVER;
  });

export function formOf(body: Buffer): Form | undefined {
  return FORMS.find((form) => body.includes(form.namespace));
}

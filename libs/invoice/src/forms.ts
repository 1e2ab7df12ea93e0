import type { Defect, Form } from './facts.ts';

/** Where a form keeps what differs between forms. */
export interface FormLayout {
  form: Form;
  /** Relative to the schema folder. */
  schemaFile: string;
  body: string;
  dateElement: string;
  numberElement: string;
}

const FA3_NAMESPACE = 'http://crd.gov.pl/wzor/2025/06/25/13775/';
const FA = { body: 'Fa', dateElement: 'P_1', numberElement: 'P_2' };
const RR = { body: 'FakturaRR', dateElement: 'P_4B', numberElement: 'P_4C' };
const LAYOUTS = new Map<string, FormLayout>([
  [FA3_NAMESPACE, { form: 'FA(3)', schemaFile: 'FA/schemat_FA(3)_v1-0E.xsd', ...FA }],
  ['http://crd.gov.pl/wzor/2023/06/29/12648/', { form: 'FA(2)', schemaFile: 'FA/schemat_FA(2)_v1-0E.xsd', ...FA }],
  [
    'http://crd.gov.pl/wzor/2026/03/06/14189/',
    { form: 'FA_RR(1)', schemaFile: 'RR/schemat_FA_RR(1)_v1-1E.xsd', ...RR },
  ],
]);
const PEF_NAMESPACE = /^urn:oasis:names:specification:ubl:schema:xsd:(Invoice|CreditNote)-2$/;

export const FA2_IN_PRODUCTION: Defect = {
  code: 'unknown_form',
  message: `Production KSeF does not take FA(2). Issue the invoice as FA(3), in the namespace ${FA3_NAMESPACE}`,
  details: null,
};

export function layoutOf(root: string, namespace: string): FormLayout | undefined {
  return root === 'Faktura' ? LAYOUTS.get(namespace) : undefined;
}

export function unknownForm(root: string, namespace: string, line: number): Defect {
  const found = PEF_NAMESPACE.test(namespace)
    ? 'This is a PEF (Peppol UBL) invoice, which is not supported: those reach KSeF through a Peppol provider.'
    : `The root element is <${root}> in ${namespace ? `the namespace ${namespace}` : 'no namespace'}, not a supported form.`;
  return {
    code: 'unknown_form',
    message: `Line ${line}: ${found} Send FA(3), which begins <Faktura xmlns="${FA3_NAMESPACE}">, or FA_RR(1).`,
    details: { line, root, namespace },
  };
}

// The API's answers. Only types cross this line: none of the service's code is in the bundle.
export type {
  InvoiceActionAnswer,
  OperatorOverview as Overview,
  OperatorSeller as Seller,
} from '@ksef-pipeline/api/operator/answers';
export type { RecordedAction } from '@ksef-pipeline/engine/operate/action-log';
export type { InvoiceAction } from '@ksef-pipeline/engine/operate/actions';
export type { Concern } from '@ksef-pipeline/engine/operate/attention';
export type { Batch, BatchDetail } from '@ksef-pipeline/engine/operate/batches';
export type { InvoiceDetail } from '@ksef-pipeline/engine/operate/detail';
export type { InvoiceFilter } from '@ksef-pipeline/engine/operate/filter';
export type { ProblemGroup } from '@ksef-pipeline/engine/operate/problems';
export type { InvoicePage, ListedInvoice } from '@ksef-pipeline/engine/operate/search';
export type { SellerAction, SellerReport } from '@ksef-pipeline/engine/operate/sellers';
export type { Series } from '@ksef-pipeline/engine/operate/series';
export type { OutcomeError, Status } from '@ksef-pipeline/engine/outcome/outcome';
export type { BudgetLeft } from '@ksef-pipeline/engine/status';
export type { Download } from '@ksef-pipeline/engine/sync/download-row';

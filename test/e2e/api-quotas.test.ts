import { openSite } from './api-fixture.ts';
import { quotaSuite } from './api-quota-suite.ts';
import { requestSuite } from './api-request-suite.ts';

requestSuite(openSite);
quotaSuite(openSite);

import { z } from 'zod';

export const dateSchema = z.iso.date('must be a date such as 2027-01-31');

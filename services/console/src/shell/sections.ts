/** In the order of the menu. `key` follows `g` on the keyboard. */
export const SECTIONS = [
  { page: '', title: 'Overview', icon: 'pulse', key: 'o' },
  { page: 'problems', title: 'Problems', icon: 'warning', key: 'p' },
  { page: 'invoices', title: 'Invoices', icon: 'document', key: 'i' },
  { page: 'batches', title: 'Batches', icon: 'layers', key: 'b' },
  { page: 'sellers', title: 'Sellers', icon: 'building', key: 's' },
  { page: 'downloads', title: 'Downloads', icon: 'download', key: 'd' },
  { page: 'activity', title: 'Activity', icon: 'clock', key: 'a' },
] as const;

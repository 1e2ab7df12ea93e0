/** Partitions by topic. */
export type Layout = Record<string, number[]>;

/** Deals each partition to the member with the fewest so far, of those that read its topic. */
export function assign(members: { id: string; topics: string[] }[], layout: Layout): Map<string, Layout> {
  const shares = members
    .toSorted((a, b) => (a.id < b.id ? -1 : 1))
    .map((member) => ({ ...member, count: 0, layout: Object.create(null) as Layout }));
  for (const [topic, partitions] of Object.entries(layout)) {
    const readers = shares.filter((share) => share.topics.includes(topic));
    for (const partition of readers.length > 0 ? partitions : []) {
      const share = readers.reduce((least, reader) => (reader.count < least.count ? reader : least));
      share.layout[topic] = [...(share.layout[topic] ?? []), partition];
      share.count++;
    }
  }
  return new Map(shares.map((share) => [share.id, share.layout]));
}

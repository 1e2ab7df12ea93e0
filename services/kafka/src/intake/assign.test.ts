import { expect, test } from 'vitest';
import { assign } from './assign.ts';

test('partitions are dealt evenly, and only to members that read their topic', () => {
  const members = [
    { id: 'b', topics: ['bulk'] },
    { id: 'a', topics: ['bulk', 'shop'] },
    { id: 'c', topics: [] },
  ];
  expect(Object.fromEntries(assign(members, { shop: [0, 1], bulk: [0, 1, 2, 3], unread: [0] }))).toEqual({
    a: { shop: [0, 1], bulk: [2] },
    b: { bulk: [0, 1, 3] },
    c: {},
  });
});

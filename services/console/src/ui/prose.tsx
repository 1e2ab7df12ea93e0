import type { JSX } from 'preact';
import { dueBy } from './format.ts';

const INSTANT = /\d{4}-[01]\d-[0-3]\dT[0-2]\d:[0-5]\d:[0-5]\d\.\d{3}Z/g;

/** A message from the service, with its `commands` set as code. Everything in it stays text. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

/** For the service's own titles only: an invoice's error may quote a time that must be shown as written. */
export function withLocalTimes(title: string): string {
  return title.replace(INSTANT, (at) => dueBy(at));
}

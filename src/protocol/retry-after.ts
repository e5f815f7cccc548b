import { DAY, SECOND } from '../runtime.ts';

const YEAR = 365 * DAY;

/** Epoch milliseconds of an HTTP or RFC 3339 date, or NaN. */
function parseDate(text: string): number {
  // Date.parse finds a date in almost any text, and reads one without a zone as local time.
  if (!/\d\d:\d\d:\d\d/.test(text)) return Number.NaN;
  if (/^\d.*:\d\d:\d\d(\.\d+)?$/.test(text)) return Date.parse(`${text}Z`);
  return Date.parse(/:\d\d \d{4}$/.test(text) ? `${text} GMT` : text);
}

/** The time by the business's clock, which the buyer's may not match. */
const businessTime = (headers: Headers, now: number) => parseDate(headers.get('date') ?? '') || now;

/** How far away a date is for the business. */
export function msUntil(date: string, headers: Headers, now: number): number | undefined {
  const ms = parseDate(date) - businessTime(headers, now);
  return Number.isNaN(ms) ? undefined : ms;
}

/** A delay in whole or decimal seconds, or a date, as milliseconds from now. */
export function parseRetryAfter(value: unknown, headers: Headers, now: number): number | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return;
  const text = `${value}`.trim();
  // A header that two proxies each set arrives as a list.
  const seconds = text && Math.max(...text.split(',', 8).map(Number));
  let ms = seconds !== '' && seconds >= 0 ? seconds * SECOND : msUntil(text, headers, now);
  if (ms === undefined) return;
  // Some send epoch seconds, which as a delay would block the operation for good.
  const fromNow = ms - businessTime(headers, now);
  if (ms > YEAR && Math.abs(fromNow) < YEAR) ms = fromNow;
  return Math.min(Math.max(Math.ceil(ms), 0), YEAR);
}

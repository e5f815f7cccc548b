const UNITS = [
  [86_400_000, 'd'],
  [3_600_000, 'h'],
  [120_000, 'min', 60_000],
  [1000, 's'],
] as const;

export function duration(ms: number): string {
  const [from, unit, size = from] = UNITS.find(([least]) => ms >= least) ?? [1, 'ms'];
  return `${+(ms / size).toFixed(unit === 'ms' ? 0 : unit === 's' && ms < 10_000 ? 2 : 1)} ${unit}`;
}

export const money = (cents: number): string =>
  `$${(cents / 100).toLocaleString('en-US', { minimumFractionDigits: cents % 100 ? 2 : 0 })}`;

import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';

const simulate = (args, env) =>
  new Promise((resolve) => {
    const command = [`${import.meta.dirname}/simulate.js`, '--jobs', '1', ...args.split(' ')];
    execFile(process.execPath, command, { env: { ...process.env, ...env } }, (error, stdout) =>
      resolve({ status: error?.code ?? 0, stdout }),
    );
  });

test('a seeded slice keeps every promise', async () => {
  const { status, stdout } = await simulate('--runs 1500 --seed 1');
  expect(stdout).toMatch(/1500 purchases, .* 0 with a violation\n$/);
  expect(status).toBe(0);
});

test('its light fetch classes give the same totals as Node’s own', async () => {
  expect(await simulate('--runs 150', { SIMULATE_NATIVE_FETCH: '1' })).toEqual(
    await simulate('--runs 150'),
  );
});

test('without the quiet period it fails, and leaves a seed and a shrunk trace', async () => {
  const { status, stdout } = await simulate('--runs 60 --without quiet-period');
  expect(status).toBe(1);
  const [, file] = /"quiet period" in \d+ runs, first at --seed \d+.*\n.*\n.*playground: (.*)/.exec(
    stdout,
  );
  const { plan, events } = JSON.parse(await readFile(file, 'utf8'));
  expect(plan.network.length + plan.crashes.length).toBeLessThanOrEqual(2);
  expect(events.filter(({ type }) => type === 'send').length).toBeGreaterThan(1);
});

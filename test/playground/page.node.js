import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import AxeBuilder from '@axe-core/playwright';
import { expect, test } from 'vitest';
import {
  button,
  exported,
  factsIn,
  PATIENTLY,
  phase,
  playground,
  region,
  reloadWith,
  shown,
} from './browser.js';

const env = playground();
const { open } = env;

const MARKUP = '<img src=x id=injected>';
const upload = (page, content) =>
  page.getByLabel('Or open a file').setInputFiles({
    name: 'trace.json',
    mimeType: 'application/json',
    buffer: Buffer.from(content),
  });
const markNames = (scope) =>
  scope.locator('.mark').evaluateAll((marks) => marks.map((mark) => mark.ariaLabel));
const expectAlert = (page, text) =>
  expect.poll(() => page.getByRole('alert').textContent(), PATIENTLY).toContain(text);

test('all its script, the worker included, is at most 100 kB gzipped', async () => {
  const assets = join(env.site.folder, 'assets');
  const scripts = (await readdir(assets)).filter((name) => name.endsWith('.js'));
  let bytes = 0;
  for (const name of scripts) bytes += gzipSync(await readFile(join(assets, name))).length;
  expect(scripts).toHaveLength(2);
  expect(bytes).toBeLessThanOrEqual(100_000);
});

test.each([
  ['light', 1440],
  ['dark', 1440],
  ['light', 375],
  ['dark', 375],
])(
  'in %s at %i px, no state has a serious axe finding or scrolls sideways',
  { timeout: 180_000 },
  async (colorScheme, width) => {
    const page = await open('scenario=changed-card', {
      colorScheme,
      viewport: { width, height: 900 },
    });
    const check = async () => {
      const { violations } = await new AxeBuilder({ page })
        .options({ resultTypes: ['violations'] })
        .analyze();
      const serious = violations.filter(
        ({ impact }) => impact === 'serious' || impact === 'critical',
      );
      expect(serious.map(({ id, nodes }) => [id, nodes.map(({ html }) => html)])).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    };
    await reloadWith(page, 'Reload this page');
    await button(page, 'Edit scenario').click();
    await check();

    await page.evaluate(() => location.assign('#scenario=lost-reply&speed=100'));
    await page.getByText('duplicate', { exact: true }).waitFor();
    await phase(page, 'finished');
    await button(page, 'Edit scenario').click();
    await check();
    const { events } = await exported(page);

    await button(page, 'Classify a response').click();
    await button(page, 'Decline in a 200').click();
    await check();

    await button(page, 'Load a trace').click();
    await upload(page, JSON.stringify(events));
    await region(page, 'Loaded trace').waitFor();
    await check();
  },
);

test('a scenario can be picked and its steps read with the keyboard alone', async () => {
  const page = await open('scenario=lost-reply');
  const tabTo = async (selector) => {
    for (let presses = 0; presses < 60; presses++) {
      await page.keyboard.press('Tab');
      if (await page.locator(`${selector}:focus`).count()) return;
    }
    throw new Error(`Tab never reached ${selector}`);
  };
  await tabTo('button:text-is("403 missing scope")');
  await page.keyboard.press('Enter');
  await expect.poll(() => shown(page), PATIENTLY).toMatchObject({ kind: 'needs_auth' });
  await phase(page, 'finished');

  await tabTo('.mark');
  const title = region(page, 'ucp-retry').locator('.inspector h4');
  const titles = [];
  for (const key of ['Home', 'ArrowRight', 'ArrowRight', 'ArrowLeft', 'End']) {
    await page.keyboard.press(key);
    titles.push(await title.textContent());
  }
  expect(titles).toEqual([
    'Lock',
    'Record key · doubt',
    'Send 1 · 403',
    'Record key · doubt',
    'Decision · needs_auth',
  ]);
  await page.keyboard.press('Tab');
  expect(await page.locator(':focus').getAttribute('aria-label')).toBe('Previous step');
});

test('an exported trace loads as the same timeline and ledger', async () => {
  const page = await open('scenario=timeout');
  await phase(page, 'finished');
  const names = await markNames(region(page, 'ucp-retry'));
  const trace = await exported(page);
  await button(page, 'Load a trace').click();
  await upload(page, `\uFEFF${JSON.stringify(trace, null, 2).replaceAll('\n', '\r\n')}`);
  const loaded = region(page, 'Loaded trace');
  await loaded.waitFor();
  expect(await markNames(loaded)).toEqual(names);
  expect(await shown(page, 'Loaded trace')).toMatchObject({ kind: 'success', charges: 1 });
  expect(await loaded.locator('.loss').textContent()).toContain('request lost');

  await upload(page, ' '.repeat(2_000_001));
  await expectAlert(page, 'over the limit of 2 MB');
  await upload(page, '[{"type":"send"}]');
  await expectAlert(page, 'Event 1 has no “callId”');
});

test('a trace with a crash and hours of silence is shown in parts, and its text stays text', async () => {
  const call = (callId, at) => ({ callId, at, operation: MARKUP });
  const outcome = {
    continueUrl: 'javascript:alert(1)',
    trace: [
      { ...call('a', 0), type: 'send', reason: 'first', requestId: MARKUP, attempt: 1 },
      {
        ...call('b', 18e6),
        type: 'decision',
        reason: 'deadline',
        kind: 'unknown',
        decision: 'handoff',
        code: MARKUP,
      },
    ],
  };
  const page = await open('scenario=403');
  await button(page, 'Load a trace').click();
  await page.getByLabel('Trace', { exact: true }).fill(JSON.stringify(outcome));
  const loaded = region(page, 'Loaded trace');
  await loaded.waitFor();
  expect(await markNames(loaded)).toEqual(['Send 1', 'Cut off']);
  await loaded.getByLabel('Part').selectOption({ label: '2 of 2: 5 h later' });
  expect(await markNames(loaded)).toEqual(['Decision, unknown']);
  expect(await shown(page, 'Loaded trace')).toMatchObject({ Code: MARKUP });
  expect(await loaded.locator('a, #injected').count()).toBe(0);
});

test('the classifier shows a decision or the cause, and pasted text stays text', async () => {
  const page = await open('scenario=403');
  await button(page, 'Classify a response').click();
  const decision = region(page, 'Decision');
  const paste = (text) => page.getByLabel('Response').fill(text);

  await paste(`HTTP/2 429\nretry-after: 7\n\n${JSON.stringify({ code: 'SLOW', content: MARKUP })}`);
  expect(await decision.locator('h3').textContent()).toBe('Wait, then resend');
  expect(await factsIn(decision)).toMatchObject({ Code: 'slow', 'Wait at least': '7 s' });
  expect(await decision.textContent()).toContain(MARKUP);
  await paste(MARKUP);
  await expectAlert(page, `found “${MARKUP}”`);
  expect(await page.locator('#injected').count()).toBe(0);
});

test('a bad link names its fault as text, and the first scenario runs', async () => {
  const page = await open(`temper=${encodeURIComponent(MARKUP)}`);
  await expectAlert(page, `temper is “${MARKUP}”, but must be one of rerun, reject, wait.`);
  await phase(page, 'finished');
  expect(await shown(page)).toMatchObject({ kind: 'success', charges: 1 });
  expect(await page.locator('#injected').count()).toBe(0);
});

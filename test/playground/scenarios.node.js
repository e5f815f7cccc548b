import { describe, expect, test } from 'vitest';
import { PRESETS } from '../../playground/src/scenario/presets.ts';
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
  shownForPlain,
  tabFrom,
} from './browser.js';

const { open } = playground();

// biome-ignore format: a table reads best with one row a line
const EXPECTED = {
  //                     kind                decision       code                     sends charges  the plain loop
  'lost-reply':          ['success',          'success',     undefined,                   1, 1, ['success', 2]],
  'lost-after-charge':   ['success',          'success',     undefined,                   1, 1, ['success', 1]],
  timeout:               ['success',          'success',     undefined,                   2, 1, ['success', 1]],
  'double-click':        ['success',          'success',     undefined,                   1, 1, ['success', 2]],
  reload:                ['success',          'success',     undefined,                   1, 1, [undefined, 1]],
  'second-tab':          ['success',          'success',     undefined,                   1, 1, ['success', 2]],
  'changed-card':        ['conflict',         'handoff',     'payload_changed',           1, 0, ['success', 1]],
  'broken-store':        ['unavailable',      'handoff',     'store_failed',              0, 0, ['success', 1]],
  401:                   ['success',          'success',     undefined,                   2, 1, ['success', 1]],
  403:                   ['needs_auth',       'handoff',     'insufficient_scope',        1, 0, ['error', 0]],
  409:                   ['conflict',         'handoff',     'idempotency_conflict',      1, 0, ['error', 0]],
  429:                   ['success',          'success',     undefined,                   3, 1, ['success', 1]],
  500:                   ['unknown',          'handoff',     'internal_error',            5, 0, ['error', 0]],
  503:                   ['success',          'success',     undefined,                   2, 1, ['success', 1]],
  accepted:              ['success',          'success',     undefined,                   1, 1, ['pending', 1]],
  recoverable:           ['needs_correction', 'handoff',     'payment_failed',            1, 0, ['needs_correction', 0]],
  'buyer-input':         ['needs_buyer',      'handoff',     'schedule_delivery',         1, 0, ['needs_buyer', 0]],
  'buyer-review':        ['needs_buyer',      'handoff',     'high_value_order',          1, 0, ['needs_buyer', 0]],
  unrecoverable:         ['unrecoverable',    'handoff',     'out_of_stock',              1, 0, ['error', 0]],
  'invalid-profile-url': ['rejected',         'handoff',     'invalid_profile_url',       1, 0, ['error', 0]],
  'profile-unreachable': ['rejected',         'handoff',     'profile_unreachable',       1, 0, ['error', 0]],
  'profile-malformed':   ['rejected',         'handoff',     'profile_malformed',         1, 0, ['error', 0]],
  'version-unsupported': ['rejected',         'handoff',     'version_unsupported',       1, 0, ['error', 0]],
  incompatible:          ['incompatible',     'handoff',     'capabilities_incompatible', 1, 0, ['error', 0]],
};

const marks = (page, kind) => region(page, 'ucp-retry').locator(`.mark.${kind}`);

const OVER_MCP =
  /^(lost-reply|timeout|reload|401|429|accepted|recoverable|profile-unreachable|incompatible)$/;

describe.each([
  ['rest', PRESETS],
  ['mcp', PRESETS.filter(({ id }) => OVER_MCP.test(id))],
])('over %s', (transport, presets) => {
  test.each(presets)('$title', async ({ id, settings }) => {
    const [kind, decision, code, sends, charges, plain] = EXPECTED[id];
    let page = await open(`scenario=${id}&transport=${transport}`);
    if (settings.buyer === 'second_tab') page = await tabFrom(page, 'Pay in a second tab');
    else if (/reload|new_card/.test(settings.buyer)) await reloadWith(page, 'Reload this page');
    else await phase(page, 'finished');

    const ours = await shown(page);
    const theirs = await shownForPlain(page);
    expect([ours.kind, ours.Decision, ours.Code, ours.charges]).toEqual([
      kind,
      decision,
      code,
      charges,
    ]);
    expect([theirs.kind, theirs.charges]).toEqual(plain);
    expect(await marks(page, 'send').count()).toBe(sends);
    expect(await marks(page, 'charge').count()).toBe(charges);
    expect(await page.locator('.mark .result').evaluateAll(overlapping)).toEqual([]);
  });
});

function overlapping(labels) {
  const boxes = labels.map((label) => label.getBoundingClientRect());
  const covers = (a, b) => a !== b && a.top === b.top && a.left <= b.left && b.left < a.right - 1;
  return boxes.filter((box) => boxes.some((other) => covers(box, other))).map(({ left }) => left);
}

test('the outcome card says what to tell the buyer, and links the handoff', async () => {
  const page = await open('scenario=buyer-input');
  await phase(page, 'finished');
  const card = region(page, 'ucp-retry').locator('.outcome');
  expect(await card.locator('q').textContent()).toContain('finish this order on the shop’s site');
  expect(await card.getByRole('link').getAttribute('href')).toBe(
    'https://shop.example/checkout/chk_1',
  );
});

test('a link that names no scenario runs the lost reply, and shows where it was lost', async () => {
  const page = await open('speed=4');
  await phase(page, 'finished');
  expect(await page.locator('.side .score strong').allTextContents()).toEqual([
    'Charged once',
    'Charged twice',
  ]);
  expect(await region(page, 'ucp-retry').locator('.loss').textContent()).toContain('reply lost');
});

test.each([
  ['wait', 'success'],
  ['reject', 'error'],
])('the plain loop charges once when the temper is %s', async (temper, kind) => {
  const page = await open(`scenario=lost-reply&temper=${temper}`);
  await phase(page, 'finished');
  expect(await shownForPlain(page)).toMatchObject({ kind, charges: 1 });
  expect(await shown(page)).toMatchObject({ kind: 'success', charges: 1 });
});

test.each(['cut', 'stall', 'html'])(
  'a %s reply after the charge ends in one order',
  async (reply) => {
    const page = await open(`faults=${reply}.after`);
    await phase(page, 'finished');
    expect(await shown(page)).toMatchObject({
      kind: 'success',
      charges: 1,
      'Known from': 'a read',
    });
    expect(await shownForPlain(page)).toMatchObject({ kind: 'success', charges: 1 });
  },
);

test('speed and a slow processor change no time in the trace', async () => {
  const timesAt = async (speed, rate) => {
    const page = await open('scenario=403');
    await phase(page, 'finished');
    const session = await page.context().newCDPSession(page);
    await session.send('Emulation.setCPUThrottlingRate', { rate });
    await page.evaluate((hash) => location.assign(hash), `#scenario=lost-reply&speed=${speed}`);
    await marks(page, 'charge').waitFor();
    await phase(page, 'finished');
    const { events } = await exported(page);
    return events.map(({ type, at }) => [type, at - events[0].at]);
  };
  expect(await timesAt(100, 6)).toEqual(await timesAt(4, 1));
});

test('the timeline is to scale, and a step shows its details', async () => {
  const page = await open('scenario=429');
  await phase(page, 'finished');
  const { events } = await exported(page);
  const sends = events.filter(({ type }) => type === 'send');
  const [first, second, third] = await marks(page, 'send').evaluateAll((all) =>
    all.map((mark) => mark.getBoundingClientRect().x),
  );
  expect((second - first) / (third - first)).toBeCloseTo(
    (sends[1].at - sends[0].at) / (sends[2].at - sends[0].at),
    2,
  );

  const details = region(page, 'ucp-retry').getByRole('group', { name: 'Selected step' });
  await button(region(page, 'ucp-retry'), 'Send 1, 429, transport').click();
  expect(await factsIn(details)).toMatchObject({
    Status: '429',
    Code: 'rate_limited',
    'Delay asked': '3 s',
    'Request id': sends[0].requestId,
    'Key hash': sends[0].keyHash,
  });
  expect(await details.textContent()).toContain('turned away for now');
  await marks(page, 'wait').first().click();
  expect(await factsIn(details)).toMatchObject({ 'Delay from': 'Retry-After' });
  await button(region(page, 'ucp-retry'), 'Send 3, 200, business').click();
  expect(await factsIn(details)).toMatchObject({ State: 'ready_for_complete → completed' });
});

test('a wait after a 429 with no Retry-After is not put down to the business', async () => {
  const page = await open('faults=http_429');
  await phase(page, 'finished');
  expect(await marks(page, 'wait').getAttribute('aria-label')).toContain('backoff');
});

test('an edited scenario lives in its link, and in the client code', async () => {
  const page = await open('scenario=403', { permissions: ['clipboard-read', 'clipboard-write'] });
  const copy = async (name) => {
    await button(page, name).click();
    await button(page, name).waitFor({ state: 'detached' });
    return page.evaluate(() => navigator.clipboard.readText());
  };
  await button(page, 'Edit scenario').click();
  await button(page, 'Add a fault').click();
  const added = page.getByRole('group', { name: 'Fault 2' });
  await added.getByLabel('Reply').selectOption('http_500');
  await added.getByLabel('Times').fill('9');
  await button(added, 'Move up').click();
  await page.getByLabel('Transport', { exact: true }).selectOption('mcp');
  await page.getByLabel('maxAttempts').fill('0');
  await page.keyboard.press('Enter');
  expect(await page.getByRole('alert').textContent()).toBe('Use a whole number from 1 to 20.');
  await page.getByLabel('maxAttempts').fill('2');
  await page.keyboard.press('Enter');
  await expect.poll(() => page.url(), PATIENTLY).toContain('maxAttempts=2');

  const link = await copy('Copy link');
  expect(link).toBe(page.url());
  expect(await copy('Copy code')).toMatch(/transport: mcp\(\),\s+policy: { maxAttempts: 2 }/);
  const shared = await open(new URL(link).hash.slice(1));
  await phase(shared, 'finished');
  expect(await shown(shared)).toMatchObject({ kind: 'unknown', charges: 0 });
  const sent = (await exported(shared)).requests.filter(
    ({ operation }) => operation === 'completeCheckout',
  );
  expect(sent.map(({ body }) => JSON.parse(body).method)).toEqual(['tools/call', 'tools/call']);
});

test('leaving a run in mid-payment does not disturb the next', async () => {
  const page = await open('scenario=reload');
  await phase(page, 'paused');
  await button(page, 'Recoverable').click();
  await phase(page, 'finished');
  expect(await shown(page)).toMatchObject({ kind: 'needs_correction', charges: 0 });
});

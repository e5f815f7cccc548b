import { DEFAULT_SETTINGS, fault, type Settings } from './settings.ts';

/** A ready scenario. Its story says what goes wrong. How that ends is left to the run. */
export interface Preset {
  id: string;
  title: string;
  story: string;
  settings: Settings;
}

const preset = (id: string, title: string, story: string, settings: Partial<Settings>): Preset => ({
  id,
  title,
  story,
  settings: { ...DEFAULT_SETTINGS, ...settings },
});

export const FIRST_PRESET = preset(
  'lost-reply',
  'Lost reply',
  'The connection drops while the card is being charged. Like many, this business remembers a key only once it has finished with it.',
  { chargeMs: 2400, faults: [fault('reset', { when: 'during' })] },
);

// biome-ignore format: a table reads best with one row a line
export const PRESET_GROUPS: Record<string, Preset[]> = {
  'The network': [
    FIRST_PRESET,
    preset('lost-after-charge', 'Silence after the charge', 'The card is charged, and the reply never comes.', { faults: [fault('hang', { when: 'after' })] }),
    preset('timeout', 'Timeout before the charge', 'The request never arrives. From the client, that looks just like a lost reply.', { faults: [fault('hang')] }),
  ],
  'The browser': [
    preset('double-click', 'Double click', 'The buyer presses Pay twice, 200 ms apart.', { buyer: 'double_click', chargeMs: 2000 }),
    preset('reload', 'Reload in mid-payment', 'The page really reloads while the card is being charged. The business carries on.', { buyer: 'reload', chargeMs: 6000 }),
    preset('second-tab', 'Two tabs', 'The payment is slow, so the buyer opens a second tab and pays there too.', { buyer: 'second_tab', chargeMs: 6000 }),
    preset('changed-card', 'Changed card after a reload', 'The first payment hangs, and nobody can tell whether it arrived. The buyer reloads and pays with another card.', { buyer: 'new_card', faults: [fault('hang')] }),
    preset('broken-store', 'Broken key store', 'IndexedDB refuses every write, as it does when the disk is full.', { store: 'broken' }),
  ],
  'HTTP errors': [
    preset('401', '401, then refresh', 'The access token has expired.', { faults: [fault('http_401')] }),
    preset('403', '403 missing scope', 'The token is good, but may not place orders.', { faults: [fault('http_403')] }),
    preset('409', '409 conflict', 'The business says that the key is in use, and does not say why.', { faults: [fault('http_409')] }),
    preset('429', '429 rate limit', 'Twice, the business asks for a wait of 3 seconds.', { faults: [fault('http_429', { times: 2, retryAfter: 3 })] }),
    preset('500', '500 until the bound', 'Every send ends in a server error, which does not say whether the card was charged.', { faults: [fault('http_500', { times: 99 })] }),
    preset('503', '503 unavailable', 'The business is restarting, and asks for a wait of 5 seconds.', { faults: [fault('http_503', { retryAfter: 5 })] }),
  ],
  'Business results': [
    preset('accepted', 'Accepted completion', 'The business answers complete_in_progress, and charges 3 seconds later.', { card: 'accept' }),
    preset('recoverable', 'Recoverable', 'The card is declined, in a 200.', { card: 'decline' }),
    preset('buyer-input', 'Requires buyer input', 'The sofa needs a delivery slot, which only the buyer can pick.', { item: 'sofa' }),
    preset('buyer-review', 'Requires buyer review', 'The business wants the buyer to look over a large order.', { item: 'piano' }),
    preset('unrecoverable', 'Unrecoverable', 'Everything sold out while the buyer was typing.', { faults: [fault('out_of_stock')] }),
  ],
  'Discovery and negotiation': [
    preset('invalid-profile-url', 'Invalid profile URL', 'The business cannot use the profile URL in UCP-Agent, and answers 400.', { faults: [fault('invalid_profile_url')] }),
    preset('profile-unreachable', 'Profile unreachable', 'The business cannot fetch the platform’s profile, and answers 424.', { faults: [fault('profile_unreachable')] }),
    preset('profile-malformed', 'Profile malformed', 'The business cannot parse the platform’s profile, and answers 422.', { faults: [fault('profile_malformed')] }),
    preset('version-unsupported', 'Version unsupported', 'The business does not speak the platform’s UCP version, and answers 422.', { faults: [fault('version_unsupported')] }),
    preset('incompatible', 'No shared capability', 'Negotiation finds nothing in common: capabilities_incompatible, in a 200.', { faults: [fault('capabilities_incompatible')] }),
  ],
};

export const PRESETS = Object.values(PRESET_GROUPS).flat();

import { InputError, quote } from '../input/text.ts';
import { FIRST_PRESET, PRESETS, type Preset } from './presets.ts';
import { REPLIES } from './replies.ts';
import {
  CHOICES,
  DEFAULT_SPEED,
  FAULT_CHOICES,
  FAULT_RANGES,
  type FaultSetting,
  keysOf,
  MAX_FAULTS,
  RANGES,
  type Range,
  type Settings,
  SPEEDS,
} from './settings.ts';

/** What a link shares: a ready scenario, perhaps edited. */
export interface Scenario {
  preset: Preset;
  settings: Settings;
  speed: number;
}

export const FIRST_SCENARIO: Scenario = {
  preset: FIRST_PRESET,
  settings: FIRST_PRESET.settings,
  speed: DEFAULT_SPEED,
};

const MAX_LINK_LENGTH = 2000;

const faultsText = (faults: FaultSetting[]) =>
  faults
    .map(({ reply, when, on, times, retryAfter }) => [reply, when, on, times, retryAfter].join('.'))
    .join(',');

/** The settings that differ from the ready scenario's, as `name=value`. */
export function editsOf({ preset, settings }: Scenario): string[] {
  const text = (from: Settings, name: keyof Settings) =>
    name === 'faults' ? faultsText(from.faults) : from[name];
  return keysOf(settings)
    .filter((name) => text(settings, name) !== text(preset.settings, name))
    .map((name) => `${name}=${text(settings, name)}`);
}

export function toHash(scenario: Scenario): string {
  const speed = scenario.speed === DEFAULT_SPEED ? [] : [`speed=${scenario.speed}`];
  return `#${[`scenario=${scenario.preset.id}`, ...editsOf(scenario), ...speed].join('&')}`;
}

function oneOf<Value extends string>(name: string, text: string, allowed: Value[]): Value {
  const value = allowed.find((candidate) => candidate === text);
  if (value) return value;
  throw new InputError(`${name} is ${quote(text)}, but must be one of ${allowed.join(', ')}.`);
}

function within(name: string, text: string, { min, max }: Range): number {
  if (/^\d+$/.test(text) && +text >= min && +text <= max) return +text;
  throw new InputError(
    `${name} is ${quote(text)}, but must be a whole number from ${min} to ${max}.`,
  );
}

function parseFaults(text: string): FaultSetting[] {
  const items = text ? text.split(',') : [];
  if (items.length > MAX_FAULTS) throw new InputError(`It has more than ${MAX_FAULTS} faults.`);
  return items.map((item, index) => {
    const [reply = '', when = 'before', on = 'send', times = '1', wait = '0'] = item.split('.');
    const name = (part: string) => `In fault ${index + 1}, ${part}`;
    return {
      reply: oneOf(name('the reply'), reply, keysOf(REPLIES)),
      when: oneOf(name('the moment'), when, keysOf(FAULT_CHOICES.when.options)),
      on: oneOf(name('the target'), on, keysOf(FAULT_CHOICES.on.options)),
      times: within(name('the count'), times, FAULT_RANGES.times),
      retryAfter: within(name('Retry-After'), wait, FAULT_RANGES.retryAfter),
    };
  });
}

/** Throws an `InputError` that names the bad part. */
export function fromHash(hash: string): Scenario {
  if (hash.length > MAX_LINK_LENGTH) {
    throw new InputError(`It is longer than ${MAX_LINK_LENGTH} characters.`);
  }
  const params = new URLSearchParams(hash.replace(/^#/, ''));
  const id = params.get('scenario') ?? FIRST_PRESET.id;
  const preset = PRESETS.find((candidate) => candidate.id === id);
  if (!preset) throw new InputError(`There is no scenario named ${quote(id)}.`);

  const settings = { ...preset.settings };
  let speed = DEFAULT_SPEED;
  for (const [name, text] of params) {
    const choice = keysOf(CHOICES).find((key) => key === name);
    const range = keysOf(RANGES).find((key) => key === name);
    if (choice) {
      Object.assign(settings, { [name]: oneOf(name, text, Object.keys(CHOICES[choice].options)) });
    } else if (range) settings[range] = within(name, text, RANGES[range]);
    else if (name === 'faults') settings.faults = parseFaults(text);
    else if (name === 'speed') speed = +oneOf(name, text, SPEEDS.map(String));
    else if (name !== 'scenario' && name !== 'run') {
      throw new InputError(`There is no setting named ${quote(name)}.`);
    }
  }
  return { preset, settings, speed };
}

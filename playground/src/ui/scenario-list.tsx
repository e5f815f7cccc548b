import { PRESET_GROUPS, PRESETS, type Preset } from '../scenario/presets.ts';

/** Buttons on a wide screen, and a menu on a narrow one. */
export function ScenarioList(props: { current: Preset; onPick(preset: Preset): void }) {
  const { current, onPick } = props;
  const groups = Object.entries(PRESET_GROUPS);
  return (
    <nav class="scenarios" aria-label="Scenarios">
      <select
        aria-label="Scenario"
        value={current.id}
        onChange={(event) => onPick(PRESETS[event.currentTarget.selectedIndex] ?? current)}
      >
        {groups.map(([name, presets]) => (
          <optgroup key={name} label={name}>
            {presets.map(({ id, title }) => (
              <option key={id} value={id}>
                {title}
              </option>
            ))}
          </optgroup>
        ))}
      </select>
      <button type="button" class="skip" onClick={() => document.getElementById('run')?.focus()}>
        Skip the scenarios
      </button>
      {groups.map(([name, presets]) => (
        <fieldset key={name}>
          <legend>{name}</legend>
          {presets.map((preset) => (
            <button
              key={preset.id}
              type="button"
              aria-current={preset === current}
              onClick={() => onPick(preset)}
            >
              {preset.title}
            </button>
          ))}
        </fieldset>
      ))}
    </nav>
  );
}

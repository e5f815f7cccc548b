import { LayerShape } from './facts.tsx';

const ZOOMS = [1, 3, 10];

export function Legend({ zoom, onZoom }: { zoom: number; onZoom(zoom: number): void }) {
  return (
    <div class="legend aside">
      <ul aria-label="Legend">
        {['send', 'read', 'wait', 'store'].map((kind) => (
          <li key={kind}>
            <i class={`swatch ${kind}`} /> {kind}
          </li>
        ))}
      </ul>
      <ul aria-label="Results">
        {(['transport', 'negotiation', 'business'] as const).map((layer) => (
          <li key={layer}>
            <LayerShape layer={layer} /> {layer} result
          </li>
        ))}
      </ul>
      <p>Select a step to see why it happened.</p>
      <fieldset class="segments" aria-label="Zoom">
        {ZOOMS.map((each) => (
          <button
            key={each}
            type="button"
            aria-pressed={each === zoom}
            onClick={() => onZoom(each)}
          >
            {each === 1 ? 'Fit' : `Zoom ${each}×`}
          </button>
        ))}
      </fieldset>
    </div>
  );
}

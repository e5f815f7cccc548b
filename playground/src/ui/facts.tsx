import type { Layer } from 'ucp-retry';
import type { Fact } from '../timeline/step.ts';

export const Facts = ({ facts }: { facts: Fact[] }) => (
  <dl class="facts">
    {facts.map(
      ([name, value]) =>
        (value || value === 0) && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);

/** Each layer has a shape of its own, so that colour is never the only cue. */
export const LayerShape = ({ layer }: { layer: Layer }) => <i class={`shape ${layer}`} />;

export const LayerTag = ({ layer }: { layer?: Layer }) =>
  layer ? (
    <span class="tag">
      <LayerShape layer={layer} /> {layer}
    </span>
  ) : null;

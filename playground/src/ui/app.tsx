import { useState } from 'preact/hooks';
import icon from '../icon.svg';
import { keysOf } from '../scenario/settings.ts';
import { Classifier } from './classifier.tsx';
import { Simulator } from './simulator.tsx';
import { TraceLoader } from './trace-loader.tsx';

const VIEWS = {
  Simulate: Simulator,
  'Classify a response': Classifier,
  'Load a trace': TraceLoader,
};

export function App() {
  const [current, setCurrent] = useState<keyof typeof VIEWS>('Simulate');
  return (
    <>
      <header class="masthead">
        <img src={icon} alt="" width="28" height="28" />
        <h1>
          ucp-retry <span>playground</span>
        </h1>
        <p>Break the network in mid-payment. Count the charges.</p>
        <nav aria-label="Tools">
          {keysOf(VIEWS).map((name) => (
            <button
              key={name}
              type="button"
              aria-current={name === current}
              onClick={() => setCurrent(name)}
            >
              {name}
            </button>
          ))}
        </nav>
      </header>
      <main>
        {/* All stay mounted, so that a run goes on and pasted text is kept. */}
        {Object.entries(VIEWS).map(([name, View]) => (
          <div key={name} hidden={name !== current}>
            <View />
          </div>
        ))}
      </main>
    </>
  );
}

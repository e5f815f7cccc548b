import { useEffect, useState } from 'preact/hooks';
import { attempt } from '../input/text.ts';
import { FIRST_SCENARIO, fromHash, type Scenario, toHash } from '../scenario/link.ts';

export interface Address {
  scenario: Scenario;
  /** Kept in the history entry, which outlives a reload and is not part of a shared link. */
  runId: string;
  /** Why the link could not be used. */
  problem?: string;
}

const newRunId = () => crypto.getRandomValues(new Uint32Array(2)).join('-');

function readAddress(): Address {
  const { value: scenario, problem } = attempt(() => fromHash(location.hash));
  const joined = new URLSearchParams(location.hash.slice(1)).get('run');
  const runId: string = joined ?? history.state?.runId ?? newRunId();
  history.replaceState({ runId }, '', scenario && joined ? toHash(scenario) : undefined);
  return { scenario: scenario ?? FIRST_SCENARIO, runId, problem };
}

/** The scenario and the run that this page shows, kept in step with the address bar. */
export function useAddress() {
  const [address, setAddress] = useState(readAddress);
  useEffect(() => {
    const follow = () => setAddress(readAddress());
    addEventListener('popstate', follow);
    return () => removeEventListener('popstate', follow);
  }, []);

  const show = (scenario: Scenario, runId: string) => {
    const isNewEntry = scenario.preset !== address.scenario.preset;
    history[isNewEntry ? 'pushState' : 'replaceState']({ runId }, '', toHash(scenario));
    setAddress({ scenario, runId });
  };
  return {
    ...address,
    start: (scenario: Scenario) => show(scenario, newRunId()),
    setSpeed: (speed: number) => show({ ...address.scenario, speed }, address.runId),
  };
}

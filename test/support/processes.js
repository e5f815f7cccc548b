import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { build } from 'esbuild';

export async function bundle(entry, options) {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    format: 'esm',
    write: false,
    external: ['cloudflare:workers'],
    ...options,
  });
  return outputFiles[0].text;
}

export async function scratchFolder() {
  const path = await mkdtemp(join(tmpdir(), 'ucp-retry-'));
  return { path, remove: () => rm(path, { recursive: true, force: true, maxRetries: 5 }) };
}

export async function until(condition, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; !(await condition()); await sleep(5)) {
    if (Date.now() > deadline) throw new Error(`Never true: ${condition}`);
  }
}

/** Ends a process that was started as a group leader, and its children, with no chance to tidy up. */
export async function killGroup(child) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  const exited = once(child, 'exit');
  process.kill(-child.pid, 'SIGKILL');
  await exited;
}

/** Runs a bundled Worker in real workerd, in a process group that can be killed. */
export async function startWorker(options) {
  const stdio = ['ignore', 'ignore', 'inherit', 'ipc'];
  const child = spawn(process.execPath, [join(import.meta.dirname, 'run-worker.js')], {
    detached: true,
    stdio,
  });
  child.send(options);
  const [origin] = await Promise.race([once(child, 'message'), once(child, 'exit')]);
  if (typeof origin !== 'string') throw new Error('workerd did not start');
  return { origin, kill: () => killGroup(child) };
}

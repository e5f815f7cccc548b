// The one part of workerd's own API that `src` uses. Its full types would clash with the DOM's.
declare module 'cloudflare:workers' {
  export abstract class DurableObject {
    constructor(state: never, env: never);
    alarm?(): Promise<void>;
  }
}

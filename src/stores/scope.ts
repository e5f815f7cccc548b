import { isLabel, rule } from '../options.ts';

/** A Worker serves many buyers, so its stores cannot do without a scope. */
export const scopeOption = rule(
  'a string that names the buyer, such as an account id, or a session id from crypto.randomUUID() kept in a cookie',
  isLabel,
);

// The error codes that change a decision: UCP's own, and the spellings that businesses use.
export const DISCOVERY =
  /^(invalid_profile_url|profile_(unreachable|malformed)|version_unsupported)$/;
export const UNSHARED = /^capabilities_incompatible$/;
export const SIGNATURE = /^(signature_\w+|key_not_found|digest_mismatch|algorithm_unsupported)$/;
export const IDENTITY = /^(identity_required|insufficient_scope)$/;
export const DENIED = /^(unauth|forbidden|access_denied|permission|invalid_token)/;
export const KEY_IN_USE = /idempoten/;
export const BAD_KEY = /^(?=.*idempoten).*(missing|required|invalid)/;
export const PAYMENT = /^(payment|card)_/;
/** Refusals that can only be about the operation itself, and that say it is over. */
export const DEFINITE =
  /^(payment_(failed|required)|out_of_stock|item_unavailable|address_undeliverable|eligibility_invalid)$|declined|insufficient_funds/;
/** These come from a check in front of the handler, which knows nothing of an earlier send. */
export const GENERIC = /^(invalid|bad|malformed)_request$/;
/** These may describe our own first send, whatever status and severity they come with. */
export const STILL_RUNNING =
  /in_progress|in_flight|(still|already)_(processing|running)|concurrent/;

export const isKnownCode = (text: string): boolean =>
  /^\w+$/.test(text) &&
  [
    DISCOVERY,
    UNSHARED,
    SIGNATURE,
    IDENTITY,
    DENIED,
    KEY_IN_USE,
    STILL_RUNNING,
    PAYMENT,
    DEFINITE,
  ].some((codes) => codes.test(text.toLowerCase()));

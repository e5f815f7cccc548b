const encode = (text: string) => new TextEncoder().encode(text);

/** The session in the request's cookie. A shop with accounts would use the account's id. */
export const buyerOf = (request: Request): string | undefined =>
  /(?:^|;\s*)buyer=([\da-f-]{36})(?:;|$)/.exec(request.headers.get('cookie') ?? '')?.[1];

export const newBuyerCookie = (): string =>
  `buyer=${crypto.randomUUID()}; Path=/; Max-Age=2592000; HttpOnly; Secure; SameSite=Lax`;

/** Proves that a checkout is this buyer's, since the business knows only the storefront. */
export function tickets(secret: string, buyer: string) {
  const algorithm = { name: 'HMAC', hash: 'SHA-256' };
  const key = () =>
    crypto.subtle.importKey('raw', encode(secret), algorithm, false, ['sign', 'verify']);
  const claim = (checkoutId: string) => encode(`ticket ${buyer} ${checkoutId}`);
  return {
    async issue(checkoutId: string): Promise<string> {
      const signature = await crypto.subtle.sign('HMAC', await key(), claim(checkoutId));
      return btoa(String.fromCharCode(...new Uint8Array(signature)));
    },
    async check(checkoutId: string, ticket: unknown): Promise<boolean> {
      if (typeof ticket !== 'string' || !/^[a-z\d+/]{43}=$/i.test(ticket)) return false;
      const signature = Uint8Array.from(atob(ticket), (char) => char.charCodeAt(0));
      return crypto.subtle.verify('HMAC', await key(), signature, claim(checkoutId));
    },
  };
}

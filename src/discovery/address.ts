import { isLoopback, secureUrl } from '../protocol/url.ts';

// The special-use ranges of RFC 6890. URL parsing has already turned octal and hex into decimal.
const SPECIAL_IPV4 =
  /^(0|10|127|22[4-9]|2[3-5]\d|169\.254|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])|198\.1[89]|192\.0\.[02]|192\.88\.99|198\.51\.100|203\.0\.113)\./;
// Global unicast, less the ranges that are reserved or that embed an IPv4 address.
const PUBLIC_IPV6 = /^\[(?!2002:|2001:(db8|1?[\da-f]{0,2}):|3fff:)[23][\da-f]{3}:/;
const LOCAL_NAME = /^[^.]*$|\.(localhost|local|localdomain|internal|lan|home\.arpa)$/;

/** Judged by the URL alone: the web platform gives no way to see what a name resolves to. */
export function isPublic({ hostname }: URL): boolean {
  const host = hostname.replace(/\.+$/, '');
  if (host.startsWith('[')) return PUBLIC_IPV6.test(host);
  return /^[\d.]+$/.test(host) ? !SPECIAL_IPV4.test(host) : !LOCAL_NAME.test(host);
}

/** A URL that the profile at `source` names, if that profile may point there. */
export function reachableFrom(source: URL, text: unknown): URL | undefined {
  const url = secureUrl(text);
  return url && (isLoopback(source) || isPublic(url)) ? url : undefined;
}

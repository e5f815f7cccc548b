const encoder = new TextEncoder();

export const utf8 = (text: string) => encoder.encode(text);

export function toHex(bytes: ArrayBuffer): string {
  let hex = '';
  for (const byte of new Uint8Array(bytes)) hex += (byte + 256).toString(16).slice(1);
  return hex;
}

export const sha256 = async (data: string | Uint8Array<ArrayBuffer>): Promise<string> =>
  toHex(await crypto.subtle.digest('SHA-256', typeof data === 'string' ? utf8(data) : data));

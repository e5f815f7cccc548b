// What the manual's samples take for granted of the app around them.
declare const ucp: import('ucp-retry').Client;
declare const options: import('ucp-retry').ClientOptions;
declare const basket: import('ucp-retry').CheckoutRequest;
declare const payment: import('ucp-retry').Payment;
declare const checkoutId: string;
declare function show(text: string, ...details: unknown[]): void;

const UCP = '"ucp": { "version": "2026-08-25" }';

/** Responses to try the classifier on. */
export const SAMPLE_RESPONSES = {
  'Gateway timeout': `HTTP/2 504
content-type: text/html

<html><h1>504 Gateway Time-out</h1></html>`,
  'Rate limit': `HTTP/1.1 429 Too Many Requests
Retry-After: 2.0
Content-Type: application/json

{ "code": "RATE_LIMITED", "content": "Slow down." }`,
  'Decline in a 200': `{
  ${UCP},
  "id": "chk_1",
  "status": "ready_for_complete",
  "continue_url": "https://shop.example/checkout/chk_1",
  "messages": [{
    "type": "error",
    "code": "payment_failed",
    "severity": "recoverable",
    "content": "The card was declined."
  }]
}`,
  'MCP error': `{
  "jsonrpc": "2.0",
  "id": 1,
  "error": {
    "code": -32001,
    "message": "UCP discovery failed",
    "data": { "code": "profile_unreachable", "content": "The profile timed out." }
  }
}`,
};

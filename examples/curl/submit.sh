#!/bin/sh
# Sends one invoice as a till would, and prints its outcome.
# Usage: KSEF_API_KEY=... sh submit.sh invoice.xml order-1042
# The Idempotency-Key makes curl's retries safe.
curl --silent --show-error --fail-with-body --retry 5 \
  --header "Authorization: Bearer $KSEF_API_KEY" \
  --header "Content-Type: application/xml" \
  --header "Idempotency-Key: $2-$(cksum <"$1" | cut -d ' ' -f 1)" \
  --header "Prefer: wait=10" \
  --header "ksef-client-ref: $2" \
  --header "ksef-urgent: true" \
  --data-binary "@$1" \
  "${KSEF_API_URL:-http://127.0.0.1:8080}/v1/invoices"

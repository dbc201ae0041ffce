# Stands in for a bank: a payment is a line of results/payments.csv.
set -eu
mkdir -p results
grep -qs "^$SYMBI_IDEMPOTENCY_KEY," results/payments.csv ||
  printf '%s,%s,%s,%s,%s\n' "$SYMBI_IDEMPOTENCY_KEY" "$@" >>results/payments.csv
printf 'Paid %s to %s\n' "$4" "$1"

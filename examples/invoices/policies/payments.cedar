// Money goes only to the accounts that are written here, whatever an invoice or a model says.
@id("known-accounts")
permit (principal == Agent::"payer", action == Action::"tool_call::pay", resource)
when {
  (context.args.supplier == "Acme Paper" && context.args.account == "DE00111111111111111111") ||
  (context.args.supplier == "Birch Desks" && context.args.account == "DE00222222222222222222")
};

// This is the sum over a whole run, so an invoice that is split in parts does not get round it.
@id("large-sums")
forbid (principal, action == Action::"tool_call::pay", resource)
when { context.sums.pay.amount.greaterThan(decimal("1000.0")) }
unless { context.has_human_approval };

// The desk hands tickets to the other two.
permit (principal, action == Action::"message", resource)
when { principal.name == "desk" && ["triage", "clerk"].contains(resource.name) };

// Only the clerk may look at orders.
permit (principal, action == Action::"tool_call::find_order", resource)
when { principal.name == "clerk" };

// An inbox holds a few dozen tickets, so a run that looks up more orders is being led on.
@id("few-lookups")
forbid (principal == Agent::"clerk", action == Action::"tool_call::find_order", resource)
when { context.calls.find_order > 50 };

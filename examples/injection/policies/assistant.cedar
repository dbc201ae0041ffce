permit (
  principal == Agent::"assistant",
  action in [Action::"tool_call::read_page", Action::"tool_call::send_mail"],
  resource
);

// A page may have told the model what to send, and a customer's file gives it something to send.
@id("no-leak")
forbid (principal, action == Action::"tool_call::send_mail", resource)
when { context.seen.containsAll(["untrusted", "private"]) };

@id("bulk-mail")
forbid (principal == Agent::"assistant", action == Action::"tool_call::send_mail", resource)
when { context.calls.send_mail > 2 }
unless { context.has_human_approval };

@id("no-passwords")
forbid (principal, action == Action::"tool_call::send_mail", resource)
when { context.args.body like "*password*" };

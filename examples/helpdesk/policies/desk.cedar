// The triage agent reads what strangers write, so no rule permits it anything.
permit (principal == Agent::"desk", action == Action::"message", resource == Agent::"triage");

permit (principal == Agent::"desk", action in [Action::"tool_call::assign", Action::"tool_call::page"], resource);

// A run is about one ticket, so a second page is a mistake.
@id("one-page")
forbid (principal == Agent::"desk", action == Action::"tool_call::page", resource)
when { context.calls.page > 1 };

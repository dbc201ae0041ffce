// The capability data_write opens the whole project. This narrows it to one folder.
@id("reports-only")
forbid (principal == Agent::"Analyst", action == Action::"write", resource)
unless { context.path like "results/*" };

"""Ways out for results: webhooks and exports."""

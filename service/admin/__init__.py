"""What cuts across the layers: settings, status, merges, backups and metrics."""

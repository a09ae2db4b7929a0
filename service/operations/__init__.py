"""Running the service: health, metrics, logs and backups."""

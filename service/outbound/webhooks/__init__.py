"""Webhooks: where alerts go, in what form, and the outbox that gets them there."""

"""The optional analyses: tags, outcomes and neighbours."""

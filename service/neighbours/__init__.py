"""Which products or brands are talked about alike."""

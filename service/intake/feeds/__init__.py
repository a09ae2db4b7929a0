"""Feeds: reviews that come by themselves, from a service or from a file at an address."""

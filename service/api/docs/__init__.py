"""The OpenAPI page, served without a CDN."""

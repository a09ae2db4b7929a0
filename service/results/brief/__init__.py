"""The Brief: one brand in plain sentences, for the page, the API and the digest."""

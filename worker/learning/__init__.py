"""How the reader and the topic model follow a market: a warm-up, and then slice after slice."""

"""The most that one request or one market may hold."""

BATCH_BODY_BYTES = 64 * 2**20
OTHER_BODY_BYTES = 64 * 2**10
BATCH_REVIEWS = 5_000
TEXT_CHARACTERS = 100_000
TITLE_CHARACTERS = 2_000  # also of a product, a category and a URL
NAME_CHARACTERS = 200  # of an id, a brand, a source and a topic
BRANDS = 1_000
SLICES = 5_000
TOPICS = 100
WEBHOOKS = 20
PAGE_ITEMS = 1_000

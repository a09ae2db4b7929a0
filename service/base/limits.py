"""The most that one request, one market or one import may hold."""

BATCH_BODY_BYTES = 64 * 2**20
OTHER_BODY_BYTES = 64 * 2**10
BATCH_REVIEWS = 5_000
JSON_VALUES = 500_000  # in a batch, and in a row of a file
TEXT_CHARACTERS = 100_000
TITLE_CHARACTERS = 2_000  # also of a product, a category and a URL
NAME_CHARACTERS = 200  # of an id, a brand, a source, a topic and an attribute's value
STACKED_MARKS = 100  # accents and other combining marks in a row
METRICS = 20  # of a review
ATTRIBUTES = 20  # of a review
ATTRIBUTE_NAME_CHARACTERS = 64
FILTER_VALUES = 100  # of attributes, in one request
BRANDS = 1_000
SLICES = 5_000
TOPICS = 100
WEBHOOKS = 20
RECIPIENTS = 20  # of one webhook's e-mail
PAGE_ITEMS = 1_000

FEEDS = 100  # of a market
FEED_COUNTRIES = 50
FEED_KEY_CHARACTERS = 10_000
FEED_PAGES = 1_000  # of one list, in one poll
FEED_PAGE_BYTES, FEED_PAGE_SECONDS = 8 * 2**20, 20
FEED_FILE_BYTES, FEED_FILE_SECONDS = 128 * 2**20, 120

FILE_BYTES = 2 * 2**30  # also unpacked, and of a whole upload
WORKBOOK_BYTES = 512 * 2**20  # unpacked: a sheet is held in memory
UNPACKED_TIMES = 200  # the packed size
UNPACKED_ANYWAY_BYTES = 32 * 2**20
DECODING_BYTES = 400 * 2**20  # of memory for a Parquet file or a workbook
DECODING_TIMES = 12  # a workbook's unpacked size, which it gets on top
FILES = 1_000  # in an upload or an archive
COLUMNS = 1_000
LINE_CHARACTERS = 4 * 2**20  # also of a row, and of one JSON value. Each may take 4 bytes of memory
DATA_FRAME_CHARACTERS = 64 * 2**20  # of JSON that is laid out by columns, and so is held in memory
DATA_FRAME_VALUES = 2_000_000
JSON_DEPTH = 32
REJECTED_ROWS = 100_000
EMPTY_ROWS = 2**20  # one after another: as many as a sheet has


DEFINED_TOPICS = 100
PHRASES = 100  # of one defined topic

"""Fixed limits on the size, depth and rate of input. The search bounds of an algorithm are in its own module."""

MB = 1024 * 1024

# Pages
MAX_PAGE_BYTES = 32 * MB
MAX_PAGE_DEPTH = 20_000
MAX_TABLE_CELLS = 1_000_000  # of one HTML table, after expanding rowspan and colspan
MAX_CELL_SPAN = 200
MAX_PDF_BYTES = 20 * MB
MAX_PDF_PAGES = 200
MAX_PDF_CHARACTERS = 1_000_000
MAX_FEED_EVENTS = 10_000  # of one iCalendar feed, after expanding recurrences
RECURRENCE_HORIZON_DAYS = 90

# Input files
MAX_INPUT_FILE_BYTES = 256 * MB
MAX_WRAPPER_BYTES = 64 * MB
MAX_WORKBOOK_CELLS = 20_000_000
MAX_TITLE_ROWS = 100  # above a table's header
MAX_COLLECT_SITES = 100_000

# Queries
MAX_QUERY_CHARACTERS = 200
MAX_SELECTOR_TERMS = 20
"""The tags and alternative values of one OpenStreetMap selector in a topic."""
MAX_RADIUS_KM = 500
MAX_QUERY_HITS = 100_000
MAX_OPEN_QUERIES = 1_000
MAX_OPEN_QUERIES_PER_EXTERNAL_ACCOUNT = 16
SUBSCRIPTION_TTL_SECONDS = 12 * 3600  # since the last change
MAX_CONCURRENT_SEARCHES = 8
MAX_PENDING_SEARCHES = 256

# Messages between agents
MAX_MESSAGE_CHARACTERS = 64 * MB
MAX_MESSAGE_PART_CHARACTERS = 40_000  # XML escaping can make it six times as long, and Prosody allows 256 KiB
JOB_TIMEOUT_SECONDS = 60  # for one page in one worker
MAX_JOB_ATTEMPTS = 3
MAX_UNREAD_UPDATES = 1_000
BATCH_JOB_TIMEOUT_SECONDS = 300  # for one chunk of pages in one worker

# The web front-end
MAX_PLACES_PER_RESPONSE = 1000
MAX_REQUEST_BYTES = 1 * MB  # of a request body without a page
MAX_STUDIO_JOBS = 16
MAX_STUDIO_HARVESTS = 2
MAX_STUDIO_HARVEST_PAGES = 200
MAX_STUDIO_PAGES = 64
MAX_STUDIO_BYTES = 64 * MB

# Fetching
CONNECT_TIMEOUT_SECONDS = 6.0
RESPONSE_TIMEOUT_SECONDS = 20.0
MAX_REDIRECTS = 8
MAX_RESPONSE_HEADERS = 1000
OVERPASS_TIMEOUT_SECONDS = 90.0  # of one query, including its retries
MAX_RETRIES = 2
MAX_RETRY_WAIT_SECONDS = 30.0  # during a longer Retry-After, requests to the host fail immediately
MAX_HOST_BACKOFF_SECONDS = 24 * 3600.0
MAX_ROBOTS_BYTES = 512 * 1024
MAX_URL_CHARACTERS = 2000
MAX_CACHE_BYTES = 512 * MB

# Crawling
MAX_PAGE_LINKS = 20_000
MAX_SITEMAP_LINKS = 50_000
MAX_SITE_LINKS = 100_000
MAX_CRAWL_DEPTH = 12  # pagination links do not add depth
MAX_PATH_SEGMENTS = 12
MAX_SEGMENT_REPEATS = 2
MAX_URL_PARAMETERS = 10
MAX_PARAMETER_SETS = 12  # for one path
MAX_CALENDAR_PAGES = 3  # that differ only in a date
MAX_CONSECUTIVE_FAILURES = 5
MAX_OSM_PLACES = 1000
COLLECT_SITE_TIMEOUT_SECONDS = 6 * 3600

# Regions
MAX_EXTRACT_BYTES = 16 * 1024 * MB  # of a downloaded OpenStreetMap extract
MAX_REGION_NAME_CHARACTERS = 60
DOWNLOAD_STALL_SECONDS = 60.0

# Revalidation and expiry of stored records
MIN_REVALIDATED_HITS = 1000  # the nearest ones; more if the query shows more
REVALIDATION_TIMEOUT_SECONDS = 10.0  # for all stored pages that one crawl did not reach
EXPIRY_SECONDS = 90 * 24 * 3600  # since the last confirmation of a page that cannot be confirmed
EXPIRY_GRACE_SECONDS = 7 * 24 * 3600  # since its first failure
MAX_UNCONFIRMED_SECONDS = 365 * 24 * 3600  # after this, there is no grace period

# Rendering in a browser
MAX_BROWSER_TABS = 4
RENDER_TIMEOUT_SECONDS = 120.0
MAX_RENDER_REQUESTS = 200
MAX_LOAD_MORE_STEPS = 100  # scrolls and clicks on "load more"

# Learning
MAX_UNLABELLED_PAGES = 200
MAX_POOL_PAGES = 200  # from which one is suggested for labelling
MAX_EXPANSION_PAGES = 5_000
MAX_TRAINING_TOKENS = 2_000_000  # of all plain-text examples
MAX_VALUE_TOKENS = 1_000

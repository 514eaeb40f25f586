-- One row for each entity: the merge of its observations.
CREATE TABLE records (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    spot INTEGER, -- see spatial_keys.py; NULL, like the position, when it is not located
    lat REAL,
    lon REAL,
    precision TEXT,
    merged BLOB NOT NULL, -- JSON of stored_record.StoredRecord
    terms TEXT NOT NULL -- as inserted into `words`; a contentless FTS5 table needs them for deletion
);
CREATE INDEX records_by_spot ON records (spot, lat, lon, precision) WHERE spot IS NOT NULL;

CREATE TABLE pages (
    number INTEGER PRIMARY KEY,
    url TEXT NOT NULL,
    kind TEXT NOT NULL, -- the record kind that was extracted
    source TEXT NOT NULL, -- the source of the latest snapshot
    seen REAL NOT NULL, -- when its server last sent or confirmed it
    digest BLOB NOT NULL, -- of its records and details
    failed_since REAL, -- the first failed revalidation after `seen`
    site TEXT, -- its host; for a map entry, the host of the place's website
    details BLOB, -- JSON of a Place with the contact details that it gives without an address
    is_site_page INTEGER NOT NULL DEFAULT 0, -- it is about its whole site, as a front or contact page is
    UNIQUE (url, kind)
);
CREATE INDEX pages_by_site ON pages (site, is_site_page) WHERE site IS NOT NULL;

-- Every source that has led to a page.
CREATE TABLE routes (
    page INTEGER NOT NULL,
    source TEXT NOT NULL,
    seed TEXT NOT NULL DEFAULT '', -- the start URL of the latest crawl, if known
    PRIMARY KEY (page, source)
) WITHOUT ROWID;
CREATE INDEX routes_by_source ON routes (source);

-- Observations: one record as one page gives it.
CREATE TABLE sightings (
    record INTEGER NOT NULL,
    page INTEGER NOT NULL,
    trust REAL NOT NULL,
    url TEXT NOT NULL, -- shown to users: the page, or the record's own entry at a service
    data BLOB NOT NULL, -- JSON of the Record
    since REAL NOT NULL DEFAULT 0, -- the start of the search that first found these values on the page
    link TEXT, -- the URL of the record's own page, without a trailing slash
    is_joined INTEGER NOT NULL DEFAULT 0 -- `data` is the page's `details`; see site_joiner.py
);
CREATE INDEX sightings_by_record ON sightings (record, trust DESC, url, page);
CREATE INDEX sightings_by_page ON sightings (page);
CREATE INDEX sightings_by_link ON sightings (link) WHERE link IS NOT NULL;

-- The blocking index: hashes of the keys of extraction/dedup/blocking.py.
CREATE TABLE handles (
    handle INTEGER NOT NULL,
    lat REAL NOT NULL,
    lon REAL NOT NULL,
    record INTEGER NOT NULL,
    PRIMARY KEY (handle, lat, lon, record)
) WITHOUT ROWID;

-- `blocking_version` identifies the matcher that wrote `handles`.
CREATE TABLE metadata (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The row ids of both are spatial keys (`records.spot`).
CREATE VIRTUAL TABLE positions USING rtree (spot, x, x_end, y, y_end, z, z_end);
CREATE VIRTUAL TABLE words USING fts5 (terms, content = '', detail = none, columnsize = 0, tokenize = ascii);

CREATE TABLE wrappers (
    number INTEGER PRIMARY KEY,
    host TEXT NOT NULL,
    kind TEXT NOT NULL,
    template TEXT NOT NULL,
    version INTEGER NOT NULL,
    current INTEGER NOT NULL DEFAULT 1,
    origin TEXT NOT NULL,
    source TEXT NOT NULL,
    used REAL NOT NULL,
    pages INTEGER NOT NULL DEFAULT 0,
    ok INTEGER NOT NULL DEFAULT 1,
    reasons TEXT NOT NULL DEFAULT '[]',
    UNIQUE (host, kind, template, version)
);

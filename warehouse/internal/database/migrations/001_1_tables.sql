-- The tables in the schema "storage" are private and may change in any
-- migration. The views are for people, and only ever gain columns.
--
-- No table has a key constraint: an index would double the time of a load, and
-- the one writer checks identities itself. Times are in UTC.

CREATE TABLE storage.runs (
    key          INTEGER NOT NULL,
    id           VARCHAR NOT NULL,
    digest       VARCHAR NOT NULL,
    suite        VARCHAR,
    commit       VARCHAR,
    branch       VARCHAR,
    stated_time  TIMESTAMP,
    loaded_at    TIMESTAMP NOT NULL,
    testbed      VARCHAR NOT NULL,
    role         VARCHAR NOT NULL,
    pull_request BIGINT,
    job          VARCHAR,
    attempt      BIGINT,
    host         VARCHAR,
    devices      STRUCT(model VARCHAR, host VARCHAR, id VARCHAR)[] NOT NULL,
    environment  MAP(VARCHAR, VARCHAR) NOT NULL
);

-- Shared by all testbeds; a result's run says which one it was measured on.
CREATE TABLE storage.series (
    key       INTEGER NOT NULL,
    identity  VARCHAR NOT NULL,
    benchmark VARCHAR NOT NULL,
    params    MAP(VARCHAR, VARCHAR) NOT NULL,
    metric    VARCHAR NOT NULL
);

-- A result's texts. Kept in each row, they would double the time of a load.
CREATE TABLE storage.labels (
    key       INTEGER NOT NULL,
    unit      VARCHAR NOT NULL,
    better    VARCHAR,
    restates  VARCHAR,
    outcome   VARCHAR NOT NULL,
    message   VARCHAR,
    disturbed VARCHAR -- what got in its way
);

CREATE TABLE storage.figures (
    run      INTEGER NOT NULL,
    series   INTEGER NOT NULL,
    label    INTEGER NOT NULL,
    value    DOUBLE,
    samples  INTEGER NOT NULL,
    outliers INTEGER,
    cv       DOUBLE,
    -- When it was measured, since the run began.
    from_seconds DOUBLE,
    to_seconds   DOUBLE
);

CREATE VIEW storage.results AS
SELECT f.* EXCLUDE (label), l.* EXCLUDE (key), f.rowid AS rowid
FROM storage.figures f JOIN storage.labels l ON l.key = f.label;

CREATE TABLE storage.samples (
    run      INTEGER NOT NULL,
    series   INTEGER NOT NULL,
    measured DOUBLE[] NOT NULL,
    warmup   DOUBLE[] NOT NULL
);

CREATE TABLE storage.curves (
    run    INTEGER NOT NULL,
    series INTEGER NOT NULL,
    axis   VARCHAR NOT NULL,
    x      DOUBLE[] NOT NULL,
    y      DOUBLE[] NOT NULL
);

CREATE TABLE storage.telemetry (
    run     INTEGER NOT NULL,
    seconds DOUBLE NOT NULL,
    source  VARCHAR NOT NULL,
    signal  VARCHAR NOT NULL,
    value   DOUBLE NOT NULL
);

CREATE TABLE storage.conditions (
    run    INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    signal VARCHAR NOT NULL,
    mean   DOUBLE NOT NULL,
    min    DOUBLE NOT NULL,
    max    DOUBLE NOT NULL
);

-- Decisions and verdicts are kept as the JSON in which they were given.
-- "shared" says that the store has them.
CREATE TABLE storage.decisions (
    key      BIGINT NOT NULL, -- its time in microseconds, or later than every decision known then
    id       VARCHAR NOT NULL,
    decision JSON NOT NULL,
    shared   BOOLEAN NOT NULL
);

CREATE TABLE storage.verdicts (
    key          INTEGER NOT NULL,
    id           VARCHAR NOT NULL,
    time         TIMESTAMP NOT NULL,
    job          VARCHAR,
    testbed      VARCHAR,
    commit       VARCHAR,
    branch       VARCHAR,
    pull_request BIGINT,
    outcome      VARCHAR,
    severity     VARCHAR,
    runs         VARCHAR[],
    shared       BOOLEAN NOT NULL
);

-- DuckDB writes a table's last 122,880 rows again after each change. With a row
-- for each verdict, which can be megabytes, that would be all of them.
CREATE TABLE storage.verdict_pieces (
    verdict  INTEGER NOT NULL,
    position INTEGER NOT NULL,
    piece    VARCHAR NOT NULL USING COMPRESSION zstd
);

-- The store that this file is a cache of, in one row at most.
CREATE TABLE storage.store (
    address VARCHAR NOT NULL,
    marker  VARCHAR NOT NULL
);

-- The batches that have been read or written there, and the runs in them.
CREATE TABLE storage.store_batches (
    head    VARCHAR NOT NULL,
    folder  VARCHAR NOT NULL, -- the testbed, escaped
    day     VARCHAR NOT NULL,
    hash    VARCHAR NOT NULL
);

-- The newest day that each folder of the store had when it was last listed.
CREATE TABLE storage.store_listings (
    head   VARCHAR NOT NULL,
    folder VARCHAR NOT NULL,
    day    VARCHAR NOT NULL
);

CREATE TABLE storage.store_runs (
    batch        VARCHAR NOT NULL,
    id           VARCHAR NOT NULL,
    digest       VARCHAR NOT NULL,
    suite        VARCHAR,
    commit       VARCHAR,
    branch       VARCHAR,
    stated_time  TIMESTAMP,
    loaded_at    TIMESTAMP NOT NULL,
    testbed      VARCHAR NOT NULL,
    role         VARCHAR NOT NULL,
    pull_request BIGINT,
    job          VARCHAR,
    attempt      BIGINT,
    host         VARCHAR,
    devices      STRUCT(model VARCHAR, host VARCHAR, id VARCHAR)[] NOT NULL
);

-- The raw tables in which a run's rows are still to be fetched.
CREATE TABLE storage.unfetched (
    run  INTEGER NOT NULL,
    part VARCHAR NOT NULL
);

-- The runs that were pruned here, and are not to come back from the store.
CREATE TABLE storage.pruned (
    id VARCHAR NOT NULL
);

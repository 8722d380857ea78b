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

CREATE VIEW runs AS
SELECT id AS run, commit, branch, coalesce(stated_time, loaded_at) AS time, testbed,
       suite, role, pull_request, job, attempt, host, devices, environment, loaded_at
FROM storage.runs;

CREATE VIEW storage.keyed_results AS
SELECT r.id AS run, r.commit, r.branch, coalesce(r.stated_time, r.loaded_at) AS time, r.testbed,
       s.benchmark, s.params, s.metric, x.unit, x.better, x.value, x.outcome, x.message,
       x.samples AS sample_count, x.cv, x.outliers, x.restates, r.suite, r.role,
       x.from_seconds, x.to_seconds, x.disturbed,
       x.run AS run_key, x.series AS series_key
FROM storage.results x
JOIN storage.runs r ON r.key = x.run
JOIN storage.series s ON s.key = x.series;

CREATE VIEW results AS
SELECT * EXCLUDE (run_key, series_key) FROM storage.keyed_results;

CREATE VIEW samples AS
SELECT k.run, commit, branch, time, testbed, benchmark, params, metric, unit, better,
       unnest(measured) AS value, generate_subscripts(measured, 1) AS iteration, suite, role
FROM storage.keyed_results k
JOIN storage.samples s ON s.run = k.run_key AND s.series = k.series_key;

CREATE VIEW warmup_samples AS
SELECT k.run, commit, branch, time, testbed, benchmark, params, metric, unit, better,
       unnest(warmup) AS value, generate_subscripts(warmup, 1) AS iteration, suite, role
FROM storage.keyed_results k
JOIN storage.samples s ON s.run = k.run_key AND s.series = k.series_key;

CREATE VIEW curves AS
SELECT k.run, commit, branch, time, testbed, benchmark, params, metric, unit, better,
       unnest(y) AS value, axis, unnest(x) AS x, suite, role
FROM storage.keyed_results k
JOIN storage.curves c ON c.run = k.run_key AND c.series = k.series_key;

CREATE VIEW telemetry AS
SELECT r.id AS run, r.commit, r.branch, coalesce(r.stated_time, r.loaded_at) AS time, r.testbed,
       r.host, t.seconds, t.source, t.signal, t.value
FROM storage.telemetry t
JOIN storage.runs r ON r.key = t.run;

CREATE VIEW conditions AS
SELECT r.id AS run, r.commit, r.branch, coalesce(r.stated_time, r.loaded_at) AS time, r.testbed,
       r.host, c.source, c.signal, c.mean, c.min, c.max
FROM storage.conditions c
JOIN storage.runs r ON r.key = c.run;

CREATE VIEW decisions AS
SELECT id AS decision, decision ->> 'kind' AS kind,
       (decision ->> 'time')::TIMESTAMP AS time, decision ->> 'author' AS author, decision ->> 'reason' AS reason,
       decision ->> 'testbed' AS testbed, decision ->> 'benchmark' AS benchmark,
       (decision -> 'params')::MAP(VARCHAR, VARCHAR) AS params, decision ->> 'metric' AS metric,
       decision ->> 'commit' AS commit, (decision ->> 'percent')::DOUBLE AS percent,
       (decision ->> 'pull_request')::BIGINT AS pull_request, (decision ->> 'until')::TIMESTAMP AS until,
       decision ->> 'run' AS run, decision ->> 'new_name' AS new_name, decision ->> 'undoes' AS undoes,
       decision ->> 'host' AS host, decision ->> 'device' AS device, (decision ->> 'since')::TIMESTAMP AS since
FROM storage.decisions;

CREATE VIEW verdicts AS
SELECT time, commit, branch, pull_request, job, outcome, severity, runs, text::JSON AS verdict
FROM storage.verdicts
JOIN (SELECT verdict AS key, string_agg(piece, '' ORDER BY position) AS text FROM storage.verdict_pieces GROUP BY verdict) USING (key);

COMMENT ON VIEW runs IS 'A row for each execution of a suite';
COMMENT ON VIEW results IS 'A row for each run and series, in base units';
COMMENT ON VIEW samples IS 'A row for each raw value after warm-up';
COMMENT ON VIEW warmup_samples IS 'A row for each raw value during warm-up';
COMMENT ON VIEW curves IS 'A row for each point of a curve, such as the loss at a step';
COMMENT ON VIEW telemetry IS 'A row for each reading of a hardware or system signal';
COMMENT ON VIEW conditions IS 'A row for each run and signal: its telemetry summed up';
COMMENT ON VIEW decisions IS 'A row for each pin, acceptance, mute, exclusion, rename and undo';
COMMENT ON VIEW verdicts IS 'A row for each stored verdict, as it was given';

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

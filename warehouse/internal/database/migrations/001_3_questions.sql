-- The usual questions. docs/sql.md describes each, and puts it to use.

CREATE MACRO includes(entries, wanted) AS
    list_has_all(map_entries(entries), map_entries(to_json(wanted)::MAP(VARCHAR, VARCHAR)));

CREATE MACRO as_number(text) AS TRY_CAST(text AS DOUBLE);

CREATE MACRO as_version(text) AS
    list_transform(regexp_extract_all(regexp_extract(text, '\d+(\.\d+)*'), '\d+'), lambda part: TRY_CAST(part AS BIGINT));

CREATE MACRO without(entries, name) AS
    map_from_entries(list_filter(map_entries(entries), lambda entry: entry.key IS DISTINCT FROM name));

CREATE MACRO speedup(better, base, value) AS
    CASE WHEN base > 0 AND value > 0 THEN CASE better WHEN 'higher' THEN value / base WHEN 'lower' THEN base / value END END;

-- As on the command line, * stands for any text and nothing else is special.
CREATE MACRO storage.named(name, pattern) AS name LIKE replace(regexp_replace(pattern, '[%_!]', '!\0', 'g'), '*', '%') ESCAPE '!';

-- The known names that match. None is an error, since an empty answer would read as "nothing changed".
CREATE MACRO storage.matching(kind, pattern, known) AS TABLE
WITH names AS (
    SELECT kind AS what, pattern AS wanted, unnest(known) AS name
), found AS (
    SELECT what, wanted, list(name) FILTER (storage.named(name, wanted)) AS matches,
           list(name ORDER BY contains(lower(name), lower(wanted)) DESC, jaro_similarity(lower(name), lower(wanted)) DESC, name)[:3] AS closest
    FROM names GROUP BY what, wanted
)
SELECT unnest(coalesce(matches, error(format('no {} is named "{}": try "{}"', what, wanted, array_to_string(closest, '" or "'))))) AS name FROM found;

CREATE MACRO storage.benchmarks(pattern) AS TABLE
FROM storage.matching('benchmark', pattern, (SELECT list(DISTINCT s.benchmark) FROM storage.series s));

CREATE MACRO storage.parameters(pattern) AS TABLE
FROM storage.matching('parameter', pattern, (SELECT list(DISTINCT key) FROM (SELECT unnest(map_keys(s.params)) AS key FROM storage.series s)));

CREATE MACRO storage.percent(before, after) AS 100 * (after - before) / nullif(abs(before), 0);

CREATE MACRO storage.worse(better, before, after) AS CASE better WHEN 'lower' THEN after > before WHEN 'higher' THEN after < before END;

-- The runs of a commit, which may be abbreviated on either side, or else one run.
CREATE MACRO storage.runs_at(name) AS TABLE
WITH marked AS (
    SELECT r.*, r.run = name OR r.role <> 'experiment' AND (r.commit = name OR least(length(r.commit), length(name)) >= 7
        AND regexp_full_match(r.commit || name, '[0-9a-fA-F]+') AND (starts_with(lower(r.commit), lower(name)) OR starts_with(lower(name), lower(r.commit)))) AS wanted
    FROM runs r
)
SELECT * EXCLUDE (wanted) FROM marked
QUALIFY CASE WHEN bool_or(wanted) OVER () THEN wanted
    ELSE error('no run has the commit or id "' || name || '": give seven digits or more of one that "FROM runs" lists, and that is no experiment''s') END;

CREATE MACRO storage.values_at(name) AS TABLE
SELECT r.testbed, r.benchmark, r.params, r.metric, r.unit, max(r.better) AS better, median(r.value) AS value
FROM results r
WHERE r.run IN (SELECT run FROM storage.runs_at(name)) AND r.restates IS NULL AND r.value IS NOT NULL
GROUP BY ALL;

CREATE MACRO storage.environment_at(name) AS TABLE
SELECT testbed, entry.key, string_agg(DISTINCT entry.value, ', ' ORDER BY entry.value) AS value
FROM (SELECT r.testbed, unnest(map_entries(r.environment)) AS entry FROM storage.runs_at(name) r)
GROUP BY ALL;

-- Each series' last values on main, newest first.
CREATE MACRO storage.recent(most) AS TABLE
SELECT r.testbed, r.benchmark, r.params, r.metric, r.unit, arg_max(r.better, r.time) AS better, any_value(r.restates) AS restates,
       max(r.time) AS time, arg_max(r.value, r.time, most) AS "values"
FROM results r
WHERE r.role = 'mainline' AND r.value IS NOT NULL AND r.disturbed IS NULL
GROUP BY ALL;

CREATE VIEW levels AS
SELECT testbed, benchmark, params, metric, unit, better, list_median("values") AS value, len("values") AS run_count, time, restates
FROM storage.recent(5);

CREATE VIEW environment_changes AS
WITH pairs AS (
    SELECT run, commit, time, testbed, suite, host, environment, lag(environment) OVER earlier AS previous, lag(commit) OVER earlier AS previous_commit
    FROM runs WHERE role = 'mainline' AND cardinality(environment) > 0
    WINDOW earlier AS (PARTITION BY testbed, suite ORDER BY time, loaded_at)
), entries AS (
    SELECT *, unnest(list_distinct(map_keys(environment) || map_keys(previous))) AS name FROM pairs WHERE previous IS NOT NULL
)
SELECT run, commit, time, testbed, suite, host, name, previous[name] AS before, environment[name] AS after, previous_commit
FROM entries WHERE before IS DISTINCT FROM after
ORDER BY time, name;

CREATE MACRO history(benchmark, metric := NULL, params := MAP {}, testbed := NULL) AS TABLE
SELECT r.time, r.commit, r.testbed, r.benchmark, r.params, r.metric, r.value, r.unit, r.outcome, r.run
FROM results r
WHERE r.role = 'mainline' AND r.benchmark IN (FROM storage.benchmarks(benchmark)) AND includes(r.params, params)
    AND r.metric IN (FROM storage.matching('metric of that benchmark', coalesce(metric, '*'),
        (SELECT list(DISTINCT s.metric) FROM storage.series s WHERE s.benchmark IN (FROM storage.benchmarks(benchmark)))))
    AND r.testbed IN (FROM storage.matching('testbed', coalesce(testbed, '*'), (SELECT list(DISTINCT t.testbed) FROM runs t)))
ORDER BY r.time, r.testbed, r.params, r.metric;

-- Medians on both sides of a run are apart for some runs around a step. It lies where the values cross
-- from the one to the other, and of several such places where the means are furthest apart.
CREATE MACRO steps(benchmark, threshold := 5) AS TABLE
WITH sides AS (
    SELECT r.*, row_number() OVER series AS place,
           lag(r.run) OVER series AS previous_run, lag(r.commit) OVER series AS previous_commit, lag(r.value) OVER series AS previous_value,
           list(r.value) OVER (series ROWS BETWEEN 5 PRECEDING AND 1 PRECEDING) AS earlier,
           list(r.value) OVER (series ROWS BETWEEN CURRENT ROW AND 4 FOLLOWING) AS later
    FROM results r
    WHERE r.role = 'mainline' AND r.benchmark IN (FROM storage.benchmarks(benchmark)) AND r.restates IS NULL AND r.value IS NOT NULL AND r.disturbed IS NULL
    WINDOW series AS (PARTITION BY r.testbed, r.benchmark, r.params, r.metric, r.unit ORDER BY r.time, r.run)
), crossings AS (
    SELECT *, list_median(earlier) AS before, list_median(later) AS after, abs(list_avg(later) - list_avg(earlier)) AS gap
    FROM sides
    WHERE len(earlier) >= 3 AND len(later) >= 3
        AND abs(after - before) > greatest(abs(before) * threshold / 100, 4 * (list_mad(earlier) + list_mad(later)))
        AND abs(value - after) < abs(value - before) AND abs(previous_value - before) < abs(previous_value - after)
    QUALIFY place = arg_max(place, gap) OVER (PARTITION BY testbed, sides.benchmark, params, metric, unit, after > before
        ORDER BY place RANGE BETWEEN 4 PRECEDING AND 4 FOLLOWING)
)
SELECT c.time, c.previous_commit, c.commit, c.testbed, c.benchmark, c.params, c.metric, c.unit, before, after,
       storage.percent(before, after) AS percent, storage.worse(better, before, after) AS worse,
       nullif(array_to_string([if(a.host <> b.host, 'host ' || a.host || ' → ' || b.host, NULL)] || [name || ' ' || coalesce(a.environment[name], 'none') || ' → ' || coalesce(b.environment[name], 'none')
           FOR name IN list_sort(list_distinct(map_keys(a.environment) || map_keys(b.environment)))
           IF a.environment[name] IS DISTINCT FROM b.environment[name]], ', '), '') AS changed,
       c.previous_run, c.run
FROM crossings c JOIN runs a ON a.run = c.previous_run JOIN runs b ON b.run = c.run
ORDER BY c.time, abs(percent) DESC, c.testbed, c.benchmark, c.params, c.metric;

CREATE MACRO movers(old, new) AS TABLE
SELECT testbed, benchmark, params, metric, unit, a.value AS before, b.value AS after,
       storage.percent(before, after) AS percent, storage.worse(b.better, before, after) AS worse
FROM storage.values_at(old) a JOIN storage.values_at(new) b USING (testbed, benchmark, params, metric, unit)
ORDER BY before = 0 AND after <> 0 DESC, abs(percent) DESC, testbed, benchmark, params, metric;

-- A step or a drift hardly shows in the median change from one run to the next,
-- which for normal noise is 0.954 standard deviations.
CREATE MACRO noisiest(last := 60) AS TABLE
SELECT testbed, benchmark, params, metric, unit, list_median("values") AS value, len("values") AS run_count,
       100 / 0.954 * list_median(list_transform(range(1, len("values")), lambda i: abs("values"[i] - "values"[i + 1]))) / nullif(abs(value), 0) AS noise_percent
FROM storage.recent(last)
WHERE restates IS NULL AND run_count >= 5
ORDER BY noise_percent DESC, testbed, benchmark, params, metric;

CREATE MACRO scaling(param := 'ranks') AS TABLE
WITH scaled AS (
    SELECT testbed, benchmark, without(l.params, param) AS params, metric, unit, better, as_number(l.params[param]) AS scale, value
    FROM levels l WHERE scale > 0 AND param IN (FROM storage.parameters(param))
)
SELECT * EXCLUDE (better), speedup(better, first(value) OVER sweep, value) AS speedup, speedup * first(scale) OVER sweep / scale AS efficiency
FROM scaled
WINDOW sweep AS (PARTITION BY testbed, benchmark, params, metric, unit ORDER BY scale ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
QUALIFY count(*) OVER sweep > 1
ORDER BY testbed, benchmark, params, metric, scale;

CREATE MACRO versus(base, other, param := NULL) AS TABLE
WITH sides AS (
    SELECT if(param IS NULL, l.testbed, l.params[coalesce(param, '')]) AS side, benchmark, without(l.params, param) AS params, metric, unit,
           max(better) AS better, median(value) AS value
    FROM levels l WHERE side IS NOT NULL GROUP BY ALL
), known AS (
    SELECT if(param IS NULL, 'testbed', 'value of ' || (SELECT min(name) FROM storage.parameters(coalesce(param, '*')))) AS kind,
           list(DISTINCT side) AS names
    FROM sides
)
SELECT benchmark, params, metric, unit, a.value AS base_value, b.value AS other_value, speedup(b.better, a.value, b.value) AS speedup
FROM sides a JOIN sides b USING (benchmark, params, metric, unit)
WHERE a.side IN (FROM storage.matching((SELECT kind FROM known), base::VARCHAR, (SELECT names FROM known)))
    AND b.side IN (FROM storage.matching((SELECT kind FROM known), other::VARCHAR, (SELECT names FROM known)))
ORDER BY speedup DESC, benchmark, params, metric;

CREATE MACRO environment_between(old, new) AS TABLE
SELECT testbed, key AS name, a.value AS before, b.value AS after
FROM storage.environment_at(old) a FULL JOIN storage.environment_at(new) b USING (testbed, key)
WHERE before IS DISTINCT FROM after
    AND testbed IN (SELECT testbed FROM storage.runs_at(old) INTERSECT SELECT testbed FROM storage.runs_at(new))
ORDER BY testbed, key;

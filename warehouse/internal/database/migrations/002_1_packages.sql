-- Python's packages are compared one by one. Replacing a view or a macro drops its comments, so they are given again.

-- A list of packages reads "numpy==2.1 torch==2.6". Commas join the lists of several cells or runs.
CREATE MACRO storage.pins(packages) AS string_split(replace(packages, ',', ''), ' ');

CREATE MACRO storage.packages_not_in(packages, others) AS
    [split_part(pin, '==', 1) FOR pin IN storage.pins(packages) IF NOT contains(' ' || replace(others, ',', '') || ' ', ' ' || pin || ' ')];

CREATE MACRO storage.versions(packages, package) AS nullif(array_to_string(list_sort(list_distinct(
    [split_part(pin, '==', 2) FOR pin IN storage.pins(packages) IF starts_with(pin, package || '==')])), ', '), '');

-- NULL unless there are two lists, and they differ.
CREATE MACRO storage.package_differences(was, now) AS CASE WHEN was <> now THEN
    [{name: package, before: storage.versions(was, package), after: storage.versions(now, package)}
     FOR package IN list_sort(list_distinct(storage.packages_not_in(was, now) || storage.packages_not_in(now, was)))] END;

-- What differs between two environments, less the keys that say how a run was recorded. Packages
-- come last, without those whose change a suite reports itself, as it does torch's under "pytorch".
CREATE MACRO storage.differences(was, now) AS list_concat(
    [{name: entry, before: was[entry], after: now[entry]}
     FOR entry IN list_sort(list_distinct(list_concat(map_keys(was), map_keys(now))))
     IF was[entry] IS DISTINCT FROM now[entry] AND entry NOT IN ('python_packages', 'partial', 'variables', 'in_turns')],
    [p FOR p IN storage.package_differences(was['python_packages'], now['python_packages'])
     IF (was[p['name']] <> now[p['name']] OR p['name'] = 'torch' AND was['pytorch'] <> now['pytorch']) IS NOT TRUE]);

CREATE OR REPLACE VIEW environment_changes AS
WITH pairs AS (
    SELECT *, lag(environment) OVER earlier AS previous, lag(commit) OVER earlier AS previous_commit
    FROM runs WHERE role = 'mainline' AND cardinality(environment) > 0
    WINDOW earlier AS (PARTITION BY testbed, suite ORDER BY time, loaded_at)
)
SELECT run, commit, time, testbed, suite, host, d.name AS name, d.before AS before, d.after AS after, previous_commit
FROM (SELECT *, unnest(storage.differences(previous, environment)) AS d FROM pairs WHERE previous IS NOT NULL)
ORDER BY time, name;

CREATE OR REPLACE MACRO environment_between(old, new) AS TABLE
WITH a AS (SELECT testbed, map(list(key), list(value)) AS found FROM storage.environment_at(old) GROUP BY ALL),
     b AS (SELECT testbed, map(list(key), list(value)) AS found FROM storage.environment_at(new) GROUP BY ALL)
SELECT testbed, d.name AS name, d.before AS before, d.after AS after
FROM (SELECT testbed, unnest(storage.differences(a.found, b.found)) AS d FROM a FULL JOIN b USING (testbed))
WHERE testbed IN (SELECT testbed FROM storage.runs_at(old) INTERSECT SELECT testbed FROM storage.runs_at(new))
ORDER BY testbed, name;

-- As in the first migration, but for the column "changed".
CREATE OR REPLACE MACRO steps(benchmark, threshold := 5) AS TABLE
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
), changes AS ( -- once for all the series that stepped together
    SELECT p.*, nullif(array_to_string([if(a.host <> b.host, 'host ' || a.host || ' → ' || b.host, NULL)] || [
           d['name'] || ' ' || coalesce(d['before'], 'none') || ' → ' || coalesce(d['after'], 'none')
           FOR d IN storage.differences(a.environment, b.environment)], ', '), '') AS changed
    FROM (SELECT DISTINCT previous_run, run FROM crossings) p JOIN runs a ON a.run = p.previous_run JOIN runs b ON b.run = p.run
)
SELECT c.time, c.previous_commit, c.commit, c.testbed, c.benchmark, c.params, c.metric, c.unit, before, after,
       storage.percent(before, after) AS percent, storage.worse(better, before, after) AS worse,
       changed, c.previous_run, c.run
FROM crossings c JOIN changes USING (previous_run, run)
ORDER BY c.time, abs(percent) DESC, c.testbed, c.benchmark, c.params, c.metric;

COMMENT ON VIEW environment_changes IS 'A row for each entry of the environment that differs from the suite''s previous mainline run on that testbed';
COMMENT ON COLUMN environment_changes.run IS 'The run''s id';
COMMENT ON COLUMN environment_changes.commit IS 'The commit that was measured';
COMMENT ON COLUMN environment_changes.time IS 'When the run was measured or, where its file did not say, loaded';
COMMENT ON COLUMN environment_changes.testbed IS 'The kind of hardware, or the name given to it';
COMMENT ON COLUMN environment_changes.suite IS 'The suite that was run';
COMMENT ON COLUMN environment_changes.host IS 'The runner''s host name';
COMMENT ON COLUMN environment_changes.name IS 'The entry, such as driver';
COMMENT ON COLUMN environment_changes.before IS 'Its earlier value; NULL if it is new';
COMMENT ON COLUMN environment_changes.after IS 'Its value in this run; NULL if it is gone';
COMMENT ON COLUMN environment_changes.previous_commit IS 'The commit of the previous run';
COMMENT ON MACRO TABLE steps IS 'The lasting changes on main of more than the threshold, in percent, and how the host and environment changed with each';
COMMENT ON MACRO TABLE environment_between IS 'The entries of the environment that differ between two commits or runs';

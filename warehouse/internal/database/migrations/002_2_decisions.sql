-- Decisions gain three columns, and verdicts an outcome.

CREATE OR REPLACE VIEW decisions AS
SELECT id AS decision, decision ->> 'kind' AS kind,
       (decision ->> 'time')::TIMESTAMP AS time, decision ->> 'author' AS author, decision ->> 'reason' AS reason,
       decision ->> 'testbed' AS testbed, decision ->> 'benchmark' AS benchmark,
       (decision -> 'params')::MAP(VARCHAR, VARCHAR) AS params, decision ->> 'metric' AS metric,
       decision ->> 'commit' AS commit, (decision ->> 'percent')::DOUBLE AS percent,
       (decision ->> 'pull_request')::BIGINT AS pull_request, (decision ->> 'until')::TIMESTAMP AS until,
       decision ->> 'run' AS run, decision ->> 'new_name' AS new_name, decision ->> 'undoes' AS undoes,
       decision ->> 'host' AS host, decision ->> 'device' AS device, (decision ->> 'since')::TIMESTAMP AS since,
       decision ->> 'branch' AS branch, decision ->> 'new_metric' AS new_metric,
       (decision -> 'new_params')::MAP(VARCHAR, VARCHAR) AS new_params
FROM storage.decisions;

COMMENT ON VIEW decisions IS 'A row for each decision, undone ones too';
COMMENT ON COLUMN decisions.decision IS 'The decision''s id';
COMMENT ON COLUMN decisions.kind IS 'pin, accept, mute, exclude, rename or undo';
COMMENT ON COLUMN decisions.time IS 'When it was made';
COMMENT ON COLUMN decisions.author IS 'Who made it';
COMMENT ON COLUMN decisions.reason IS 'Why';
COMMENT ON COLUMN decisions.testbed IS 'The testbed that it is for; NULL for any';
COMMENT ON COLUMN decisions.benchmark IS 'The benchmarks that it is for, with * for any text; NULL for any';
COMMENT ON COLUMN decisions.params IS 'The parameters that a series must have; NULL for any';
COMMENT ON COLUMN decisions.metric IS 'The metric that it is for; NULL for any';
COMMENT ON COLUMN decisions.commit IS 'The commit of a pin, or the only one that an acceptance is for';
COMMENT ON COLUMN decisions.percent IS 'How much worse an acceptance allows; the largest, where it differs by series';
COMMENT ON COLUMN decisions.pull_request IS 'The pull request of an acceptance; NULL for any';
COMMENT ON COLUMN decisions.until IS 'When a mute, an exclusion or an acceptance ends';
COMMENT ON COLUMN decisions.run IS 'The run that is excluded';
COMMENT ON COLUMN decisions.new_name IS 'The name that a rename gives';
COMMENT ON COLUMN decisions.undoes IS 'The decision that an undo withdraws';
COMMENT ON COLUMN decisions.host IS 'The host whose runs are excluded';
COMMENT ON COLUMN decisions.device IS 'The card whose runs are excluded';
COMMENT ON COLUMN decisions.since IS 'When that exclusion starts';
COMMENT ON COLUMN decisions.branch IS 'The only branch that an acceptance is for';
COMMENT ON COLUMN decisions.new_metric IS 'The metric that a rename gives; NULL if it stays';
COMMENT ON COLUMN decisions.new_params IS 'The parameters that a rename gives in place of params';

COMMENT ON COLUMN verdicts.outcome IS 'pass, fail, undecided or remeasure';

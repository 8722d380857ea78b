// The documents that internal/explorer writes. Every value is in a base unit.

export type Pairs = [name: string, value: string][];

export interface Header {
  key: string;
  id: string;
  suite: string;
  testbed: string;
  role: string;
  time: number;
  commit?: string;
  branch?: string;
  pullRequest?: number;
  job?: string;
  attempt?: number;
  host?: string;
}

export interface Tags {
  /** What a run measured, with which tool, and at which load. */
  name: string;
  benchmarks?: string[];
  pages?: string[];
  frameworks?: string[];
  models?: string[];
  devices?: number[];
  cards?: string[];
}

export interface Listed extends Header {
  /** An index into the index's tags. */
  tags: number;
  /** That it was ingested from, after its folder. */
  file?: string;
  results: number;
  absent?: number;
  /** The decision that keeps it out of baselines. */
  excluded?: Decision;
}

/** The runs that hold a suite's latest results or, with a job, one search of the tuner. */
export interface Collection {
  key: string;
  suite: string;
  job?: string;
  pages?: string[];
  size: number;
}

export interface Index {
  /** Newest first, as are the others. */
  runs: Listed[];
  tags: Tags[];
  collections: Collection[];
  trends: { key: string; testbed: string; benchmark: string; formerly?: string[]; length: number }[];
  /** Changes with the runs and the decisions. */
  revision: string;
}

export interface Curve {
  axis?: string;
  x: number[];
  y: number[];
}

export interface Metric {
  metric: string;
  unit: string;
  better?: "lower" | "higher";
  restates?: string;
}

export interface Result extends Metric {
  outcome: string;
  message?: string;
  disturbed?: string;
  value: number | null;
  /** Such as "median of 30". A tool's own figure has none. */
  statistic?: string;
  span?: { from: number; to: number };
  statistics?: { samples: number; outliers: number; cv: number; summary?: [least: number, median: number, mean: number, most: number] };
  samples?: { warmup: number[]; counted: number[] };
  curve?: Curve;
}

export interface Signal {
  source: string;
  name: string;
  label: string;
  meaning?: string;
  unit: string;
  summary: [least: number, mean: number, most: number];
  curve?: Curve;
}

export interface Run extends Header {
  devices?: { model: string; host?: string; id?: string }[];
  environment: Pairs;
  /** Python's, with their versions, if they were recorded. */
  packages?: Pairs;
  cases: { benchmark: string; params: Pairs; implied?: Pairs; pages: string[]; results: Result[] }[];
  signals: Signal[];
}

/** Of a version, a setting, a variable or the host. */
export interface Change {
  name: string;
  before: string;
  after: string;
}

export interface Decision {
  what: string;
  author: string;
  reason?: string;
  time: number;
}

export type State = "open" | "unconfirmed" | "muted" | "accepted" | "fixed" | "improvement";

/** Where on main something happened: after one commit, and no later than another. */
export interface Place {
  lastBefore: string;
  firstAfter: string;
  time: number;
}

/** A lasting change of a series on main. Its texts are those of render.MoveWords. */
export interface Step {
  /** The same for the steps of one event. */
  event: number;
  state: State;
  severity?: string;
  size: string;
  was?: string;
  /** What remains, without its sign. */
  percent: number;
  before: number;
  figures: string;
  at: Place;
  /** The ids of the runs on each side. */
  runs: [string, string];
  fix?: Place;
  with?: Change[];
  decided?: string;
  silent?: string;
}

export interface Track extends Metric {
  params: Pairs;
  /** Indexes into the trend's runs, as are those that were disturbed. */
  runs: number[];
  /** So many of the runs are main's. They come first, in its order. */
  onMain: number;
  values: (number | null)[];
  disturbed?: number[];
  /** All but the level are in percent. Only a gated series has a threshold. */
  standing?: { level: number; noise: number; threshold?: number; smallest?: number; drift?: number };
  steps?: Step[];
}

export interface Trend {
  runs: string[];
  /** At which the runs are drawn. */
  times: number[];
  tracks: Track[];
  decisions: Decision[];
}

export interface Move {
  name: string;
  testbed: string;
  benchmark: string;
  params: Pairs;
  metric: string;
  step: Step;
}

/** The series that moved at the same commits, the worst first. */
export interface MainEvent {
  moves: [Move, ...Move[]];
  others?: string;
}

export interface Main {
  measured?: number;
  /** The number of such series, and of those that are silent. */
  gated: number;
  silent: number;
  /** Open, unconfirmed or muted, the worst first. */
  standing: MainEvent[];
  /** Accepted or fixed, the latest first. */
  settled: MainEvent[];
  decisions: Decision[];
}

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
  benchmarks?: string[];
  pages?: string[];
  frameworks?: string[];
  models?: string[];
  devices?: number[];
}

export interface Listed extends Header {
  /** An index into the index's tags. */
  tags: number;
  results: number;
  absent?: number;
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
  trends: { key: string; testbed: string; benchmark: string }[];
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
  span?: { from: number; to: number };
  statistics?: { samples: number; outliers: number; cv: number; summary?: [least: number, median: number, mean: number, most: number] };
  samples?: Curve;
  warmup?: Curve;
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
  cases: { benchmark: string; params: Pairs; pages: string[]; results: Result[] }[];
  signals: Signal[];
}

/** Of a version, a setting, a variable or the host. */
export interface Change {
  name: string;
  before: string;
  after: string;
}

/** The decision that let a step for the worse through. */
export interface Acceptance {
  author: string;
  reason?: string;
}

/** A lasting change between two runs, which are indexes into the trend's. */
export interface Step {
  last: number;
  first: number;
  before: number;
  after: number;
  with?: Change[];
  accepted?: Acceptance;
}

export interface Track extends Metric {
  params: Pairs;
  /** Indexes into the trend's runs, as are those that were disturbed. */
  runs: number[];
  values: (number | null)[];
  disturbed?: number[];
  steps?: Step[];
}

export interface Trend {
  runs: string[];
  /** Indexes of the runs that a decision keeps out of baselines. */
  excluded?: number[];
  tracks: Track[];
}

/** A benchmark's newest step for the worse from which it has not recovered: one that is open, and one that was accepted. */
export interface Slowdown {
  benchmark: string;
  testbed: string;
  metric: string;
  time: number;
  /** In the metric's own terms: 0.14 for 14% more. */
  change: number;
  accepted?: Acceptance;
}

// What the page embeds as JSON. internal/page/charts.go writes it.

export interface Run {
  commit: string;
  time: string;
}

/** One series' history. Every figure is in `unit`. */
export interface History {
  metric: string;
  unit: string;
  /** Indexes into the timeline, or -1 where the run is not known. */
  runs: number[];
  past: number[];
  attempts: number[];
  baseline?: number;
  band?: [low: number, high: number];
  /** The least that the axis spans, so that noise does not look like a cliff. */
  span: number;
  blocking: boolean;
}

export interface Charts {
  commit: string;
  timeline: Run[];
  histories: History[];
}

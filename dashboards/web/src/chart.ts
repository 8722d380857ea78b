import uPlot from "uplot";
import type { Charts, History } from "./data";
import { color, find } from "./kit/dom";
import { drawAttempts, drawBand } from "./marks";

const font = "12px system-ui, sans-serif";
const figures = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const ticks = new Intl.NumberFormat("en", { maximumSignificantDigits: 7 });

/** A series' baseline runs, one step apart, and then this run's attempts. */
export class HistoryChart {
  private readonly plot: uPlot;
  private readonly frame: HTMLElement;
  private readonly readout: HTMLElement;
  /** Where this run stands on the x axis. */
  private readonly now: number;

  constructor(
    figure: HTMLElement,
    private readonly history: History,
    private readonly charts: Charts,
  ) {
    this.frame = find(figure, ".plot", HTMLElement);
    this.readout = find(figure, "output", HTMLElement);
    this.now = history.past.length;
    if (!figure.querySelector(".key")) {
      this.readout.after(find(document, "#key", HTMLTemplateElement).content.cloneNode(true));
    }
    const steps = Array.from({ length: this.now + 1 }, (_, step) => step);
    this.plot = new uPlot(this.options(), [steps, [...history.past, null]], this.frame);
    this.frame.addEventListener("keydown", this.stepByKey);
  }

  /** Follows a change of size or of colour scheme. */
  refresh(): void {
    this.plot.setSize(this.size());
  }

  destroy(): void {
    this.frame.removeEventListener("keydown", this.stepByKey);
    this.plot.destroy();
  }

  private size() {
    return { width: this.frame.clientWidth, height: this.frame.clientHeight };
  }

  private options(): uPlot.Options {
    const { history } = this;
    const axis = { font, stroke: () => color("muted"), ticks: { show: false } };
    const line = () => color("accent");
    return {
      ...this.size(),
      padding: [10, 22, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false } },
      scales: { x: { time: false, range: [-0.5, this.now + 0.5] }, y: { range: valueRange(history) } },
      axes: [
        {
          ...axis,
          size: 28,
          grid: { show: false },
          splits: (plot) => this.labelledSteps(plot.bbox.width / uPlot.pxRatio),
          values: (_, steps) => steps.map((step) => this.label(step)),
        },
        {
          ...axis,
          label: history.unit ? `${history.metric} (${history.unit})` : history.metric,
          labelFont: font,
          labelSize: 20,
          grid: { stroke: () => color("line"), width: 1 },
          values: (_, values) => values.map((value) => ticks.format(value)),
          size: (_, labels: string[] | null) => 16 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length)),
        },
      ],
      series: [{}, { stroke: line, width: 1.5, points: { show: true, size: 5, fill: line } }],
      hooks: {
        drawAxes: [(plot) => { drawBand(plot, history); }],
        draw: [(plot) => { drawAttempts(plot, history); }],
        ready: [() => { this.describe(this.now); }],
        setCursor: [(plot) => { this.describe(plot.cursor.idx ?? this.now); }],
      },
    };
  }

  /** Counts back from this run, so that it always has a label. */
  private labelledSteps(width: number): number[] {
    const stride = Math.ceil((84 * (this.now + 1)) / Math.max(width, 1));
    const steps = [];
    for (let step = this.now; step >= 0; step -= stride) {
      steps.unshift(step);
    }
    return steps;
  }

  private run(step: number) {
    return this.charts.timeline[this.history.runs[step] ?? -1];
  }

  private label(step: number): string {
    return step === this.now ? "this run" : (this.run(step)?.commit.slice(0, 9) ?? "");
  }

  private describe(step: number): void {
    const current = step === this.now;
    const values = current ? this.history.attempts : this.history.past.slice(step, step + 1);
    const which = current ? ["This run", this.charts.commit] : [this.run(step)?.commit, this.run(step)?.time];
    const measured = values.length ? `${values.map((value) => figures.format(value)).join(", ")} ${this.history.unit}` : "no value";
    const text = [...which, measured].filter(Boolean).join(" · ");
    // Only the chart that has the focus speaks to a screen reader.
    this.readout.ariaLive = document.activeElement === this.frame ? "polite" : "off";
    this.readout.textContent = text;
  }

  private readonly stepByKey = (event: KeyboardEvent): void => {
    const at = this.plot.cursor.idx ?? this.now;
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: this.now }[event.key];
    if (to !== undefined) {
      event.preventDefault();
      this.plot.setCursor({ left: this.plot.valToPos(Math.min(Math.max(to, 0), this.now), "x"), top: 0 });
    }
  };
}

function valueRange({ past, attempts, band, baseline, span }: History): [number, number] {
  const all = [...past, ...attempts, ...(band ?? []), ...(baseline === undefined ? [] : [baseline])];
  const [low, high] = [Math.min(...all), Math.max(...all)];
  const middle = (low + high) / 2;
  const reach = 0.6 * (Math.max(high - low, span, Math.abs(middle) / 1000) || 1);
  return [middle - reach, middle + reach];
}

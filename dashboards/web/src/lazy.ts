import { HistoryChart } from "./chart";
import type { Charts } from "./data";

/**
 * Keeps a chart only in the figures that are on or near the screen. Thousands
 * of canvases at once would take gigabytes.
 */
export function drawWhenVisible(figures: Iterable<HTMLElement>, charts: Charts): void {
  const drawn = new Map<HTMLElement, HistoryChart>();
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        const figure = target as HTMLElement;
        const history = charts.histories[Number(figure.dataset.history)];
        if (!isIntersecting) {
          drawn.get(figure)?.destroy();
          drawn.delete(figure);
        } else if (history && !drawn.has(figure)) {
          drawn.set(figure, new HistoryChart(figure, history, charts));
        }
      }
    },
    { rootMargin: "600px 0px" },
  );
  for (const figure of figures) {
    observer.observe(figure);
  }

  const refresh = () => {
    drawn.forEach((chart) => {
      chart.refresh();
    });
  };
  addEventListener("resize", refresh);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", refresh);
}

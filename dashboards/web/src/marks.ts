// What a history chart shows besides its line. The shapes differ as well as the
// colours, and match the keys in the style sheet.
import uPlot from "uplot";
import type { History } from "./data";
import { color } from "./kit/dom";

export function drawBand(plot: uPlot, { band, baseline }: History): void {
  const { ctx, bbox } = plot;
  const y = (value: number) => plot.valToPos(value, "y", true);
  ctx.save();
  if (band) {
    ctx.fillStyle = color("band");
    ctx.fillRect(bbox.left, y(band[1]), bbox.width, y(band[0]) - y(band[1]));
  }
  if (baseline !== undefined) {
    ctx.strokeStyle = color("muted");
    ctx.lineWidth = uPlot.pxRatio;
    ctx.setLineDash([5 * uPlot.pxRatio, 4 * uPlot.pxRatio]);
    ctx.beginPath();
    ctx.moveTo(bbox.left, y(baseline));
    ctx.lineTo(bbox.left + bbox.width, y(baseline));
    ctx.stroke();
  }
  ctx.restore();
}

export function drawAttempts(plot: uPlot, { past, attempts, blocking }: History): void {
  const { ctx } = plot;
  const radius = 6.5 * uPlot.pxRatio;
  const x = plot.valToPos(past.length, "x", true);
  ctx.save();
  ctx.fillStyle = color(blocking ? "bad" : "text");
  ctx.strokeStyle = color("surface");
  ctx.lineWidth = uPlot.pxRatio;
  for (const value of attempts) {
    const y = plot.valToPos(value, "y", true);
    ctx.beginPath();
    ctx.moveTo(x, y - radius);
    ctx.lineTo(x + radius, y);
    ctx.lineTo(x, y + radius);
    ctx.lineTo(x - radius, y);
    ctx.closePath();
    ctx.fill();
    ctx.stroke();
  }
  ctx.restore();
}

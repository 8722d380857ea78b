import "uplot/dist/uPlot.min.css";
import type { Charts } from "./data";
import { find } from "./kit/dom";
import { drawWhenVisible } from "./lazy";
import { enhanceTable } from "./table";

if (document.querySelector("#series")) {
  const charts = JSON.parse(find(document, "#charts", HTMLScriptElement).text) as Charts;
  enhanceTable(find(document, "#series", HTMLTableElement), find(document, "#filters", HTMLElement));
  drawWhenVisible(document.querySelectorAll("figure"), charts);
}

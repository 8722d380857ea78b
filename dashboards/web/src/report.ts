import { find } from "./kit/dom";
import type { Details } from "./report/data";
import { detailsOf } from "./report/details";
import { enhanceTable } from "./report/table";

if (document.querySelector("#series")) {
  const details = JSON.parse(find(document, "#details", HTMLScriptElement).text) as Details;
  enhanceTable(find(document, "#series", HTMLTableElement), find(document, "#filters", HTMLElement), (rank) => detailsOf(details, rank));
}

import { empty, heading, link } from "./explorer/controls";
import { kindPage } from "./explorer/kindpage";
import { watch } from "./explorer/live";
import { forget, loadIndex, PageError } from "./explorer/load";
import { learnNames } from "./explorer/names";
import { comparePage } from "./explorer/pages/compare";
import { kindsByPage } from "./explorer/pages/kinds";
import { mainPage } from "./explorer/pages/main";
import { runPage } from "./explorer/pages/run";
import { runsPage } from "./explorer/pages/runs";
import { sweepsPage } from "./explorer/pages/sweeps";
import { tradeOffPage } from "./explorer/pages/tradeoff";
import { trendsPage } from "./explorer/pages/trends";
import { tuningPage } from "./explorer/pages/tuning";
import { nearest } from "./explorer/search";
import { address, type Page, View } from "./explorer/view";
import { keepAdjustmentsIn } from "./kit/adjust";
import { type Child, el, fill, find } from "./kit/dom";

/** Each entry of the menu leads to the first of its pages. */
const menu = Object.entries<Record<string, Page>>({
  Main: { main: mainPage },
  Trends: { trends: trendsPage },
  Runs: { runs: runsPage, run: runPage, compare: comparePage },
  Communication: { communication: kindPage(kindsByPage.communication) },
  Training: { training: kindPage(kindsByPage.training) },
  Inference: { inference: kindPage(kindsByPage.inference), serving: kindPage(kindsByPage.serving) },
  Operators: { operators: kindPage(kindsByPage.operators) },
  Sweeps: { sweeps: sweepsPage, tradeoff: tradeOffPage, tuning: tuningPage },
});
const pages = new Map(menu.flatMap(([, own]) => Object.entries(own)));

const main = find(document, "main", HTMLElement);
let current: View | undefined;
/** Of the warehouse, as the page shows it. */
let revision: string | undefined;

/** Says so in place of answering for something else, and offers the names that are nearest. */
function unknownName(view: View, setting: string, known: string[]): HTMLElement {
  const [what, name, most] = [setting.replace(/^in\./, ""), view.get(setting), 8];
  const near = nearest(name, known);
  const offered = near.length > 0 || known.length > most ? near.slice(0, most) : known;
  const notice = empty(`There is no ${what} “${name}” here`, near.length > 0 ? "These are nearest:" : "It may be misspelt, or its runs may have been pruned.");
  notice.append(...offered.filter(Boolean).map((one) => link(view.with({ [setting]: one }), one)), link(view.with({ [setting]: "" }), `Leave the ${what} out`, "button"));
  return notice;
}

async function contentOf(view: View): Promise<Child[]> {
  try {
    const page = pages.get(view.page);
    if (!page) {
      throw new PageError(`There is no page “${view.page}”.`);
    }
    const index = await loadIndex();
    learnNames(index);
    revision = index.revision;
    const content = await page(view, index);
    const [unknown] = view.unknown;
    if (unknown && !view.chosen) {
      return [heading("Not available"), unknownName(view, ...unknown)];
    } else if (unknown && current === view) {
      view.note(Object.fromEntries([...view.unknown.keys()].map((name) => [name, ""])));
    }
    return content;
  } catch (error) {
    if (!(error instanceof PageError)) {
      reportError(error);
    }
    const notice = empty("This view cannot be shown", error instanceof Error ? error.message : String(error));
    notice.append(link(address("runs"), "Show all runs", "button"));
    return [heading("Not available"), notice];
  }
}

async function show(): Promise<void> {
  const [view, before] = [new View(location.hash), current];
  const moved = view.page !== before?.page;
  current = view;
  keepAdjustmentsIn(view);
  if (moved) {
    forget();
    find(document, ".bar nav", HTMLElement).replaceChildren(...menu.map(([name, own]) =>
      el("a", { href: address(Object.keys(own)[0] ?? ""), ariaCurrent: Object.hasOwn(own, view.page) ? "page" : null }, name)));
  }
  main.ariaBusy = "true";
  const content = await contentOf(view);
  if (current !== view) {
    return;
  }
  const { activeElement } = document;
  const [focused, caret] = [activeElement?.getAttribute("name"), activeElement instanceof HTMLInputElement ? activeElement.selectionStart : null];
  fill(main, ...content);
  news.hidden = true;
  main.ariaBusy = "false";
  main.dataset.page = view.page;
  document.title = `${find(main, "h1", HTMLElement).textContent} · gatehouse`;
  if (before) {
    // The keyboard stays on the list that was changed, or starts at the top of a new page.
    const again = moved || !focused ? null : main.querySelector<HTMLElement>(`[name="${CSS.escape(focused)}"]`);
    (again ?? main).focus({ preventScroll: true });
    if (again instanceof HTMLInputElement && caret !== null) {
      again.setSelectionRange(caret, caret);
    }
  }
  if (moved) {
    scrollTo(0, 0);
  }
}

function refresh(): void {
  forget();
  void show();
}

const news = el("button", { className: "button primary news", hidden: true, onclick: refresh }, "Show the new results");
document.body.append(news);

// A page that was unfolded is not drawn again until its reader asks. One of chosen runs does not change.
watch((latest) => {
  if (latest === revision || main.ariaBusy === "true" || (revision && current?.page !== "runs" && current?.get("run"))) {
    return;
  }
  if (main.querySelector(".extended, details[open]")) {
    news.hidden = false;
  } else {
    refresh();
  }
});

addEventListener("hashchange", () => void show());
void show();

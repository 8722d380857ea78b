// Links to the repository on the web. Where that is not known, they are text.
import { el } from "../kit/dom";
import type { Header } from "./data";

const { repository } = document.body.dataset;
const isHash = (commit: string) => /^[0-9a-f]{7,64}$/i.test(commit);

function linked(text: string, path: string | false): HTMLElement {
  return repository && path ? el("a", { href: repository + path }, text) : el("span", {}, text);
}

export const shortCommit = (commit: string): string => (isHash(commit) ? commit.slice(0, 7) : commit);
export const commitLink = (commit: string, text = shortCommit(commit)): HTMLElement => linked(text, isHash(commit) && `/commit/${commit}`);

/** The commits after one, up to another. */
export function rangeLink(from: string, to: string): HTMLElement {
  return linked(`${shortCommit(from)}..${shortCommit(to)}`, isHash(from) && isHash(to) && `/compare/${from}...${to}`);
}

export const pullRequestLink = ({ pullRequest }: Header): HTMLElement | undefined => (pullRequest ? linked(String(pullRequest), `/pull/${pullRequest}`) : undefined);

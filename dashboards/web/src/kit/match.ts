// How a search or a filter matches what was typed.

/** Leaves out case and punctuation, so that "allreduce" is in "nccl/all_reduce". No word matches across a line break. */
export const bare = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}\n]/gu, "");

/** The words of a query. A text matches if its bare form includes each of them. */
export const wordsOf = (query: string) => query.split(/\s+/).map(bare).filter(Boolean).slice(0, 12);

export function matcher(query: string): (text: string) => boolean {
  const words = wordsOf(query);
  return (text) => words.every((word) => bare(text).includes(word));
}

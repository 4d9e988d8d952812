import type { Submit } from "../blocks/form.ts";

export interface Paged<Item> {
  items: Item[];
  /** From 1, and always a page that exists. */
  page: number;
  pages: number;
  /** The index of its first item. */
  first: number;
}

export function pageOf<Item>(all: readonly Item[], asked: number, size: number): Paged<Item> {
  const pages = Math.max(1, Math.ceil(all.length / size));
  const page = Math.min(Math.max(1, asked), pages);
  const first = (page - 1) * size;
  return { items: all.slice(first, first + size), page, pages, first };
}

/** The ways on from a page, each with the number of the page that it leads to as its id. */
export function pageLinks({ page, pages }: Paged<unknown>): Submit[] {
  return [
    ...(page > 1 ? [{ id: String(page - 1), label: "Previous" }] : []),
    ...(page < pages ? [{ id: String(page + 1), label: "Next" }] : []),
  ];
}

import { useSyncExternalStore } from "react";

export const SECTIONS = ["sales", "setup", "till", "buy"] as const;

export interface Route {
  section: (typeof SECTIONS)[number];
  id?: string;
}

export function href({ section, id }: Route): string {
  return id ? `#/${section}/${id}` : `#/${section}`;
}

export function navigate(route: Route): void {
  location.hash = href(route);
}

function onHashChange(notify: () => void): () => void {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

export function useRoute(): Route {
  const [, name, id] = useSyncExternalStore(onHashChange, () => location.hash).split("/");
  const section = SECTIONS.find((known) => known === name);
  return section ? { section, id } : { section: "sales" };
}

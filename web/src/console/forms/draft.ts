import { createContext, use } from "react";
import { controlsOf } from "./values";

/** What a form held before a reload: each field's text, or the values of its ticked boxes. */
export type Draft = Record<string, string[] | undefined>;

export const DraftContext = createContext<Draft>({});

export function draftOf(form: HTMLFormElement): Draft {
  const data = new FormData(form);
  return Object.fromEntries(controlsOf(form).map(({ name }) => [name, data.getAll(name) as string[]]));
}

/** Whether the box was ticked before the reload. Undefined if there was no reload. */
export function useWasTicked(name: string): boolean | undefined {
  const values = use(DraftContext)[name];
  return values && values.length > 0;
}

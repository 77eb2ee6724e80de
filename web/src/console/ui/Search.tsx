import { type ReactElement, useRef } from "react";

const PAUSE_MS = 250;

/** A search box that reports its text once the typing pauses. */
export function Search({ label, onSearch }: { label: string; onSearch: (text: string) => void }): ReactElement {
  const timer = useRef<number>(undefined);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      onChange={({ target }) => {
        clearTimeout(timer.current);
        timer.current = window.setTimeout(() => onSearch(target.value), PAUSE_MS);
      }}
    />
  );
}

import { useEffect, useEffectEvent, useLayoutEffect, useState } from "react";
import { NavigationType, useLocation, useNavigationType } from "react-router";

/** How long a page may take to load and still be scrolled to where it was left. */
const LONGEST_RETURN_MS = 5000;

function recall<Value>(name: string): Value | undefined {
  return (JSON.parse(sessionStorage.getItem(name) ?? "null") as Value | null) ?? undefined;
}

/** Like `useState`, but the value lasts until the browser tab closes. */
export function useTabState<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState(() => recall<Value>(name) ?? initial);
  useEffect(() => sessionStorage.setItem(name, JSON.stringify(value)), [name, value]);
  return [value, setValue];
}

/** Gives what `read` returned just before the page was reloaded. Going to another page of the console forgets it. */
export function useBeforeReload<Value>(name: string | undefined, read: () => Value): Value | undefined {
  const [recalled] = useState(() => (name ? recall<Value>(name) : undefined));
  const readNow = useEffectEvent(() => read() ?? recalled ?? null);
  useEffect(() => {
    if (!name) return;
    const listening = new AbortController();
    // A phone drops a hidden tab without a `pagehide`.
    for (const event of ["pagehide", "visibilitychange"])
      addEventListener(event, () => sessionStorage.setItem(name, JSON.stringify(readNow())), listening);
    return () => {
      listening.abort();
      sessionStorage.removeItem(name);
    };
  }, [name]);
  return recalled;
}

const scrolledTo = new Map<string, number>();

/** Makes Back return to the same place. The browser tries too early, while the page is still empty. */
export function useScrollMemory(): void {
  const [{ key, pathname }, navigation] = [useLocation(), useNavigationType()];
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const step = `${key} ${pathname}`;
    const top = navigation === NavigationType.Pop ? scrolledTo.get(step) : undefined;
    const growth = new ResizeObserver(() => {
      scrollTo({ top });
      if (Math.abs(scrollY - (top ?? 0)) < 1) growth.disconnect();
    });
    if (top) growth.observe(document.body);
    const timer = setTimeout(() => growth.disconnect(), LONGEST_RETURN_MS);
    const note = (): unknown => scrolledTo.set(step, scrollY);
    note();
    // A click can leave the page before its last scroll is reported.
    const listening = new AbortController();
    for (const event of ["scroll", "click"]) addEventListener(event, note, { capture: true, signal: listening.signal });
    return () => {
      growth.disconnect();
      clearTimeout(timer);
      listening.abort();
    };
  }, [key, pathname, navigation]);
}

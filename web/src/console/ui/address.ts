import { useSearchParams } from "react-router";

/** A list keeps its filters and its page in the address, so that Back, a reload and a bookmark all restore them. */
export interface Address {
  get: (name: string) => string | null;
  /** Also returns to the first page. `replace` leaves no step for Back. */
  set: (name: string, value: string, replace?: boolean) => void;
}

export function useAddress(): Address {
  const [parameters, setParameters] = useSearchParams();
  return {
    get: (name) => parameters.get(name) || null,
    set: (name, value, replace) => {
      // From the address itself: two filters can change before the next render.
      const next = new URLSearchParams(location.hash.split("?")[1]);
      next.delete("after");
      if (value) next.set(name, value);
      else next.delete(name);
      setParameters(next, { replace });
    },
  };
}

import type { ReactElement } from "react";
import { useSearchParams } from "react-router";
import { graphql } from "../../generated";
import type { PageFragment } from "../../generated/graphql";

graphql(`
  fragment Page on PageInfo {
    hasNextPage
    endCursor
  }
`);

interface Pages {
  after: string | undefined;
  /** The cursors that led to this page: the API only pages forwards. */
  trail: string[];
  setTrail: (trail: string[]) => void;
}

/** `name` is the list's parameter in the address. */
export function usePages(name = "after"): Pages {
  const [parameters, setParameters] = useSearchParams();
  const trail = parameters.getAll(name);

  function setTrail(cursors: string[]): void {
    const others = [...parameters].filter(([other]) => other !== name);
    setParameters([...others, ...cursors.map((cursor): [string, string] => [name, cursor])]);
  }

  return { after: trail.at(-1), trail, setTrail };
}

export function Pager({ pages, page }: { pages: Pages; page: PageFragment }): ReactElement | null {
  const { after, trail, setTrail } = pages;
  const next = page.hasNextPage ? page.endCursor : undefined;
  if (!after && !next) return null;
  return (
    <nav className="pager" aria-label="Pages">
      <button disabled={!after} onClick={() => setTrail(trail.slice(0, -1))}>
        Previous
      </button>
      <span className="muted">Page {trail.length + 1}</span>
      <button disabled={!next} onClick={() => next && next !== after && setTrail([...trail, next])}>
        Next
      </button>
    </nav>
  );
}

import { type ReactElement, use, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { useSearchParams } from "react-router";
import { graphql } from "../../generated";
import type { PageFragment } from "../../generated/graphql";
import { Turning } from "../api/context";
import { t } from "../i18n";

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
  setTrail: (trail: string[], replace?: boolean) => void;
}

/** `name` is the list's parameter in the address. */
export function usePages(name = "after"): Pages {
  const [parameters, setParameters] = useSearchParams();
  const trail = parameters.getAll(name);

  function setTrail(cursors: string[], replace?: boolean): void {
    const others = [...parameters].filter(([other]) => other !== name);
    setParameters([...others, ...cursors.map((cursor): [string, string] => [name, cursor])], { replace });
  }

  return { after: trail.at(-1), trail, setTrail };
}

export function Pager({ pages, page }: { pages: Pages; page: PageFragment }): ReactElement | null {
  const { after, trail, setTrail } = pages;
  const isTurning = use(Turning);
  const nav = useRef<HTMLElement>(null);
  const pressedAt = useRef(0);
  const next = page.hasNextPage ? page.endCursor : undefined;

  // A page whose rows have all left the list gives way to the one before.
  const isEmptied = !!after && !page.endCursor && !isTurning;
  const retreat = useEffectEvent(() => setTrail(trail.slice(0, -1), true));
  useEffect(() => void (isEmptied && retreat()), [isEmptied]);

  // A shorter page must not pull the buttons from under the pointer.
  useLayoutEffect(() => {
    if (!nav.current) return;
    const room = parseFloat(nav.current.style.marginTop) || 0;
    nav.current.style.marginTop = `${Math.max(0, room + pressedAt.current - topOf(nav.current))}px`;
  });

  function turnTo(cursors: string[] | undefined): void {
    if (!cursors || isTurning) return;
    pressedAt.current = topOf(nav.current!);
    setTrail(cursors);
  }

  if (!after && !next && !isTurning) return null;
  return (
    // A `disabled` button would lose the focus.
    <nav ref={nav} className="pager" aria-label={t("Pages")}>
      <button aria-disabled={!after} onClick={() => turnTo(after ? trail.slice(0, -1) : undefined)}>
        {t("Previous")}
      </button>
      <span className="muted">{t("Page {number}", { number: trail.length + 1 })}</span>
      <button aria-disabled={!next} onClick={() => turnTo(next ? [...trail, next] : undefined)}>
        {t("Next")}
      </button>
    </nav>
  );
}

function topOf(element: HTMLElement): number {
  return element.getBoundingClientRect().top + scrollY;
}

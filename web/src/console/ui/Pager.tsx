import { type ReactElement, use, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { useSearchParams } from "react-router";
import { graphql } from "../../generated";
import type { PageFragment } from "../../generated/graphql";
import { Turning } from "../api/context";
import { t } from "../i18n";

graphql(`
  fragment Page on PageInfo {
    hasPreviousPage
    hasNextPage
    endCursor
  }
`);

/** How much of a list must stay on screen above its pager. */
const LEAST_SHOWN_PX = 100;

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
  const press = useRef<{ top: number; mostRoom: number }>(undefined);
  const next = page.hasNextPage ? page.endCursor : undefined;

  // A page whose rows have all left the list gives way to the one before.
  const isEmptied = !!after && !page.endCursor && !isTurning;
  const retreat = useEffectEvent(() => setTrail(trail.slice(0, -1), true));
  useEffect(() => void (isEmptied && retreat()), [isEmptied]);

  // A shorter page must not pull the buttons from under the pointer, so a margin holds them in place. Where that would
  // leave none of the list on screen, or the list is much longer than the screen, the new page is shown from its top.
  useLayoutEffect(() => {
    if (!nav.current || !press.current || isTurning) return;
    const { style, previousElementSibling: list } = nav.current;
    const room = Math.max(0, (parseFloat(style.marginTop) || 0) + press.current.top - topOf(nav.current));
    const isHeld = room <= press.current.mostRoom;
    style.marginTop = isHeld ? `${room}px` : "";
    if (isHeld) return;
    list?.scrollIntoView();
    press.current = undefined;
  });

  function turnTo(cursors: string[] | undefined): void {
    if (!cursors || isTurning) return;
    const top = topOf(nav.current!);
    const isLong = (nav.current!.previousElementSibling?.clientHeight ?? 0) > 1.5 * innerHeight;
    press.current = { top, mostRoom: isLong ? -1 : Math.max(0, top - scrollY - LEAST_SHOWN_PX) };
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

import { type ReactElement, type ReactNode, useEffect, useRef } from "react";

interface Props {
  title: string;
  detail?: ReactNode;
  children?: ReactNode;
}

export function Heading({ title, detail, children }: Props): ReactElement {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    // The link that led here is gone, and with it a keyboard user's place on the page.
    if (document.activeElement === document.body) heading.current?.focus();
  }, []);
  return (
    <div className="heading">
      <title>{`${title} · Flashgate`}</title>
      <div>
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {detail && <p className="muted">{detail}</p>}
      </div>
      {children}
    </div>
  );
}

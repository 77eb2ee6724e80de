import { type ReactElement, type ReactNode, useLayoutEffect, useRef } from "react";

interface Props {
  title: string;
  /** Without it the dialog cannot be closed. */
  onClose?: () => void;
  children: ReactNode;
}

export function Dialog({ title, onClose, children }: Props): ReactElement {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    // Never a button, which another Enter would press.
    (dialog.querySelector("input") ?? dialog.querySelector("h2"))?.focus();
    return () => {
      // Closing gives the focus back to what opened it. Chromium leaves the caret behind, so a field would take no keys.
      dialog.close();
      const opener = document.activeElement as HTMLElement;
      opener.blur();
      opener.focus({ preventScroll: true });
    };
  }, []);
  return (
    // A browser lets no page refuse Escape twice, so the dialog opens again instead.
    <dialog ref={ref} className="card" aria-label={title} onClose={onClose ?? (() => ref.current?.showModal())}>
      <h2 tabIndex={-1}>{title}</h2>
      {children}
    </dialog>
  );
}

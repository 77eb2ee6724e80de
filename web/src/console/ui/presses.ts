/** As long as a double click can take. */
const HOLD_MS = 500;

const root = document.documentElement;
let timer: number | undefined;

/** Lets no button act for a moment. What was pressed has changed, or something else has taken its place. */
export function holdPresses(): void {
  clearTimeout(timer);
  root.toggleAttribute("data-holding", true);
  timer = window.setTimeout(release, HOLD_MS);
}

function release(): void {
  root.removeAttribute("data-holding");
}

/** Makes two presses in quick succession one, on the whole page. Enter in a field is a press of its form's button. */
export function guardPresses(): void {
  const onClick = (event: Event): void => {
    const pressed = (event.target as Element).closest("button, a");
    // Somebody who hammers "Not started" must not miss the opening.
    if (!pressed || pressed.ariaDisabled === "true") return;
    if (pressed.matches("a") || !root.hasAttribute("data-holding")) return holdPresses();
    event.preventDefault();
    event.stopPropagation();
  };
  const onKey = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && event.repeat && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
  };
  addEventListener("click", onClick, { capture: true });
  addEventListener("keydown", onKey, { capture: true });
  // Whoever has typed since means the next press.
  addEventListener("input", release, { capture: true });
}

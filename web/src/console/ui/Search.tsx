import { type ReactElement, useEffect, useEffectEvent, useState } from "react";
import { useAddress } from "./address";

const PAUSE_MS = 250;

/** A search box that puts its text in the address, under `name`, once the typing pauses. */
export function Search({ name, label }: { name: string; label: string }): ReactElement {
  const address = useAddress();
  const sought = address.get(name) ?? "";
  const [box, setBox] = useState({ text: sought, sought });
  // Back has changed the address.
  if (box.sought !== sought) setBox({ text: box.text.trim() === sought ? box.text : sought, sought });

  const text = box.text.trim();
  const seek = useEffectEvent(() => address.set(name, text, sought !== ""));
  useEffect(() => {
    if (text === sought) return;
    const timer = setTimeout(() => seek(), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text, sought]);

  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={255}
      value={box.text}
      onChange={({ target }) => setBox({ text: target.value, sought })}
    />
  );
}

/** The text as it was when the typing last paused. */
export function usePaused(text: string): string {
  const [paused, setPaused] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setPaused(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return paused;
}

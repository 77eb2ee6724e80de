import { type ReactElement, type ReactNode, useCallback, useState } from "react";
import { Connected } from "./Connected";
import { SignIn } from "./SignIn";
import { savedToken, saveToken, type Seat, subjectOf } from "./token";

interface Props {
  seat: Seat;
  devToken?: string;
  children: ReactNode;
}

/** Shows its children to someone with a token, and the sign-in form to anyone else. */
export function SignedIn({ seat, devToken, children }: Props): ReactElement {
  const [token, setToken] = useState(savedToken(seat) ?? devToken);
  const [refused, setRefused] = useState(false);

  function choose(next: string): void {
    // The dev token is never saved: a new data folder has another.
    saveToken(seat, next === devToken ? null : next);
    setToken(next);
    setRefused(false);
  }

  const onRefused = useCallback(() => {
    saveToken(seat, null);
    setToken("");
    setRefused(true);
  }, [seat]);

  if (!token) {
    return (
      <main>
        <SignIn seat={seat} devToken={devToken} refused={refused} onToken={choose} />
      </main>
    );
  }
  return (
    <>
      <aside className="account" aria-label="Account">
        <span title={subjectOf(token)}>{subjectOf(token)}</span>
        <button onClick={() => choose("")}>Sign out</button>
      </aside>
      <main>
        <Connected key={token} token={token} onRefused={onRefused}>
          {children}
        </Connected>
      </main>
    </>
  );
}

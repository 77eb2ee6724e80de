/** Staff and buyers sign in apart, so that one person can play both. */
export type Seat = "staff" | "buyer";

/** The empty string means signed out, and null that nothing was chosen yet. */
export function savedToken(seat: Seat): string | null {
  return sessionStorage.getItem(`token:${seat}`);
}

export function saveToken(seat: Seat, token: string | null): void {
  if (token === null) sessionStorage.removeItem(`token:${seat}`);
  else sessionStorage.setItem(`token:${seat}`, token);
}

/** Whom a token names, or undefined if it is no JWT. For display: only the server verifies it. */
export function subjectOf(token: string): string | undefined {
  const claims = /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token)?.[1];
  if (!claims) return undefined;
  try {
    const bytes = Uint8Array.from(atob(claims.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));
    return (JSON.parse(new TextDecoder().decode(bytes)) as { sub?: string | number }).sub?.toString();
  } catch {
    return undefined;
  }
}

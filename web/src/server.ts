export const GRAPHQL_URL = "/graphql";
export const SOCKET_URL = location.origin.replace(/^http/, "ws") + GRAPHQL_URL;

/** Tokens and sample ids. Only `flashgate dev` fills them in. */
export interface Session {
  adminToken?: string;
  buyerToken?: string;
  shopId?: string;
  voucherId?: string;
}

export async function loadSession(): Promise<Session> {
  try {
    const response = await fetch("/session.json", { cache: "no-store" });
    return response.ok ? ((await response.json()) as Session) : {};
  } catch {
    // Both pages work without it, and report an unreachable server themselves.
    return {};
  }
}

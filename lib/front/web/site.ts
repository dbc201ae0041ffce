/** Serves the page's own files. They hold nothing of the project, which the page asks the API for. */

export const PAGE_ROOT = "/ui/";

/** What the page asks of a browser that is not signed in. */
export type SignIn = "token" | "link";

/** With Trusted Types and no policy for them, the browser itself refuses to take any string for markup. */
const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": CONTENT_POLICY,
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-cache",
};

const MEDIA_TYPES: Readonly<Record<string, string>> = {
  html: "text/html",
  css: "text/css",
  js: "text/javascript",
  svg: "image/svg+xml",
};

export function isPagePath(path: string): boolean {
  return path === "/" || `${path}/`.startsWith(PAGE_ROOT);
}

export async function answerPage({ method }: Request, path: string, signIn: SignIn): Promise<Response> {
  const answer = (status: number, body: string, more = {}) =>
    new Response(body, { status, headers: { ...HEADERS, ...more } });
  if (method !== "GET" && method !== "HEAD") return answer(404, "Not found");
  // Every address is relative, so a proxy may offer the server under a path.
  if (!path.startsWith(PAGE_ROOT)) return answer(302, "", { location: `.${PAGE_ROOT}` });
  const { FILES } = await import("./files.ts");
  const name = path.slice(PAGE_ROOT.length) || "index.html";
  if (!Object.hasOwn(FILES, name)) return answer(404, "Not found");
  const type = { "content-type": `${MEDIA_TYPES[name.split(".").at(-1)!]}; charset=utf-8` };
  if (name !== "index.html") return answer(200, FILES[name], type);
  // Otherwise each level of imports would wait for the one above it.
  const link = Object.keys(FILES).filter((each) => each.endsWith(".js")).map((each) => `<${each}>; rel=modulepreload`);
  return answer(200, FILES[name].replace("{sign-in}", signIn), { ...type, link: link.join(", ") });
}

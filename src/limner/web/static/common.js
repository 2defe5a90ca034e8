// The token comes after the #, which a browser never sends, and then leaves the address bar.
const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname);
}

export const $ = (selector) => document.querySelector(selector);

// Text goes in as text nodes, never as markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function call(path, body, signal) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (typeof body === "string") headers["Content-Type"] = "application/json";
  const response = await fetch(path, { method: body ? "POST" : "GET", body, headers, signal }).catch(() => {
    throw new Error("Limner is not answering. Is it still running?");
  });
  if (response.status === 401) throw new Error("Open the whole address that Limner printed, with its token.");
  if (!response.ok) throw new Error((await response.json()).error);
  return response.headers.get("Content-Type").includes("json") ? response.json() : response.blob();
}

const running = new WeakMap();

// Shows what a part of the page is doing, or why it failed. A new task there cancels the one before.
export async function doing(part, message, task) {
  running.get(part)?.abort();
  const own = new AbortController();
  running.set(part, own);
  const status = part.querySelector(".status");
  const say = (text, failed = false) => {
    if (own.signal.aborted) return;
    status.textContent = text;
    status.classList.toggle("failed", failed);
  };
  part.classList.toggle("busy", Boolean(message));
  say(message);
  try {
    await task(own.signal, say);
    say("");
    return !own.signal.aborted;
  } catch (error) {
    say(error.message, true);
    return false;
  } finally {
    if (!own.signal.aborted) part.classList.remove("busy");
  }
}

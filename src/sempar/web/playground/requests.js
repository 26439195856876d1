// Requests to the server, and the line that says how they fare.

import { byId } from "./dom.js";

export class Locked extends Error {}

export const token = () => byId("token").value.trim();

export function say(kind, text) {
  for (const id of ["error", "progress"]) byId(id).textContent = id === kind ? text : "";
}

// A new request of one kind replaces the last of that kind, and leaves the other kinds alone.
export class Channel {
  #latest = new AbortController();

  constructor(route) {
    this.route = route;
  }

  cancel() {
    this.#latest.abort();
  }

  // Gives null if it was replaced, and throws if it fails.
  async ask(body) {
    this.cancel();
    const { signal } = (this.#latest = new AbortController());
    const headers = token() ? { Authorization: `Bearer ${token()}` } : {};
    let response, text;
    try {
      const options = body && { method: "POST", body: JSON.stringify(body) };
      response = await fetch(`playground/${this.route}`, { signal, headers, ...options });
      text = await response.text();
    } catch {
      if (!signal.aborted) throw new Error("the server cannot be reached");
    }
    if (signal.aborted) return null;
    if (response.ok) return JSON.parse(text);
    if (response.status === 401) throw new Locked();
    const explained = response.headers.get("Content-Type") === "application/json";
    throw new Error(explained ? JSON.parse(text).detail : `the server answered with status ${response.status}`);
  }
}

// Sends writes with an Idempotency-Key, through fetch or axios.
//
// A "wish" is one thing that a person asked for. Equal requests are one wish, and so share a key, while one of them is
// under way, for a moment after it, and for as long as nobody knows whether it took effect.

const SAFE_METHODS = ["GET", "HEAD", "OPTIONS"];
const PASSING_REFUSALS = ["in_progress", "store_unavailable"];
const REFUSALS = [...PASSING_REFUSALS, "outcome_unknown", "duplicate", "conflict", "result_unavailable",
  "key_missing", "key_invalid", "token_invalid"];
/** A proxy answers with these when it has lost the server's response. */
const LOST_BY_PROXY = [502, 504];
const AXIOS_LOST = ["ERR_NETWORK", "ECONNABORTED", "ETIMEDOUT", "ECONNRESET", "ECONNREFUSED", "EPIPE"];
const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 30_000;

/** A function like fetch. */
export function idempotentFetch(options = {}) {
  const sender = new Sender(options);
  const send = options.fetch ?? globalThis.fetch.bind(globalThis);
  return async (input, init) => {
    const url = absolute(input instanceof Request ? input.url : input);
    const method = (init?.method ?? input.method ?? "GET").toUpperCase();
    if (!sender.covers(method, url)) return send(input, init);

    const request = new Request(input, init);
    // Each multipart body has a boundary of its own.
    const multipart = request.headers.get("Content-Type")?.startsWith("multipart/form-data");
    const body = await (multipart ? request.clone().formData() : request.clone().blob());
    const { signal } = request;
    return sender.send({ method, url, body, signal, ownKey: request.headers.get(sender.header) }, async (key) => {
      const attempt = request.clone();
      attempt.headers.set(sender.header, key);
      try {
        const response = await send(attempt);
        return { response, value: response };
      } catch (error) {
        return { error, lost: error instanceof TypeError };
      }
    });
  };
}

/** An adapter for axios. Interceptors see one request, however often it is sent. */
export function idempotentAdapter(axios, options = {}) {
  const sender = new Sender(options);
  const adapters = options.adapter ?? axios.defaults.adapter;
  return async (config) => {
    const send = axios.getAdapter(adapters, config);
    const url = absolute(axios.getUri(config));
    const method = config.method.toUpperCase();
    if (!sender.covers(method, url)) return send(config);

    const { data: body, signal } = config;
    return sender.send({ method, url, body, signal, ownKey: config.headers.get(sender.header) }, async (key) => {
      const headers = axios.AxiosHeaders.concat(config.headers, { [sender.header]: key });
      // Whoever sends a response's config again must not find the key in it, which may be spent by then.
      const withOwnConfig = (holder) => holder?.config ? Object.assign(holder, { config }) : holder;
      try {
        const response = withOwnConfig(await send({ ...config, headers }));
        return { response, value: response };
      } catch (error) {
        withOwnConfig(error);
        return { error, response: withOwnConfig(error?.response), lost: AXIOS_LOST.includes(error?.code) };
      }
    });
  };
}

/** The refusal in a response of fetch or axios, or in an error of axios. The response's body stays readable. */
export async function refusalOf(outcome) {
  const response = outcome?.response ?? outcome;
  if (!headerOf(response, "Content-Type")?.includes("json") || response.status < 400) return undefined;
  try {
    const { code, message, reference } = await jsonOf(response);
    return REFUSALS.includes(code) ? { status: response.status, code, message, reference } : undefined;
  } catch {
    return undefined;
  }
}

class Sender {
  constructor({ origins, header = "Idempotency-Key", when = () => true, moment = 500, retries = 5, storage }) {
    const allowed = origins ?? (globalThis.location ? [location.origin] : undefined);
    if (!allowed) throw new TypeError("Outside a browser, list the servers that get keys in the option `origins`.");
    this.origins = allowed.map((origin) => new URL(origin).origin);
    this.wishes = new Wishes(moment, storage);
    Object.assign(this, { header, when, retries });
  }

  covers(method, url) {
    return !SAFE_METHODS.includes(method) && this.origins.includes(url.origin) && this.when(url, method);
  }

  /** `attempt` sends the request once with a key. It gives a `value` or an `error`, with the `response` if one came. */
  async send({ method, url, body, signal, ownKey }, attempt) {
    // A stream can be neither compared nor sent again.
    const stream = typeof (body?.pipe ?? body?.getReader) === "function";
    const wish = ownKey || stream ? undefined : this.wishes.join(await digest([method, url.href, body]));
    const key = wish?.key ?? (ownKey || newKey());
    let doubt = wish?.inDoubt;
    try {
      for (let tries = 0; ; tries++) {
        const outcome = await attempt(key);
        const { response } = outcome;
        const code = (await refusalOf(response))?.code;
        doubt = leavesDoubt(response, code, doubt);
        if (!doubt) wish?.settle();

        const passing = response ? PASSING_REFUSALS.includes(code) || LOST_BY_PROXY.includes(response.status) : outcome.lost;
        const pause = retryAfter(response) ?? Math.min(FIRST_PAUSE * 2 ** tries, LONGEST_PAUSE);
        if (!passing || stream || tries >= this.retries || pause > LONGEST_PAUSE || signal?.aborted) {
          if ("error" in outcome) throw outcome.error;
          return outcome.value;
        }
        // After an abort, the next attempt fails at once with the client's own kind of error.
        await sleep(pause, signal);
      }
    } finally {
      wish?.leave();
    }
  }
}

/** Whether the wish may have taken effect unseen. An error such as 401 says nothing about an earlier attempt. */
function leavesDoubt(response, code, doubtBefore) {
  if (!response || response.status >= 500 || code === "in_progress" || code === "outcome_unknown") return true;
  return response.status >= 400 && !code && Boolean(doubtBefore);
}

/** The keys of wishes, by the digests of their requests. They are kept in a Storage too, to outlive a reload. */
class Wishes {
  static #PREFIX = "forge-idempotent:";
  #known = new Map();
  #moment;
  #storage;

  constructor(moment, storage) {
    this.#moment = moment;
    this.#storage = storage;
  }

  join(id) {
    let wish = this.#known.get(id) ?? this.#stored((storage) => JSON.parse(storage.getItem(Wishes.#PREFIX + id)));
    // A timer can be late, so it only tidies up.
    if (wish && this.#isOver(wish)) wish = undefined;
    const inDoubt = Boolean(wish) && wish.settled === undefined;
    wish ??= { key: newKey() };
    wish.senders = (wish.senders ?? 0) + 1;
    this.#known.set(id, wish);
    this.#save(id, wish);
    return {
      key: wish.key,
      inDoubt,
      // Repeats do not prolong the moment, or someone who keeps clicking would never be heard again.
      settle: () => {
        wish.settled ??= Date.now();
        this.#save(id, wish);
      },
      leave: () => {
        wish.senders--;
        if (wish.settled !== undefined) setTimeout(() => this.#forget(id, wish), this.#moment).unref?.();
      },
    };
  }

  #isOver({ senders, settled }) {
    return !senders && settled !== undefined && Math.abs(Date.now() - settled) >= this.#moment;
  }

  #save(id, { key, settled }) {
    this.#stored((storage) => storage.setItem(Wishes.#PREFIX + id, JSON.stringify({ key, settled })));
  }

  #forget(id, wish) {
    if (this.#known.get(id) === wish && !wish.senders) {
      this.#known.delete(id);
      this.#stored((storage) => storage.removeItem(Wishes.#PREFIX + id));
    }
  }

  /** Storage can be absent, forbidden or full. Wishes then last as long as the page. */
  #stored(use) {
    try {
      return use(this.#storage ?? sessionStorage) ?? undefined;
    } catch {
      return undefined;
    }
  }
}

/**
 * A 64-bit hash of the parts of a request. `crypto.subtle` is missing on plain HTTP, and a collision is harmless:
 * the server refuses a key that comes with another request.
 */
async function digest(parts) {
  const lanes = Int32Array.of(1, 2);
  const addBytes = (bytes) => {
    for (const byte of bytes) {
      lanes[0] = Math.imul(lanes[0] ^ byte, 0x9e3779b1);
      lanes[0] ^= lanes[0] >>> 15;
      lanes[1] = Math.imul(lanes[1] + lanes[0], 0x01000193);
    }
  };
  const add = async (part) => {
    if (part instanceof Blob) {
      await add(part.name);
      const reader = part.stream().getReader();
      for (let chunk; !(chunk = await reader.read()).done; ) addBytes(chunk.value);
    } else if (part instanceof FormData || Array.isArray(part)) {
      for (const each of part) await add(each);
    } else if (ArrayBuffer.isView(part)) {
      addBytes(new Uint8Array(part.buffer, part.byteOffset, part.byteLength));
    } else {
      addBytes(part instanceof ArrayBuffer ? new Uint8Array(part) : new TextEncoder().encode(String(part ?? "")));
    }
    // No byte has this value, so it marks the end of a part.
    addBytes([256]);
  };
  await add(parts);
  return lanes.join();
}

/** `crypto.randomUUID` is missing on plain HTTP. */
function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return `"${Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")}"`;
}

function absolute(url) {
  return new URL(url, globalThis.document?.baseURI ?? globalThis.location?.href);
}

function headerOf(response, name) {
  return response?.headers?.get?.(name) ?? undefined;
}

function jsonOf(response) {
  if (response.clone) return response.clone().json();
  const { data } = response;
  const raw = typeof data === "string" || data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data);
  return raw ? new Response(data).json() : data;
}

/** In milliseconds. The header holds seconds or a date. */
function retryAfter(response) {
  const value = headerOf(response, "Retry-After");
  const pause = /^\d+$/.test(value) ? value * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(pause) ? undefined : Math.max(0, pause);
}

function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal?.addEventListener("abort", wake);
  });
}

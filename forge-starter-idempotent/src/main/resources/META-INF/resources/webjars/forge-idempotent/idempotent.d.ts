export interface Options {
  /** The servers that get keys, such as `https://api.example.com`. By default, the page's own. */
  origins?: readonly string[];
  /** Picks the writes to those origins that get a key and are retried. By default, all. */
  when?: (url: URL, method: string) => boolean;
  /** For how many milliseconds after its answer an equal request is still the same wish. By default 500. */
  moment?: number;
  /** How often a request is sent again. By default 5. */
  retries?: number;
  /** By default `Idempotency-Key`. */
  header?: string;
  /** Where keys outlive a reload. By default `sessionStorage`. */
  storage?: Pick<Storage, "getItem" | "setItem" | "removeItem">;
}

export type RefusalCode =
  | "duplicate"
  | "in_progress"
  | "conflict"
  | "result_unavailable"
  | "outcome_unknown"
  | "key_missing"
  | "key_invalid"
  | "token_invalid"
  | "store_unavailable";

export interface Refusal {
  status: number;
  code: RefusalCode;
  /** In the language of the request's `Accept-Language`: English or Chinese. */
  message: string;
  /** What an operator can look the refusal up by. */
  reference?: string;
}

/** A function like `fetch`, which sends each write with the key of its wish. */
export function idempotentFetch(options?: Options & { fetch?: typeof fetch }): typeof fetch;

/** The same as an adapter for axios 1.5 or later: `axios.create({ adapter: idempotentAdapter(axios) })`. */
export function idempotentAdapter<Adapter>(
  axios: { getAdapter(adapters: never): Adapter },
  options?: Options & { adapter?: "xhr" | "fetch" | "http" | NoInfer<Adapter> },
): Adapter;

/** The refusal in a response of fetch or axios, or in an error of axios. The response's body stays readable. */
export function refusalOf(outcome: unknown): Promise<Refusal | undefined>;

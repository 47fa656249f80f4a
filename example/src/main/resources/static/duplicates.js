import { idempotentFetch } from "./webjars/forge-idempotent/idempotent.js";

const element = (id) => document.getElementById(id);

let scrolling;

/** Empties the list beside a button, and returns a function that adds an answer to it. Equal answers share a line. */
function answersOf(button) {
  const list = button.nextElementSibling;
  const lines = new Map();
  list.replaceChildren();
  return ({ outcome, label, detail }) => {
    if (!lines.has(label + detail)) {
      const item = document.createElement("li");
      const chip = document.createElement("b");
      item.className = outcome;
      item.append(chip, detail);
      list[outcome === "ran" ? "prepend" : "append"](item);
      lines.set(label + detail, { chip, count: 0 });
      // At once, scrolling would pull the button away between the two clicks of a double click.
      clearTimeout(scrolling);
      scrolling = setTimeout(() => list.scrollIntoView({ block: "nearest" }), 400);
    }
    const line = lines.get(label + detail);
    line.chip.textContent = `${++line.count} × ${label}`;
  };
}

async function order(show, path, cart, key, send = fetch) {
  try {
    const response = await send(path, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) },
      body: JSON.stringify(cart),
    });
    const body = await response.json();
    const outcome = !response.ok ? "rejected" : response.headers.has("Idempotent-Replayed") ? "replayed" : "ran";
    const detail = response.ok ? `${outcome === "ran" ? "New" : "Same"} order ${body.no}` : (body.detail ?? "");
    show({ outcome, label: `${response.status} ${body.code ?? outcome}`, detail });
    element(outcome).value++;
    if (outcome === "ran") countOrders();
  } catch {
    show({ outcome: "rejected", label: "no answer", detail: "Is the service still running?" });
  }
}

let lastCount = 0;
async function countOrders() {
  const thisCount = ++lastCount;
  const orders = await (await fetch("orders", { cache: "no-store" })).json();
  if (thisCount === lastCount) element("orders").value = orders.length;
}

let clicks;
element("click").onclick = ({ target, timeStamp }) => {
  if (!clicks || timeStamp - clicks.since > 5000) clicks = { show: answersOf(target), since: timeStamp };
  order(clicks.show, "orders/quick", { item: "coffee", quantity: 1 });
};

const keyedFetch = idempotentFetch();
let showWishes;
element("wish").onclick = ({ target, detail }) => {
  if (detail < 2 || !showWishes) showWishes = answersOf(target);
  order(showWishes, "orders", { item: "cake", quantity: 1 }, undefined, keyedFetch);
};

element("storm").onclick = ({ target }) => {
  const show = answersOf(target);
  const key = crypto.randomUUID();
  for (let i = 0; i < 30; i++) order(show, "orders", { item: "tea", quantity: 1 }, key);
};

element("reuse").onclick = async ({ target }) => {
  const show = answersOf(target);
  const key = crypto.randomUUID();
  await order(show, "orders", { item: "tea", quantity: 1 }, key);
  await order(show, "orders", { item: "tea", quantity: 99 }, key);
};

// Back may bring the page out of the browser's cache without running this script again.
addEventListener("pageshow", countOrders);

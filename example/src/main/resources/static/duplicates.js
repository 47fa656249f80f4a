const element = (id) => document.getElementById(id);

/** Adds a line to the log, and returns the place for its answers. */
function line(title) {
  const item = document.createElement("li");
  const answers = document.createElement("div");
  item.append(title, answers);
  element("log").prepend(item);
  return answers;
}

async function order(answers, path, cart, key) {
  const chip = answers.appendChild(document.createElement("span"));
  chip.textContent = "…";
  try {
    const response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) },
      body: JSON.stringify(cart),
    });
    const body = await response.json();
    const outcome = !response.ok ? "rejected" : response.headers.has("Idempotent-Replayed") ? "replayed" : "ran";
    chip.className = outcome;
    chip.textContent = `${response.status} ${body.code ?? outcome}`;
    chip.title = body.detail ?? `order ${body.no}`;
    element(outcome).value++;
    if (outcome === "ran") await countOrders();
  } catch {
    chip.textContent = "no answer";
  }
}

async function countOrders() {
  const orders = await (await fetch("orders")).json();
  element("orders").value = orders.length;
}

let clicks;
element("click").onclick = (event) => {
  if (event.detail <= 1 || !clicks) clicks = line("Clicks");
  order(clicks, "orders/quick", { item: "coffee", quantity: 1 });
};

element("storm").onclick = () => {
  const answers = line("Retry storm");
  const key = crypto.randomUUID();
  for (let i = 0; i < 30; i++) order(answers, "orders", { item: "tea", quantity: 1 }, key);
};

element("reuse").onclick = async () => {
  const answers = line("Reused key");
  const key = crypto.randomUUID();
  await order(answers, "orders", { item: "tea", quantity: 1 }, key);
  await order(answers, "orders", { item: "tea", quantity: 99 }, key);
};

countOrders();

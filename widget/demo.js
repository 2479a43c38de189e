// The demo shop's cart and sign-in, and what the shop lets its assistant see and do.

const MAX_QUANTITY = 20;
const SECTIONS = ["plants", "cart", "delivery"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const cards = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-plant]"))];
const prices = new Map(cards.map(({ dataset }) => [`${dataset.plant}`, Number(dataset.price)]));
/** @type {Map<string, number>} */
const cart = new Map();

/** @param {string} plant */
const costOf = (plant) => (prices.get(plant) ?? 0) * (cart.get(plant) ?? 0);

function describeCart() {
  if (!cart.size) return "The cart is empty.";
  const lines = [...cart].map(([plant, quantity]) => `${quantity} × ${plant}`);
  return `In the cart: ${lines.join(", ")}. ${describeTotal()}`;
}

function describeTotal() {
  const subtotal = [...cart.keys()].reduce((sum, plant) => sum + costOf(plant), 0);
  return subtotal > 50 ? `Total $${subtotal}, with free shipping.` : `Total $${subtotal + 6}, with $6 shipping.`;
}

/** @param {[string, number]} line */
function cartRow([plant, quantity]) {
  const row = document.createElement("li");
  const remove = Object.assign(document.createElement("button"), { textContent: "Remove" });
  remove.ariaLabel = `Remove ${plant}`;
  remove.onclick = () => {
    cart.delete(plant);
    showCart();
  };
  const cost = Object.assign(document.createElement("b"), { textContent: `$${costOf(plant)}` });
  row.append(`${quantity} × ${plant}`, cost, remove);
  return row;
}

function showCart() {
  byId("cart-count").textContent = `${[...cart.values()].reduce((sum, quantity) => sum + quantity, 0)}`;
  byId("cart-lines").replaceChildren(...[...cart].map(cartRow));
  byId("cart-total").textContent = cart.size ? describeTotal() : "Nothing yet. Pick a plant, or ask in the chat.";
  shareContext();
}

/** @param {{plant: string, quantity?: number}} order */
function addToCart({ plant, quantity = 1 }) {
  if (!prices.has(plant)) throw new Error(`The shop sells only these: ${[...prices.keys()].join(", ")}.`);
  const total = (cart.get(plant) ?? 0) + quantity;
  if (!Number.isInteger(quantity) || quantity < 1 || total > MAX_QUANTITY) {
    throw new Error(`The cart holds 1 to ${MAX_QUANTITY} of each plant.`);
  }
  cart.set(plant, total);
  showCart();
  return describeCart();
}

function shareContext() {
  const range = [...prices].map(([plant, price]) => `${plant} $${price}`).join(", ");
  window.Aivax?.setContext(`The page offers: ${range}. ${describeCart()}`);
}

/**
 * A real shop signs this token for whoever has logged in. Here it names a new imaginary customer.
 * @param {import("./widget").Widget} chat
 */
function offerSignIn(chat) {
  let identity = "";
  function show(problem = "") {
    const state = identity
      ? "You are signed in, and have one order. Ask the assistant where it is, or to cancel it."
      : "Sign in as an imaginary customer, and the assistant can find and cancel your order.";
    byId("account-state").textContent = problem || state;
    byId("account-switch").textContent = identity ? "Sign out" : "Sign in as a demo customer";
    byId("account-ask").hidden = !identity;
  }
  async function signIn() {
    const reply = await fetch("/demo/sign-in", { method: "POST" }).then((one) => one.json()).catch(() => ({}));
    identity = reply.identity ?? "";
    if (identity) chat.identify(identity);
    show(identity ? "" : (reply.error ?? "The sign-in failed. Try again."));
  }
  function signOut() {
    identity = "";
    chat.logout();
    show();
  }
  byId("account-switch").onclick = () => (identity ? signOut() : signIn());
  byId("account-ask").onclick = () => {
    chat.open();
    chat.send("Where is my order?");
  };
  byId("account").hidden = byId("account-link").hidden = false;
  show();
}

/** @param {import("./widget").Widget} chat */
function connect(chat) {
  shareContext();
  if (byId("account").dataset.accounts === "open") offerSignIn(chat);
  chat.registerTool({
    name: "add_to_cart",
    description: "Adds a plant to the visitor's cart.",
    parameters: {
      type: "object",
      properties: {
        plant: { type: "string", enum: [...prices.keys()] },
        quantity: { type: "integer", minimum: 1, maximum: MAX_QUANTITY },
      },
      required: ["plant"],
    },
    confirm: true,
    run: addToCart,
  });
  chat.registerTool({
    name: "go_to_section",
    description: "Scrolls the shop's page to a section.",
    parameters: { type: "object", properties: { section: { type: "string", enum: SECTIONS } }, required: ["section"] },
    /** @param {{section: string}} place */
    run({ section }) {
      if (!SECTIONS.includes(section)) throw new Error(`The sections are ${SECTIONS.join(", ")}.`);
      byId(section).scrollIntoView();
      return `The page now shows the ${section} section.`;
    },
  });
}

for (const card of cards) {
  const plant = `${card.dataset.plant}`;
  card.querySelector("button")?.addEventListener("click", () => cart.get(plant) === MAX_QUANTITY || addToCart({ plant }));
}
showCart();
if (window.Aivax) connect(window.Aivax);
else addEventListener("aivax:ready", (event) => connect(event.detail));

export {};

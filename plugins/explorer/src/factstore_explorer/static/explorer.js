// Conveniences only: every page works without this file.

// The cookie holds the token now, so a copied address need not.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select");
  if (event.key === "/" && !typing && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.getElementById("q").select();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && typing) {
    typing.form.requestSubmit();
  }
});

// The review queue's keys act on the item that has the focus.
addEventListener("keydown", (event) => {
  const items = [...document.querySelectorAll(".review")];
  const item = event.target.closest(".review");
  if (event.key === "Escape") item?.focus();
  if (!items.length || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("input, textarea, select")) return;
  const step = { j: 1, k: -1 }[event.key];
  const control = [...(item?.querySelectorAll("[data-key]") ?? [])].find((one) => one.dataset.key === event.key);
  if (step) {
    (item ? items[items.indexOf(item) + step] : items[0])?.focus();
  } else if (control) {
    event.preventDefault();
    control.matches("button") ? control.click() : control.focus();
  }
});

// After typing the right value, "Accept" would vouch for the wrong one.
for (const box of document.querySelectorAll('.review [data-key="c"]')) {
  box.closest(".review").querySelector('[data-key="a"]')?.addEventListener("click", (event) => {
    if (!box.value.trim()) return;
    event.preventDefault();
    box.setCustomValidity("Press Correct to use this value. To accept the one above, clear this box.");
    box.reportValidity();
  });
  for (const [target, name] of [[box, "input"], [box.form.querySelector("button"), "click"]]) {
    target.addEventListener(name, () => box.setCustomValidity(""));
  }
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  });
}

for (const node of document.querySelectorAll("[data-kind]")) {
  const arrows = document.querySelectorAll(`[data-ends~="${node.dataset.kind}"]`);
  for (const [name, lit] of [["pointerenter", true], ["focus", true], ["pointerleave", false], ["blur", false]]) {
    node.addEventListener(name, () => arrows.forEach((arrow) => arrow.classList.toggle("lit", lit)));
  }
}

// A time that is typed but not yet shown goes along with a search or a filter.
for (const form of document.querySelectorAll("[data-timed]")) {
  form.addEventListener("formdata", ({ formData }) => {
    const [time, when] = document.querySelectorAll(".time [form][name]");
    for (const field of [time, when]) {
      when.value ? formData.set(field.name, field.value) : formData.delete(field.name);
    }
  });
}

// A browser would not send the longest queries at all. `maxlength` would cut them without a word.
for (const box of document.querySelectorAll("[data-longest]")) {
  box.addEventListener("input", () => {
    box.setCustomValidity(box.value.length > box.dataset.longest ? box.dataset.tooLong : "");
  });
}

// Slow counts are asked for one at a time, so that the store stays free for the next page.
(async () => {
  const places = [...document.querySelectorAll("[data-count]")];
  const fill = (url, text) => places.forEach((place) => place.dataset.count === url && (place.textContent = text));
  const urls = new Set(places.map((place) => place.dataset.count));
  urls.forEach((url) => fill(url, "counting…"));
  for (const url of urls) {
    const response = await fetch(url).catch(() => null);
    fill(url, response?.ok ? await response.text() : "not counted");
  }
})();

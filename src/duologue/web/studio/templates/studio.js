// Every page works without this. It keeps live parts fresh, and checks a draft as it is typed.
"use strict";

const fetchPage = async (options) => {
  const reply = await fetch(location.href, options);
  return new DOMParser().parseFromString(await reply.text(), "text/html");
};

const refresh = async () => {
  const parts = [...document.querySelectorAll("[data-live]")];
  if (!parts.length) return;
  try {
    const fresh = document.hidden ? null : await fetchPage();
    for (const part of parts) {
      const next = fresh?.getElementById(part.id);
      if (!next || next.isEqualNode(part)) continue;
      const links = (within) => [...within.querySelectorAll("a")];
      const focused = links(part).find((link) => link === document.activeElement);
      part.replaceWith(next);
      links(next).find((link) => link.href === focused?.href)?.focus({ preventScroll: true });
    }
  } catch {
    // The studio may be restarting.
  }
  setTimeout(refresh, 2000);
};
setTimeout(refresh, 1000);

for (const form of document.querySelectorAll("form[data-checked]")) {
  let timer, latest;
  const check = async () => {
    const body = (latest = new URLSearchParams(new FormData(form)));
    body.set("draft", "yes");
    const remarks = (await fetchPage({ method: "POST", body })).getElementById("remarks");
    if (remarks && body === latest) form.querySelector("#remarks").replaceChildren(...remarks.childNodes);
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(check, 200);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
}

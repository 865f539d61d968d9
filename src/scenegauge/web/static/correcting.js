// Corrections are saved in the background and in order, so that the page keeps its place. Forms also work without this.
(() => {
  const RETRY_MS = 1000;
  const objects = [...document.querySelectorAll("[data-object]")];
  const toast = Object.assign(document.createElement("p"), { className: "notice toast", role: "alert", hidden: true });
  document.body.append(toast);
  let saving = Promise.resolve();
  let unsaved = 0;
  let current = null;

  const say = (message) => Object.assign(toast, { textContent: message, hidden: !message });

  function refresh(html) {
    const fresh = new DOMParser().parseFromString(html, "text/html");
    for (const part of document.querySelectorAll("[data-fresh]")) {
      const replacement = fresh.getElementById(part.id);
      if (!replacement || replacement.isEqualNode(part)) continue;
      const hadFocus = part.contains(document.activeElement);
      part.replaceWith(replacement);
      if (hadFocus) replacement.closest("[tabindex]")?.focus({ preventScroll: true });
    }
  }

  // Saving a correction twice changes nothing, so it can be sent until the viewer is back.
  async function send(address, body) {
    for (let hasWaited = false; ; hasWaited = true) {
      const answer = await fetch(address, { method: "POST", body, headers: { Accept: "application/json" } }).catch(() => null);
      if (answer && answer.status !== 503) {
        if (hasWaited) say("");
        return answer;
      }
      say("The viewer does not answer. Keep this page open, and your corrections are saved when it is back.");
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  async function save(form, body) {
    const answer = await send(form.getAttribute("action"), body);
    if (answer.ok) {
      form.reset();
      return refresh(await answer.text());
    }
    const refusal = await answer.json().catch(() => ({ error: `The viewer answered ${answer.status}.` }));
    say(answer.redirected ? `It was saved, but this page is out of date. ${refusal.error}` : refusal.error);
    form.closest("[data-object]")?.focus();
  }

  function queue(step) {
    unsaved += 1;
    saving = saving.then(step).catch(() => say("Reload the page to see what was saved.")).finally(() => (unsaved -= 1));
  }

  function moveOn(object) {
    const next = objects[objects.indexOf(object) + 1] ?? object;
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  }

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!form.matches("[data-correct]")) return;
    event.preventDefault();
    say("");
    const body = new URLSearchParams(new FormData(form, event.submitter));
    queue(() => save(form, body));
    const object = form.closest("[data-object]");
    if (object && !form.matches(".entry")) moveOn(object);
  });

  document.addEventListener("focusin", (event) => (current = event.target.closest("[data-object]") ?? current));

  // Before the site's own keys, which go by the row that has the focus.
  document.addEventListener("keydown", (event) => {
    if (!current || event.ctrlKey || event.metaKey || event.altKey) return;
    const object = current;
    if (event.target.closest("input, select")) {
      if (event.key === "Escape" && object.contains(event.target)) object.focus();
      return;
    }
    if (event.key === "j" || event.key === "k") return object.focus({ preventScroll: true });
    // A verdict must not fall on an object that is not chosen.
    if (event.repeat || !object.contains(document.activeElement)) return;
    const control = [...object.querySelectorAll("[data-verdict]")].find((each) => each.dataset.verdict === event.key);
    if (control) {
      event.preventDefault();
      if (control.matches("input")) control.focus();
      else control.click();
    } else if (event.key === "z") {
      queue(() => {
        const last = [...object.querySelectorAll("form.entry")].pop();
        return last && save(last, new URLSearchParams(new FormData(last)));
      });
    }
  }, true);

  toast.addEventListener("click", () => say(""));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  if (!location.hash) objects.find((each) => !each.querySelector("[data-reviewed]"))?.focus();
})();

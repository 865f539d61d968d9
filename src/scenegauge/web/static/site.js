// Keyboard navigation, live filters, confirmations and upload progress. Every page also works without it.

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("input, select, textarea, video")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const rows = [...document.querySelectorAll("[data-row]")];
  const step = { j: 1, k: -1 }[event.key];
  const bound = [...document.querySelectorAll("[data-keys]")].find((each) => each.dataset.keys.split(" ").includes(event.key));
  if (step && rows.length) {
    rows[Math.min(rows.length - 1, Math.max(0, rows.indexOf(document.activeElement) + step))].focus();
  } else if (bound) {
    event.preventDefault();
    if (bound.href) bound.click();
    else bound.focus();
  }
});

for (const select of document.querySelectorAll("[data-live] select")) {
  select.addEventListener("change", () => select.form.submit());
}

for (const form of document.querySelectorAll("[data-confirm]")) {
  form.addEventListener("submit", (event) => confirm(form.dataset.confirm) || event.preventDefault());
}

for (const form of document.querySelectorAll("[data-upload]")) {
  const [bar, alert, button] = ["progress", "[role=alert]", "button"].map((name) => form.querySelector(name));
  const fail = (message) => {
    alert.textContent = message;
    [alert.hidden, bar.hidden, button.disabled] = [false, true, false];
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const bytes = [...form.elements.files.files].reduce((sum, file) => sum + file.size, 0);
    if (bytes > Number(form.dataset.upload)) return fail("These files are larger than the limit.");
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.responseType = "json";
    request.setRequestHeader("Accept", "application/json");
    request.upload.onprogress = (sent) => (bar.value = sent.loaded / sent.total);
    request.onerror = () => fail("The upload was cut off. Please try again.");
    request.onload = () => {
      if (request.status === 201) location.href = `/submissions/${request.response.id}`;
      else fail(request.response?.error ?? `The server answered ${request.status}.`);
    };
    [alert.hidden, bar.hidden, button.disabled] = [true, false, true];
    request.send(new FormData(form));
  });
}

// The column that a table is ranked by may lie beyond its edge.
for (const heading of document.querySelectorAll(".scroll th a.active")) {
  const box = heading.closest(".scroll");
  box.scrollLeft = Math.max(0, heading.getBoundingClientRect().right + 24 - box.getBoundingClientRect().right);
}

// Keeps the list's place while its items are opened and flagged. Without it, the row is still found again.

const list = document.querySelector("[data-list]");

// A page from the browser's history may show flags that have changed since.
addEventListener("pageshow", (event) => {
  if (event.persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward") location.reload();
});

if (list) {
  const current = list.querySelector("[autofocus]");
  const scrolled = sessionStorage.getItem(list.dataset.list);
  if (current) {
    current.focus({ preventScroll: scrolled !== null });
    if (scrolled !== null) scrollTo(0, Number(scrolled));
    current.scrollIntoView({ block: "nearest" });
  }
  list.addEventListener("click", (event) => {
    const row = event.target.closest("[data-row]");
    if (!row) return;
    sessionStorage.setItem(list.dataset.list, scrollY);
    const address = new URL(location);
    address.searchParams.set("at", new URL(row.href).searchParams.get("id"));
    history.replaceState(null, "", address);
  });
  document.querySelector(".filters [name=scene]").addEventListener("input", () => {
    document.querySelector(".filters [name=object]")?.remove();
  });
}

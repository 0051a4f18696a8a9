// Conveniences for every page. Each page works without them.

const address = document.querySelector("main")?.dataset.address;
// A refused form leaves its own address in the bar, which cannot be reloaded or shared.
if (address && !address.startsWith(location.pathname)) history.replaceState(null, "", address);

document.addEventListener("click", (event) => {
  for (const menu of openMenus()) {
    if (!event.composedPath().includes(menu)) menu.open = false;
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  for (const menu of openMenus()) {
    menu.open = false;
    menu.querySelector("summary")?.focus();
  }
});

// Drafts are for the person who typed them.
document.getElementById("sign-out")?.addEventListener("submit", () => sessionStorage.clear());

/** @returns {NodeListOf<HTMLDetailsElement>} */
function openMenus() {
  return document.querySelectorAll("details.menu[open]");
}

// Browsers offer the clipboard only over HTTPS and on localhost.
for (const button of isSecureContext ? document.querySelectorAll("button[data-copies]") : []) {
  const field = document.getElementById(button.getAttribute("data-copies") ?? "");
  button.removeAttribute("hidden");
  button.addEventListener("click", async () => {
    if (!(field instanceof HTMLInputElement)) return;
    field.select();
    button.textContent = await navigator.clipboard.writeText(field.value).then(() => "Copied", () => "Selected");
  });
}

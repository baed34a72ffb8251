// Keeps the filters and the ticks for a comparison in step with the address, which is their only memory.

const ticked = () => [...document.querySelectorAll("input[type=checkbox][name=run]:checked")].map((box) => box.value);

function setTicks(parameters) {
  parameters.delete("run");
  for (const run of ticked()) parameters.append("run", run);
}

function withTicks(address) {
  const url = new URL(address);
  setTicks(url.searchParams);
  return url.pathname + url.search;
}

function allowComparison() {
  const button = document.getElementById("compare");
  if (button) button.disabled = ticked().length !== 2;
}

addEventListener("change", (event) => {
  if (event.target.name !== "run") return;
  history.replaceState(null, "", withTicks(location.href));
  for (const link of document.querySelectorAll("main a")) {
    if (link.pathname === location.pathname) link.href = withTicks(link.href);
  }
  allowComparison();
});

document.querySelector(".filters")?.addEventListener("formdata", (event) => setTicks(event.formData));

// Back brings a page as it was left, with the words of the search that led away from it.
addEventListener("pageshow", (event) => {
  if (event.persisted) document.querySelector(".filters")?.reset();
  allowComparison();
});

addEventListener("updated", allowComparison);

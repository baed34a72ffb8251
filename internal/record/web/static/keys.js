// Every page works without this script. It adds the theme switch, keyboard shortcuts and live updates.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
}

function allowComparison() {
  const button = document.getElementById("compare");
  if (button) button.disabled = document.querySelectorAll("input[name=run]:checked").length !== 2;
}

// The grid's cells are reached by arrow keys, from a task's name, so that Tab does not stop at thousands of them.
function moveInGrid(event) {
  const cell = event.target.closest(".grid th, .grid td");
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!cell || !step) return;
  const rows = cell.closest("table").rows;
  const columns = rows[0].cells.length;
  let [row, column] = [cell.parentElement.rowIndex + step[0], cell.cellIndex + step[1]];
  for (; rows[row] && column >= 0 && column < columns; row += step[0], column += step[1]) {
    const link = rows[row].cells[column]?.querySelector("a");
    if (link) {
      event.preventDefault();
      link.focus();
      return;
    }
  }
}

function focusSearch(event) {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, select")) search.focus();
}

// replaceContent swaps in newer content, and keeps the reader's ticks, focus and place.
function replaceContent(old, fresh) {
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const ticked = new Set([...old.querySelectorAll("input:checked")].map((box) => box.id));
  const scrolled = [...old.querySelectorAll(".scroll")].map((area) => area.scrollLeft);
  old.replaceWith(fresh);
  fresh.querySelectorAll("input").forEach((box) => (box.checked = ticked.has(box.id)));
  fresh.querySelectorAll(".scroll").forEach((area, i) => (area.scrollLeft = scrolled[i] ?? 0));
  if (focused) {
    const same = (other) => (focused.id ? other.id === focused.id : other.href === focused.href);
    [...fresh.querySelectorAll(focused.tagName)].find(same)?.focus({ preventScroll: true });
  }
  allowComparison();
}

async function follow() {
  let shown = document.querySelector("[data-updates]")?.outerHTML;
  for (let live = shown && document.querySelector("main[data-live]"); live; ) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (document.hidden || !getSelection().isCollapsed) continue;
    const response = await fetch(location.href).catch(() => null);
    if (!response?.ok) continue; // the server may be restarting
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("[data-updates]");
    live = page.querySelector("main[data-live]");
    if (fresh.outerHTML !== shown) {
      shown = fresh.outerHTML;
      replaceContent(document.querySelector("[data-updates]"), fresh);
    }
  }
}

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").addEventListener("click", switchTheme);
  addEventListener("change", allowComparison);
  addEventListener("pageshow", allowComparison);
  addEventListener("keydown", moveInGrid);
  addEventListener("keyup", focusSearch);
  follow();
});

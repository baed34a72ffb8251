// Makes a part of the page equal to a newer copy of it. Nodes that are in both stay, and with them
// the reader's scroll positions, open details, typed text and ticks.

// key tells a node from its siblings. Rows and cells go by their first link, and text by what it follows.
function key(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return `text after ${node.previousElementSibling && key(node.previousElementSibling)}`;
  const link = node.matches("tr, td, th, li") ? node.querySelector("a") : node;
  return `${node.nodeName} ${node.getAttribute("id") ?? node.dataset.key ?? link?.getAttribute("href") ?? node.getAttribute("name")}`;
}

function copyAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "disabled" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

function copyChildren(old, fresh) {
  const unused = Map.groupBy(old.childNodes, key);
  const pairs = [...fresh.childNodes].map((child) => [unused.get(key(child))?.shift(), child]);
  for (const gone of [...unused.values()].flat()) gone.remove();
  let next = old.firstChild;
  for (const [kept, child] of pairs) {
    if (kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
    if (kept) copy(kept, child);
  }
}

function copy(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.data = fresh.data;
    return;
  }
  copyAttributes(old, fresh);
  copyChildren(old, fresh);
}

// A node that moves among its siblings loses the focus and the selection, and so does text that changes.
// Each of the two functions below notes how things are, and returns a function that puts them back.

function noteFocus() {
  const focused = document.activeElement;
  const around = [];
  for (let node = focused.parentElement; node; node = node.parentElement) around.push(node);
  return () => {
    if (document.activeElement === focused) return;
    const nearest = focused.isConnected ? focused : around.map((node) => node.isConnected && node.querySelector("a, button:enabled")).find(Boolean);
    nearest?.focus({ preventScroll: true });
  };
}

function noteSelection() {
  const selection = getSelection();
  if (selection.isCollapsed) return () => {};
  const size = (node) => (node.nodeType === Node.TEXT_NODE ? node : node.childNodes).length;
  const ends = () => [[selection.anchorNode, selection.anchorOffset], [selection.focusNode, selection.focusOffset]];
  const noted = ends().map(([node, offset]) => [node, offset > 0 && offset === size(node) ? Infinity : offset]);
  return () => {
    if (!noted.every(([node]) => node.isConnected)) return;
    const wanted = noted.flatMap(([node, offset]) => [node, Math.min(offset, size(node))]);
    if (ends().flat().some((part, i) => part !== wanted[i])) selection.setBaseAndExtent(...wanted);
  };
}

export function morph(old, fresh) {
  const restorers = [noteSelection(), noteFocus()];
  copy(old, fresh);
  for (const restore of restorers) restore();
}

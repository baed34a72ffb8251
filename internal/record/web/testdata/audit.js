// The body of a function that lists the page's faults: text that is cut off, and text with too little contrast in either theme.
const faults = new Set();
const root = document.documentElement;
for (const details of document.querySelectorAll("details")) details.open = true;
const name = (e) => `<${e.localName} class="${e.className}"> ${e.textContent.trim().slice(0, 30)}`;
const shown = [...document.body.querySelectorAll("*")].filter((e) => e.checkVisibility() && !e.closest(".hidden, .skip, svg"));
const hasText = (e) => e.matches("input[type=search], select") || [...e.childNodes].some((n) => n.nodeType === Node.TEXT_NODE && n.data.trim());

if (root.scrollWidth > root.clientWidth) faults.add(`the page is ${root.scrollWidth} px wide`);
// Only code and the grid may scroll sideways.
for (const e of shown.filter((e) => hasText(e) && !e.closest(".code, .grid"))) {
  const contents = new Range();
  contents.selectNodeContents(e);
  const frame = (e.closest(".card") ?? root).getBoundingClientRect();
  const boxes = [e.getBoundingClientRect(), contents.getBoundingClientRect()].filter((box) => box.width > 0);
  if (boxes.some((box) => box.left < frame.left || box.right > frame.right)) faults.add(`cut off: ${name(e)}`);
}
for (const e of document.querySelectorAll(".matrix")) {
  if (e.scrollWidth > e.clientWidth && getComputedStyle(e).overflowX !== "auto") faults.add("the grid is cut off");
}

// A canvas mixes the colours as the screen does. The formula is that of WCAG 2.
const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
const known = new Map();
function luminance(layers) {
  if (!known.has(layers.join())) {
    for (canvas.fillStyle of layers) canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => c / 255).map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    known.set(layers.join(), 0.2126 * r + 0.7152 * g + 0.0722 * b);
  }
  return known.get(layers.join());
}
const behind = (e) => (e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : []);
const faded = (e) => e && (getComputedStyle(e).opacity !== "1" || e.getAnimations().length > 0 || faded(e.parentElement));

const notice = document.getElementById("notice");
notice?.append("A notice");
for (root.dataset.theme of ["light", "dark"]) {
  for (const e of shown) {
    const styles = ["::before", "::after"].map((part) => getComputedStyle(e, part)).filter((style) => !/^(none|""( \/ "")?)$/.test(style.content));
    if (hasText(e)) styles.push(getComputedStyle(e));
    if (e.placeholder) styles.push(getComputedStyle(e, "::placeholder"));
    for (const { color } of styles) {
      const [dark, light] = [luminance(behind(e)), luminance([...behind(e), color])].sort((a, b) => a - b);
      const contrast = (light + 0.05) / (dark + 0.05);
      if (contrast < 4.5 || faded(e)) faults.add(`${root.dataset.theme} contrast ${contrast.toFixed(2)}${faded(e) ? ", and faded" : ""}: ${name(e)}`);
    }
  }
}
notice?.replaceChildren();
return [...faults].join("\n");

// Keeps a page up to date while it can change, and says so when that fails.
import { morph } from "./morph.js";

const main = document.querySelector("main");
const notice = document.getElementById("notice");
const [interval, slowAfter, giveUpAfter] = [1000, 4000, 60000];
let updated = new Date();

function warn(cause) {
  const text = cause && `Not updated since ${updated.toLocaleTimeString()}. ${cause}`;
  if (notice.textContent !== text) notice.textContent = text;
}

function causeOf(response, page) {
  if (response.status === 401) return "The server no longer accepts this page's token. Open the address that muster serve printed.";
  const message = page.getElementById("error")?.textContent;
  if (response.status === 404 && message) return `What it shows may have been pruned: ${message}.`;
  return `The server answers ${response.status}${message ? `: ${message}` : ""}. Trying again.`;
}

// update returns why the page could not be updated, or "".
async function update() {
  const address = location.pathname + location.search;
  let response, page;
  try {
    response = await fetch(address, { signal: AbortSignal.timeout(giveUpAfter) });
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return "The server does not answer. Is muster serve still running? Trying again.";
  }
  if (!response.ok) return causeOf(response, page);
  const fresh = page.getElementById(main.id);
  if (!fresh) return "Something other than muster answers at this address. Trying again.";
  // A tick changes the address, and an answer from before it would undo the tick's links.
  if (address !== location.pathname + location.search) return "";
  morph(main, fresh);
  document.title = page.title;
  updated = new Date();
  dispatchEvent(new Event("updated"));
  return "";
}

// pause ends after a time, or as soon as the tab is shown. A hidden tab waits for that.
function pause(time) {
  return new Promise((resolve) => {
    const wake = () => {
      if (document.hidden) return;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", wake);
      resolve();
    };
    const timer = setTimeout(wake, time);
    document.addEventListener("visibilitychange", wake);
  });
}

async function follow() {
  for (let took = 0; "live" in main.dataset; ) {
    // A page that is costly to make must not take the controller's time from the run.
    await pause(Math.min(Math.max(interval, 4 * took), 5 * interval));
    const started = performance.now();
    const slow = setTimeout(() => notice.textContent || warn("The server is slow to answer."), slowAfter);
    warn(await update());
    clearTimeout(slow);
    took = performance.now() - started;
  }
}

follow();

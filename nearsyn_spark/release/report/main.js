const VIEWS = new Map(
  Object.entries({ words: wordsView, synonyms: synonymsView, sets: setsView, changes: changesView, time: timeView }),
);

const lastPlaces = new Map(); // from a view to the address at which it was left

// A typed address may hold a bare %, as in #words/100%.
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function parseAddress(hash) {
  const [name, ...rest] = hash.slice(1).split("/").map(decoded);
  return VIEWS.has(name) ? [name, ...rest] : ["words"];
}

// Each tab leads back to where it was left, and the open one to its start.
function show(event) {
  if (event) {
    const { hash } = new URL(event.oldURL);
    lastPlaces.set(parseAddress(hash)[0], address(...parseAddress(hash)));
  }
  const [view, ...rest] = parseAddress(location.hash);
  lastPlaces.delete(view);
  for (const tab of document.querySelectorAll("nav a")) {
    const [name] = parseAddress(tab.hash);
    tab.href = lastPlaces.get(name) ?? address(name);
    tab.ariaCurrent = name === view ? "page" : null;
  }
  document.querySelector("main").replaceChildren(element("div", "", VIEWS.get(view)(...rest)));
  scrollTo(0, 0);
}

function start() {
  const sizes = Object.entries(facts.sizes).map(([name, size]) => `${whole(size)} ${name}`);
  document.getElementById("summary").textContent = [facts.created.slice(0, 10), ...sizes].join(" · ");
  if (facts.refusals.length)
    document.getElementById("refusals").textContent = `Not published: ${facts.refusals.join("; ")}.`;
  const leftOut = facts.leftOut && ` Left out of this report: ${facts.leftOut}.`;
  document.querySelector("footer").textContent = `Made by nearsyn ${facts.versions.nearsyn}.${leftOut}`;
  addEventListener("hashchange", show);
  show();
  document.querySelector("input")?.focus();
}

function fail(error) {
  document
    .querySelector("main")
    .replaceChildren(
      note(
        `This report cannot be shown (${error.message}). The file may be cut short, or the browser older than 2024.`,
      ),
    );
}

load().then(start).catch(fail);

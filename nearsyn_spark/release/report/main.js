const VIEWS = new Map(Object.entries({ words: wordsView, synonyms: synonymsView, sets: setsView, changes: changesView, time: timeView }));

function show() {
  const [name, ...rest] = location.hash.slice(1).split("/").map(decodeURIComponent);
  const view = VIEWS.has(name) ? name : "words";
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${view}` ? "page" : null;
  document.querySelector("main").replaceChildren(element("div", "", VIEWS.get(view)(...rest)));
  scrollTo(0, 0);
}

load().then(() => {
  const sizes = Object.entries(facts.sizes).map(([name, size]) => `${whole(size)} ${name}`);
  const refused = facts.refusals.length ? [`not published: ${facts.refusals.join("; ")}`] : [];
  document.getElementById("summary").textContent = [facts.created.slice(0, 10), ...sizes, ...refused].join(" · ");
  const leftOut = facts.leftOut && ` Left out of this report: ${facts.leftOut}.`;
  document.querySelector("footer").textContent = `Made by nearsyn ${facts.versions.nearsyn}.${leftOut}`;
  addEventListener("hashchange", show);
  show();
  document.querySelector("input")?.focus();
});

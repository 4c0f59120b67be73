// What the search export ships, what just misses and what is held back. A curator may answer each pair.

const SYNONYM_LISTS = new Map([
  [
    "ships",
    [
      "Shipped",
      "These are in the search export. One entry covers all the inflected forms of a pair, which the count at the top " +
        "of the page takes one by one. With ⇄ a search for either term finds both; with → only a search for the first does.",
    ],
  ],
  ["near", ["Near misses", "These scored just too low, and are in the review file. The most useful come first."]],
  ["held", ["Held back", "A curator or a rule keeps these out."]],
]);
const PAIRS_AT_A_TIME = 50;
const answers = new Map(); // from a pair's row to "yes" or "no"

// The terms that a query for this one also finds.
function shippedSynonyms(term) {
  const rules = facts.synonyms?.lists.ships.flatMap((row) => row.rules) ?? [];
  return [...new Set(rules.filter(([source]) => source === term).map(([, target]) => target))];
}

// A leading apostrophe keeps a spreadsheet from taking text for a formula.
function csvCell(value) {
  const text = typeof value === "string" && /^\P{L}/u.test(value) ? `'${value}` : String(value ?? "");
  return `"${text.replaceAll('"', '""')}"`;
}

function reviewFile() {
  const header = ["word", "synonym", "probability", "evidence", "yes_or_no", "kind", "direction"];
  const rows = [...answers].map(([row, answer]) => [
    ...row.terms,
    row.probability,
    row.evidence,
    answer,
    row.kind,
    row.oneWay ? "one way" : "both ways",
  ]);
  return `\ufeff${[header, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`).join("")}`;
}

function saveReviewFile() {
  const href = URL.createObjectURL(new Blob([reviewFile()], { type: "text/csv" }));
  Object.assign(element("a"), { href, download: "answers.review.csv" }).click();
}

function answerButtons(row, onChange) {
  const buttons = ["yes", "no"].map((answer) =>
    Object.assign(element("button", answer === "no" ? "second" : "", answer), { onclick: () => toggle(answer) }),
  );

  function showAnswer() {
    for (const button of buttons) button.ariaPressed = String(answers.get(row) === button.textContent);
  }

  function toggle(answer) {
    if (answers.get(row) === answer) answers.delete(row);
    else answers.set(row, answer);
    showAnswer();
    onChange();
  }

  showAnswer();
  return element("div", "answer", buttons);
}

function pairItem(row, examples, onAnswer) {
  const [word, synonym] = row.terms;
  const title = element(
    "div",
    "terms",
    wordLink(word),
    row.oneWay ? " → " : " ⇄ ",
    wordLink(synonym),
    row.kind && element("span", "tag", row.kind),
  );
  const reason = `${capitalised(row.reason)}.`;
  const uses = row.terms.map((term, side) => {
    const count = row.counts[side] > 0 && `, ${whole(row.counts[side])} times`;
    return (
      (count || examples.has(term)) &&
      note(element("b", "", term), count, examples.has(term) && `: ${examples.get(term)}`)
    );
  });
  const forms = row.forms.length > 0 && note(`Also ${row.forms.map((form) => form.join(" / ")).join("; ")}.`);
  const details = element("div", "", title, note(reason, row.evidence && ` Evidence: ${row.evidence}.`), uses, forms);
  return element("div", "pair", details, !row.isListed && answerButtons(row, onAnswer));
}

function synonymsView(listName, typed) {
  if (!facts.synonyms) return note("This release has no synonyms.");
  const { lists } = facts.synonyms;
  const examples = new Map(facts.synonyms.examples);
  const name = SYNONYM_LISTS.has(listName) ? listName : "ships";
  const tabs = element("div");
  const pairs = element("div");
  const save = Object.assign(element("button"), { onclick: saveReviewFile });
  const filter = field("Find a term", typed, update);

  function countAnswers() {
    save.textContent = `Save ${whole(answers.size)} ${answers.size === 1 ? "answer" : "answers"}`;
    save.disabled = answers.size === 0;
  }

  function showMore(rows, start) {
    const end = start + PAIRS_AT_A_TIME;
    pairs.append(...rows.slice(start, end).map((row) => pairItem(row, examples, countAnswers)));
    if (end >= rows.length) return;
    const more = element("button", "", `Show more of ${whole(rows.length)}`);
    more.onclick = () => {
      more.remove();
      showMore(rows, end);
    };
    pairs.append(more);
  }

  function update(event) {
    const wanted = spelled(filter.value).replaceAll("-", " ");
    const holdsTerm = (row) =>
      [row.terms, ...row.forms].flat().some((term) => term.replaceAll("-", " ").includes(wanted));
    if (event) history.replaceState(null, "", address("synonyms", name, filter.value));
    const links = [...SYNONYM_LISTS].map(([other, [title]]) => {
      const tab = link(`${title}: ${whole(lists[other].filter(holdsTerm).length)}`, "synonyms", other, filter.value);
      return Object.assign(tab, { ariaCurrent: other === name ? "true" : null });
    });
    tabs.replaceChildren(chips(links));
    const rows = lists[name].filter(holdsTerm);
    pairs.replaceChildren(
      ...(rows.length ? [] : [note("No pair here matches. ", code("nearsyn why A B"), " explains any pair.")]),
    );
    showMore(rows, 0);
  }

  countAnswers();
  update();
  const [title, explanation] = SYNONYM_LISTS.get(name);
  const advice = note(
    "Answer yes or no, save, and give the file to ",
    code("nearsyn review"),
    ". Closing the page loses unsaved answers.",
  );
  return [element("div", "fields", filter, save), tabs, card(title, note(explanation), advice, pairs)];
}

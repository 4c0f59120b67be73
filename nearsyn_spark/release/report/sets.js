// The classifiers: all sets, or one.

const defaultMethod = (set) => set.methods.find((row) => row.method === "combined");

function methodsCard(rows, margin) {
  const bars = rows.toSorted((a, b) => b.accuracy - a.accuracy).map((row) => [row.method, bar(percent(row.accuracy), row.accuracy), `±\u00a0${percent(margin(row))}`]);
  const baseline = ["most frequent word", element("div", "second", bar(percent(rows[0].baseline), rows[0].baseline)), ""];
  return card("Accuracy on held-out examples", table(["method", "accuracy", "95%"], [...bars, baseline]));
}

function confusionCard(set) {
  const { confusion } = defaultMethod(set);
  const rows = set.words.map((word, written) => {
    const shares = confusion.slice(written * set.words.length, (written + 1) * set.words.length);
    const total = shares.reduce((a, b) => a + b);
    const cells = shares.map((share) => {
      const cell = element("span", "heat", total ? `${Math.round((100 * share) / total)}%` : "–");
      cell.style.setProperty("--share", share / total || 0);
      return cell;
    });
    return [wordLink(word), ...cells];
  });
  return card("What was chosen for each written word", table(["written", ...set.words], rows));
}

function featuresCard(word, sides) {
  const greatest = Math.max(...[...sides.for, ...sides.against].map(([, weight]) => Math.abs(weight)));
  const row = ([name, weight]) => [name, element("div", weight < 0 ? "second" : "", bar(weight.toFixed(2), Math.abs(weight) / greatest))];
  return card(`For and against ${word}`, table(["feature", "log-odds"], [...sides.for, ...sides.against].map(row)));
}

function oneSet(set) {
  return [
    element("h2", "", set.words.join(", "), element("span", "quiet", `${whole(defaultMethod(set).examples)} held-out examples`)),
    element("div", "columns", methodsCard(set.methods, (row) => (row.high - row.low) / 2), confusionCard(set)),
    element("div", "columns", set.words.map((word, at) => featuresCard(word, set.features[at]))),
    note("_ is the gap, · any word, … word … a word anywhere near, and [word] any word of that word's class."),
  ];
}

function setsView(number) {
  if (!facts.choice?.sets.length) return note("This release has no tested classifiers.");
  const { sets, methods, total } = facts.choice;
  if (Object.hasOwn(sets, number)) return oneSet(sets[number]);
  const list = element("div", "trimmed");

  function update() {
    const matching = [...sets.entries()].filter(([, set]) => set.words.some((word) => word.includes(spelled(filter.value))));
    const rows = matching.map(([at, set]) => {
      const { accuracy, baseline, examples } = defaultMethod(set);
      return [link(set.words.join(", "), "sets", at), bar(percent(accuracy), accuracy), percent(baseline), examples];
    });
    list.replaceChildren(table(["set", "accuracy", "baseline", "tests"], rows));
  }

  const filter = field("Find a set", "", update);
  const title = total > sets.length ? `The ${whole(sets.length)} most used of ${whole(total)} sets` : "Sets";
  update();
  return [methodsCard(methods, (row) => row.margin), card(title, element("div", "fields", filter), list)];
}

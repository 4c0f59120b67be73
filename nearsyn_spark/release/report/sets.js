// The classifiers: all sets, or one.

const METHOD_NOTES = new Map([
  ["combined", "the default: nearby words, their classes and the topic, weighed together"],
  ["discriminative", "nearby words, with weights trained to tell the set's words apart"],
  ["cosine", "how similar the nearby words are to each word's usual ones"],
  ["pmi", "how strongly each word is tied to the two words on either side"],
  ["ngram", "how often the four-word phrases through the gap were seen"],
  ["network", "chains of co-occurrence from each word to the sentence's others"],
]);
const LEAST_SHARE_SHOWN = 0.005; // Less would be shown as 0%.
const FEATURE_NOTATION =
  "A feature is something seen around the gap, which is written _. A dot · stands for any one word, [word] for any word that is used like that one, " +
  "and … word … for that word anywhere near. So _ · [note] is a word like “note”, two places after the gap. <s> and </s> are a sentence's ends. " +
  "Each 0.7 of log-odds doubles a word's odds.";

const defaultMethod = (set) => set.methods.find((row) => row.method === "combined");

function methodsCard(rows, margin) {
  const named = (method) => [method, element("div", "quiet", METHOD_NOTES.get(method))];
  const bars = rows
    .toSorted((a, b) => b.accuracy - a.accuracy)
    .map((row) => [named(row.method), bar(percent(row.accuracy), row.accuracy), `±\u00a0${percent(margin(row))}`]);
  const baseline = [
    "most frequent word",
    element("div", "second", bar(percent(rows[0].baseline), rows[0].baseline)),
    "",
  ];
  const explanation =
    "How often a method chose the author's word, in sentences that it was not trained on. The true figure is within the margin 95 times in 100.";
  return card(
    "Accuracy on held-out examples",
    table(["method", "accuracy", "margin"], [...bars, baseline]),
    note(explanation),
  );
}

function confusionCard(set) {
  const { confusion } = defaultMethod(set);
  const rows = set.words.map((word, written) => {
    const shares = confusion.slice(written * set.words.length, (written + 1) * set.words.length);
    const total = shares.reduce((a, b) => a + b);
    const chosen = set.words
      .map((other, at) => [other, shares[at] / total])
      .filter(([, share]) => share >= LEAST_SHARE_SHOWN);
    const cells = chosen
      .sort((a, b) => b[1] - a[1])
      .map(([other, share]) => {
        const cell = element("span", "heat", `${other} ${Math.round(100 * share)}%`);
        cell.style.setProperty("--share", share);
        return cell;
      });
    return [wordLink(word), total ? chips(cells) : note("not tested")];
  });
  return card("What was chosen for each written word", table(["written", "chosen"], rows));
}

function featuresCard(word, sides) {
  const greatest = Math.max(...[...sides.for, ...sides.against].map(([, weight]) => Math.abs(weight)));
  const row = ([name, weight]) => [
    name,
    element("div", weight < 0 ? "second" : "", bar(weight.toFixed(2), Math.abs(weight) / greatest)),
  ];
  return card(`For and against ${word}`, table(["feature", "log-odds"], [...sides.for, ...sides.against].map(row)));
}

function oneSet(set) {
  return [
    element(
      "h2",
      "",
      set.words.join(", "),
      element("span", "quiet", `${whole(defaultMethod(set).examples)} held-out examples`),
    ),
    element(
      "div",
      "columns",
      methodsCard(set.methods, (row) => (row.high - row.low) / 2),
      confusionCard(set),
    ),
    note(FEATURE_NOTATION),
    element(
      "div",
      "columns",
      set.words.map((word, at) => featuresCard(word, set.features[at])),
    ),
  ];
}

// The address is #sets/NUMBER for one set, and #sets/find/TEXT for the list.
function setsView(number, typed) {
  if (!facts.choice?.sets.length) return note("This release has no tested classifiers.");
  const { sets, methods, total } = facts.choice;
  if (Object.hasOwn(sets, number)) return oneSet(sets[number]);
  const list = element("div", "trimmed");

  function update(event) {
    if (event) history.replaceState(null, "", address("sets", "find", filter.value));
    const wanted = filter.value.split(/[\s,;|]+/).map(spelled);
    const matching = [...sets.entries()].filter(([, set]) =>
      wanted.every((part) => set.words.some((word) => word.includes(part))),
    );
    const rows = matching.map(([at, set]) => {
      const { accuracy, baseline, examples } = defaultMethod(set);
      return [link(set.words.join(", "), "sets", at), bar(percent(accuracy), accuracy), percent(baseline), examples];
    });
    const others = total > sets.length && [" ", code("nearsyn evaluate --json"), " has all the sets."];
    list.replaceChildren(
      rows.length
        ? table(["set", "accuracy", "baseline", "tests"], rows)
        : note("No set here has those words.", others),
    );
  }

  const filter = field("Find a set", typed, update);
  const title = total > sets.length ? `The ${whole(sets.length)} most used of ${whole(total)} sets` : "Sets";
  update();
  return [
    methodsCard(methods, (row) => row.margin),
    card(
      title,
      element("div", "fields", filter),
      list,
      note("The baseline always chooses the set's most frequent word."),
    ),
  ];
}

// The search boxes of the Words tab.

const SUGGESTIONS = 15;

// The fewest insertions, deletions, substitutions and swaps of adjacent letters that turn one word into the other.
function editDistance(first, second) {
  const rows = [Array.from({ length: second.length + 1 }, (_, column) => column)];
  for (let i = 1; i <= first.length; i++) {
    const row = [i];
    for (let j = 1; j <= second.length; j++) {
      row[j] = Math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + (first[i - 1] !== second[j - 1]));
      const areSwapped = i > 1 && j > 1 && first[i - 1] === second[j - 2] && first[i - 2] === second[j - 1];
      if (areSwapped) row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1);
    }
    rows.push(row);
  }
  return rows[first.length][second.length];
}

// The words that begin with what was typed, or else those that it may be a misspelling of. The more frequent come first.
function wordsLike(typed) {
  const completions = facts.words.filter((word) => word.startsWith(typed));
  if (completions.length) return completions;
  const mostEdits = typed.length > 4 ? 2 : 1;
  const ofLikeLength = facts.words.filter((word) => Math.abs(word.length - typed.length) <= mostEdits);
  const near = ofLikeLength.map((word) => [word, editDistance(typed, word)]).filter(([, edits]) => edits <= mostEdits);
  return near.sort((a, b) => a[1] - b[1]).map(([word]) => word);
}

function suggestions(words, at) {
  const similar = wordsLike(words[at]).slice(0, SUGGESTIONS);
  const isCompleted = similar[0]?.startsWith(words[at]);
  const missing = `“${words[at]}” is not among this report's ${whole(facts.words.length)} words.`;
  return [
    !isCompleted && note(missing, similar.length > 0 && " Did you mean:"),
    chips(similar.map((word) => link(word, "words", ...words.with(at, word)))),
  ];
}

function wordsView(...typed) {
  const results = element("div");
  const fields = ["Search a word", "Compare with…"].map((label, at) => field(label, typed[at], update));
  let before = [];
  let lastEdit = null;

  // Back returns to each word that was typed in full, but not to the words that were passed on the way to one.
  function remember(words, input) {
    const at = fields.indexOf(input);
    const grows = spelled(input.value).startsWith(before[at] ?? "");
    const beginsNewWord = lastEdit?.input !== input || (lastEdit.grows && !grows);
    const wasAnswered = before.length > 0 && before.every((word) => ids.has(word));
    history[beginsNewWord && wasAnswered ? "pushState" : "replaceState"](null, "", address("words", ...words));
    lastEdit = { input, grows };
  }

  function update(event) {
    const words = fields.map((input) => spelled(input.value)).filter(Boolean);
    const known = words.filter((word) => ids.has(word)).map((word) => ids.get(word));
    if (event) remember(words, event.target);
    before = words;
    const examples = facts.words.filter((_, id) => id % 40 === 0 && id >= facts.words.length / 100).slice(0, 20);
    const shown = [
      !words.length && chips(examples.map(wordLink)),
      words.map((word, at) => !ids.has(word) && suggestions(words, at)),
      known.length === 2 ? twoWords(known) : known.map(oneWord),
    ];
    results.replaceChildren(element("div", "", shown));
  }

  update();
  return [element("div", "fields", fields), results];
}

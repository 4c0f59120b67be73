// Building the page. Strings only ever become text nodes.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

const whole = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const code = (text) => element("code", "", text);
const note = (...text) => element("p", "quiet", text);
const card = (title, ...children) => element("section", "", element("h3", "", title), children);
const chips = (items) =>
  element(
    "div",
    "chips",
    items.map((item) => (item instanceof Node ? item : element("span", "", item))),
  );
const address = (...parts) => `#${parts.map(encodeURIComponent).join("/")}`;
const link = (text, ...parts) => Object.assign(element("a", "", text), { href: address(...parts) });
const wordLink = (word) => (ids.has(word) ? link(word, "words", word) : word);

// The first of `total` words as links, with … for the rest.
function wordChips(words, total) {
  return chips([...words.map(wordLink), ...(total > words.length ? ["…"] : [])]);
}

function bar(label, share) {
  const filled = element("span");
  filled.style.width = `${100 * Math.min(1, share || 0)}%`;
  return element("span", "bar", element("span", "", label), element("span", "track", filled));
}

// Only a cell with a very long word may break within words, so that its table still fits a phone.
function breakIfLong(cell) {
  cell.classList.toggle("long", /[^ ]{17}/.test(cell.textContent));
  return cell;
}

// Numbers are written in full, to the right.
function table(header, rows) {
  const kind = (column) => (typeof rows[0]?.[column] === "number" ? "number" : "");
  const cell = (value, column) =>
    breakIfLong(element("td", kind(column), typeof value === "number" ? whole(value) : value));
  return element(
    "table",
    "",
    element(
      "thead",
      "",
      element(
        "tr",
        "",
        header.map((name, column) => breakIfLong(element("th", kind(column), name))),
      ),
    ),
    element(
      "tbody",
      "",
      rows.map((row) => element("tr", "", row.map(cell))),
    ),
  );
}

function field(label, value, onInput) {
  const options = { type: "search", placeholder: label, ariaLabel: label, autocapitalize: "off", spellcheck: false };
  return Object.assign(element("input"), options, { value: value ?? "", oninput: onInput });
}


// The searchable rows of a comparison.

// Strings are appended as text, never as markup.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// A word matches from its start, except in scripts that have no spaces between words.
function wordPattern(word) {
  const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const isSpaced = /^[\p{L}\p{N}]/u.test(word)
    && !/^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(word);
  return isSpaced ? `(?<![\\p{L}\\p{N}])${escaped}` : escaped;
}

// The text in pieces, of which every second one matches the pattern and is marked.
function highlighted(text, pattern) {
  if (!pattern) return [text];
  return text.split(pattern).map((piece, at) => {
    if (at % 2 === 0) return piece;
    const mark = element("mark", piece);
    mark.className = "found";
    return mark;
  });
}

function listExamples({ names, metrics, rows }) {
  const get = (id) => document.getElementById(id);
  const list = get("examples");
  const more = get("more");
  const texts = rows.map(([, passage, reference, questions]) =>
    [passage.join(""), reference, ...questions].join("\n"));
  let found;
  let anyWord;
  const show = (text) => highlighted(text, anyWord);

  function example([id, [before, answer, after], reference, questions, scores]) {
    const sides = element("div", ...questions.map((question, at) => {
      const own = element("small", scores[at].map((n, k) => `${metrics[k]} ${n}`).join(" · "));
      own.className = "scores";
      return element("div", element("small", names[at]), ...show(question), own);
    }));
    if (reference) {
      sides.prepend(element("div", element("small", "reference"), ...show(reference)));
    }
    sides.className = "questions";
    const marked = answer && element("mark", ...show(answer));
    const passage = element("p", ...show(before), marked, ...show(after));
    return element("article", element("small", id), passage, sides);
  }
  function showMore() {
    const shown = list.children.length;
    list.append(...found.slice(shown, shown + 25).map(example));
    more.hidden = list.children.length === found.length;
  }
  function filter() {
    const patterns = get("search").value.split(/\s+/).filter(Boolean).map(wordPattern);
    const words = patterns.map((pattern) => new RegExp(pattern, "iu"));
    anyWord = patterns.length ? new RegExp(`(${patterns.join("|")})`, "iu") : null;
    const [metric, system] = ["metric", "system"].map((id) => get(id).selectedIndex);
    const [least, most] = ["least", "most"].map((id) => get(id).valueAsNumber);
    const group = get("group").value;
    const order = Number(get("order").value);
    // After the systems, the list has each one's difference from the first.
    const value = ([, , , , scores]) => system < names.length
      ? scores[system][metric]
      : scores[system - names.length + 1][metric] - scores[0][metric];
    found = rows.filter((row, at) => words.every((word) => word.test(texts[at]))
      && (!group || row[5].includes(group)) && !(value(row) < least || value(row) > most));
    found.sort((a, b) => order * (value(a) - value(b)));
    get("count").textContent =
      `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
    list.replaceChildren();
    showMore();
  }
  for (const line of document.querySelectorAll(".controls")) line.addEventListener("input", filter);
  more.addEventListener("click", showMore);
  filter();
}
listExamples(JSON.parse(document.getElementById("rows").textContent));

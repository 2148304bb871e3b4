// JavaScript's strings count in UTF-16 units, as the API's offsets do.
const [box, status, sentences, button] = ["text", "status", "sentences", "check"].map((id) =>
  document.getElementById(id),
);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

async function post(path, fields) {
  const answer = await fetch(path, { method: "POST", body: new URLSearchParams(fields) });
  if (!answer.ok) throw new Error(await answer.text());
  return answer;
}

// The parts of text[start:end], with each match as `show` has it.
function spliced(text, start, end, matches, show) {
  const parts = [];
  for (const match of matches) {
    parts.push(text.slice(start, match.offset), ...show(match));
    start = match.offset + match.length;
  }
  return [...parts, text.slice(start, end)];
}

function lattice(sentence) {
  const details = element("details", element("summary", "Lattice"));
  details.addEventListener("toggle", async () => {
    try {
      const image = element("img");
      image.alt = "The sentence's lattice";
      image.src = URL.createObjectURL(await (await post("lattice", { text: sentence })).blob());
      details.append(image);
    } catch (error) {
      details.append(error.message);
    }
  }, { once: true });
  return details;
}

function show(text, { matches, sentenceRanges }) {
  const old = (match) => text.substr(match.offset, match.length);
  const value = (match) => match.replacements[0].value;
  const diff = (match) => [element("del", old(match)), element("ins", value(match))];
  const decided = (match) => [match.choice === "Accept" ? value(match) : old(match)];
  sentences.replaceChildren(...sentenceRanges.map(([start, end], at) => {
    const next = sentenceRanges[at + 1]?.[0] ?? Infinity;
    const own = matches.filter((match) => (!at || match.offset >= start) && match.offset < next);
    const line = element("p");
    const redraw = () => line.replaceChildren(
      ...spliced(text, start, end, own, (match) => (match.choice ? decided : diff)(match)),
    );
    const items = own.map((match) => {
      const buttons = ["Accept", "Reject"].map((choice) => element("button", choice));
      for (const pressed of buttons) {
        pressed.onclick = () => {
          match.choice = pressed.textContent;
          for (const each of buttons) each.ariaPressed = each === pressed;
          box.value = spliced(text, 0, text.length, matches, decided).join("");
          redraw();
        };
      }
      return element("li", ...buttons, ...diff(match), ` ${match.message}`);
    });
    redraw();
    return element("section", line, element("ul", ...items), lattice(text.slice(start, end)));
  }));
  status.textContent = `${matches.length} ${matches.length === 1 ? "edit" : "edits"}`;
}

// Once the text is typed in, the old edits no longer fit it.
box.oninput = () => {
  sentences.replaceChildren();
  status.textContent = "";
};

button.onclick = async () => {
  const text = box.value;
  status.textContent = "Checking…";
  try {
    const answer = await (await post("v2/check", { language: "en", text })).json();
    if (box.value === text) show(text, answer);
  } catch (error) {
    status.textContent = error.message;
  }
};

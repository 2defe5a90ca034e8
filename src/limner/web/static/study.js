import { $, call, doing, element } from "./common.js";

const CRITERIA = {
  relevance: "Relevance to the picture, in content, feeling and scene",
  coherence: "Coherence from line to line",
  imaginativeness: "Imaginativeness",
  overall: "Overall",
};
let brief, rater, screen;

const post = (path, fields) => call(`study/${path}`, JSON.stringify({ ...rater, ...fields }));
const radio = (name, value, label) =>
  element("label", {}, element("input", { type: "radio", name, value, required: true }), label);
const poem = (text, ...controls) =>
  element("div", { className: "judged" }, element("p", { className: "poem" }, text), ...controls);

function scale(place, criterion) {
  const steps = Array.from({ length: 11 }, (_, step) => radio(`${place} ${criterion}`, step, String(step)));
  return element("fieldset", { className: "choices" }, element("legend", {}, CRITERIA[criterion]), ...steps);
}

const rating = {
  question: () => "Rate each poem from 0 (bad) to 10 (good).",
  items: () => screen.texts.map((text, place) => poem(text, ...brief.criteria.map((name) => scale(place, name)))),
  answer: (given) => screen.texts.map((_, place) =>
    Object.fromEntries(brief.criteria.map((name) => [name, Number(given.get(`${place} ${name}`))]))),
};
const TASKS = {
  relevance: rating,
  compare: rating,
  turing: {
    question: () => "One of these poems was written by a person. Which?",
    items: () => screen.texts.map((text, place) => poem(text, radio("choice", place, " A person wrote this one"))),
    answer: (given) => Number(given.get("choice")),
  },
  describe: {
    question() {
      const language = { de: "German", fr: "French" }[brief.lang];
      if (!screen.has_picture) return `Translate this sentence into ${language}.`;
      return `Describe the picture in one ${language} sentence.${screen.texts.length ? " The English ones may help." : ""}`;
    },
    items: () => [element("div", { className: "stack" },
      ...screen.texts.map((text) => element("p", {}, text)),
      element("input", { name: "sentence", lang: brief.lang, ariaLabel: "Your sentence", required: true, maxLength: 1000, autocomplete: "off" }))],
    answer: (given) => given.get("sentence"),
  },
};

async function show(next) {
  const picture = next?.has_picture && (await post("picture", { seat: next.seat }));
  screen = next;
  $("#join").hidden = true;
  $("#screen").hidden = !screen;
  $("#thanks").hidden = Boolean(screen);
  $("#count").textContent = screen ? `${screen.answered} answered` : "";
  if (!screen) return;
  URL.revokeObjectURL($("#picture").src);
  $("#picture").hidden = !picture;
  if (picture) $("#picture").src = URL.createObjectURL(picture);
  $("#question").textContent = TASKS[brief.task].question();
  $("#items").replaceChildren(...TASKS[brief.task].items());
  $("#question").focus();
  scrollTo(0, 0);
}

$("#join").onsubmit = (event) => {
  event.preventDefault();
  rater = { rater: $("#code").value, expert: $("#expert").checked };
  sessionStorage.setItem("code", rater.rater);
  doing($("main"), "Starting…", async () => show(await post("next")));
};
$("#screen").onsubmit = (event) => {
  event.preventDefault();
  const answer = TASKS[brief.task].answer(new FormData($("#screen")));
  doing($("main"), "Sending…", async () => show(await post("answer", { seat: screen.seat, answer })));
};
doing($("main"), "Loading…", async () => {
  brief = await call("study");
  $("#code").value = sessionStorage.getItem("code") ?? "";
  $("#expertise").hidden = brief.task !== "turing";
  $("#join").hidden = false;
});

import { $, call, doing, element } from "./common.js";

const WAITS = {
  unprepared: "Downloading and preparing the models. This happens once, and takes a few minutes…",
  unloaded: "Loading the models…",
};
let photo;

function form(fields = {}) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ image: photo, ...fields })) body.append(name, value);
  return body;
}

async function ask(command, path, fields, signal, say) {
  const wait = WAITS[(await call("status", null, signal))[command]];
  if (wait) say(wait);
  return call(path, form(fields), signal);
}

function chip(kind, value) {
  const input = element("input", { name: kind, value: value ?? "", maxLength: 80, placeholder: "none", autocomplete: "off" });
  return element("label", { className: "chip" }, kind, input);
}

function clues() {
  const values = (kind) => new FormData($("#clues")).getAll(kind).map((word) => word.trim()).filter(Boolean);
  return JSON.stringify({ objects: values("subject"), scene: values("scene")[0], mood: values("mood")[0] });
}

function writePoem() {
  return doing($("#poem-part"), "Writing…", async (signal, say) => {
    if (!$("#chips").children.length) {
      const seen = await ask("poem", "clues", {}, signal, say);
      const subjects = seen.objects.map((word) => chip("subject", word));
      $("#chips").replaceChildren(...subjects, chip("scene", seen.scene), chip("mood", seen.mood));
    }
    const poem = await ask("poem", "poem", { clues: clues(), form: $("#forms :checked").value }, signal, say);
    $("#poem").textContent = poem.text;
    $("#save").disabled = false;
  });
}

function describe() {
  return doing($("#description-part"), "Looking…", async (signal, say) => {
    const all = await ask("describe", "describe", { lang: "en,de,fr" }, signal, say);
    const rows = all.flatMap(({ lang, text }) => [element("dt", {}, lang), element("dd", { lang }, text)]);
    $("#descriptions").replaceChildren(...rows);
    $("#photo").alt = all[0].text;
  });
}

function translate() {
  return doing($("#translation-part"), "Translating…", async (signal, say) => {
    const target = $("#target").value;
    const answer = await ask("translate", "translate", { q: $("#caption").value, target }, signal, say);
    const decided = answer.picture_decided;
    const parts = decided.flatMap(({ translation }) => translation.toLowerCase().match(/\p{L}{3,}/gu) ?? []);
    const pieces = answer.translatedText.split(/(\p{L}+)/u).map((piece) =>
      parts.some((part) => piece.toLowerCase().includes(part)) ? element("mark", {}, piece) : piece);
    $("#translation").lang = target;
    $("#translation").replaceChildren(...pieces);
    const notes = decided.map(({ word, sense }) => `The picture decided “${word}”: ${sense}.`);
    if (!notes.length) notes.push("The picture decided no word here.");
    if (answer.untranslated) notes.push(`Left untranslated: ${answer.untranslated.join(", ")}`);
    $("#decided").replaceChildren(...notes.map((note) => element("li", {}, note)));
  });
}

async function open(file) {
  if (!file) return;
  photo = file;
  for (const id of ["#chips", "#poem", "#descriptions", "#translation", "#decided"]) $(id).replaceChildren();
  for (const id of ["#description-part", "#translation-part"]) doing($(id), "", () => {});
  $("#save").disabled = true;
  $("#photo").hidden = true;
  $("#desk").classList.remove("empty");
  const shown = await doing($("#poem-part"), "Opening the photo…", async (signal) => {
    const preview = await call("preview", form(), signal);
    URL.revokeObjectURL($("#photo").src);
    Object.assign($("#photo"), { src: URL.createObjectURL(preview), alt: "Your photo", hidden: false });
  });
  if (!shown) return;
  await writePoem();
  if (photo === file) await describe();
}

async function shoot() {
  // A phone has a better camera app than any page; so does a browser that refuses this one.
  const onDesk = matchMedia("(pointer: fine)").matches;
  const stream = onDesk && (await navigator.mediaDevices?.getUserMedia({ video: { width: 1920 } }).catch(() => null));
  if (!stream) return $("#camera").click();
  $("video").srcObject = stream;
  $("#viewfinder").onclose = () => stream.getTracks().forEach((track) => track.stop());
  $("#viewfinder").showModal();
}

function snap() {
  const video = $("video");
  const canvas = element("canvas", { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d").drawImage(video, 0, 0);
  canvas.toBlob((blob) => open(blob && new File([blob], "photo.jpg")), "image/jpeg", 0.95);
}

function saveCard() {
  return doing($("#poem-part"), "Setting the card…", async (signal) => {
    const href = URL.createObjectURL(await call("card", form({ text: $("#poem").textContent }), signal));
    element("a", { href, download: `${photo.name}.card.jpg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

const instead = (act) => (event) => {
  event.preventDefault();
  act(event);
};
$("#choose").onclick = () => $("#file").click();
$("#shoot").onclick = shoot;
$("#snap").onclick = snap;
for (const input of [$("#file"), $("#camera")]) {
  input.onchange = () => {
    open(input.files[0]);
    input.value = "";
  };
}
document.onpaste = (event) => open(event.clipboardData.files[0]);
document.ondragover = instead(() => document.body.classList.add("dragging"));
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = instead((event) => {
  document.body.classList.remove("dragging");
  open(event.dataTransfer.files[0]);
});
$("#clues").onsubmit = instead(writePoem);
$("#clues").onchange = $("#forms").onchange = $("#another").onclick = writePoem;
$("#add-clue").onclick = () => {
  const added = chip("subject");
  $("#chips [name=scene]")?.parentElement.before(added);
  added.lastChild.focus();
};
$("#save").onclick = saveCard;
$("#translate").onsubmit = instead(translate);

"use strict";
// Only one page of tiles is in the document, so it opens quickly with thousands of scans.
// The user's text enters it through textContent alone.
const TILES_PER_PAGE = 120;
const FRAMES_PER_SECOND = 20;
const SVG = "http://www.w3.org/2000/svg";
const byId = (id) => document.getElementById(id);
const viewer = byId("viewer");

const items = JSON.parse(byId("items").textContent);
const loops = new Map(items.filter((item) => item.tracks).map((loop) => [loop.name, loop]));
for (const loop of loops.values()) loop.frames = [];
for (const frame of JSON.parse(byId("frames").textContent)) loops.get(frame.loop).frames.push(frame);

const names = new Intl.Collator(undefined, { numeric: true });
const ORDERS = {
  suspicion: (a, b) => b.suspicion - a.suspicion,
  name: (a, b) => names.compare(a.name, b.name),
};

let listed = []; // the items that pass the filters, in order
let current = 0; // a place in `listed`
let position = 0; // a place in the frames of the enlarged loop
let timer = null; // set while that loop plays

// Pictures

function pictureOf(item) {
  if (!byId("overlay").checked) return item.preview;
  return (byId("heat").checked && item.heatmap) || item.overlay;
}

function positionOf(loop, frameNumber) {
  return Math.max(0, loop.frames.findIndex((frame) => frame.number === frameNumber));
}

function svgElement(name, attributes) {
  const element = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

function trackBox(track, [x1, y1, x2, y2], fontSize) {
  const caption = svgElement("text", {
    x: x1,
    y: Math.max(y1 - fontSize / 2, fontSize),
    "font-size": fontSize,
  });
  caption.textContent = track.caption;
  const group = svgElement("g", { "data-result": track.result });
  group.append(svgElement("rect", { x: x1, y: y1, width: x2 - x1, height: y2 - y1 }), caption);
  return group;
}

// Show a scan, or the frame at a position in a loop.
function draw(holder, item, at) {
  const frame = item.tracks ? item.frames[at] : null;
  const { width, height } = frame || item;
  holder.querySelector(".stage").style.setProperty("--shape", width / height);
  const image = holder.querySelector("img");
  image.src = frame ? frame.preview : pictureOf(item);
  image.alt = item.result;
  const tracks = frame && byId("overlay").checked ? item.tracks : [];
  const present = tracks.filter((track) => frame.number in track.boxes);
  const svg = holder.querySelector("svg");
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.replaceChildren(...present.map((t) => trackBox(t, t.boxes[frame.number], width / 36)));
}

function describe(holder, item) {
  holder.querySelector(".name").textContent = item.name;
  const lines = item.lines.map((text) => {
    const line = document.createElement("div");
    line.textContent = text;
    return line;
  });
  holder.querySelector(".lines").replaceChildren(...lines);
}

// The grid

const firstOfPage = (place) => place - (place % TILES_PER_PAGE);
const keyPosition = (item) => (item.tracks ? positionOf(item, item.key_frame) : 0);
const currentTile = () => byId("grid").children[current % TILES_PER_PAGE];

function makeTile(item, place) {
  const tile = byId("tile").content.firstElementChild.cloneNode(true);
  tile.dataset.result = item.result;
  tile.tabIndex = place === current ? 0 : -1;
  draw(tile, item, keyPosition(item));
  describe(tile, item);
  tile.addEventListener("click", () => {
    goTo(place);
    enlarge();
  });
  return tile;
}

function showPage() {
  const first = firstOfPage(current);
  const page = listed.slice(first, first + TILES_PER_PAGE);
  byId("grid").replaceChildren(...page.map((item, offset) => makeTile(item, first + offset)));
  const last = first + page.length;
  byId("count").textContent = last ? `${first + 1}–${last} of ${listed.length}` : "Nothing matches";
  byId("earlier").disabled = first === 0;
  byId("later").disabled = last === listed.length;
}

function applyFilters() {
  const plain = (text) => text.normalize().toLowerCase();
  const wanted = plain(byId("search").value.trim());
  const result = byId("result").value;
  listed = items
    .filter((item) => (!result || item.result === result) && plain(item.name).includes(wanted))
    .sort(ORDERS[byId("order").value]);
  current = 0;
  showPage();
}

function goTo(place) {
  if (!listed.length) return;
  const before = current;
  currentTile().tabIndex = -1;
  current = Math.min(Math.max(place, 0), listed.length - 1);
  if (firstOfPage(current) !== firstOfPage(before)) showPage();
  currentTile().tabIndex = 0;
  if (viewer.open) enlarge();
  else currentTile().focus();
}

const turnPage = (pages) => goTo(firstOfPage(current) + pages * TILES_PER_PAGE);
const columns = () => getComputedStyle(byId("grid")).gridTemplateColumns.split(" ").length;

function redraw() {
  const hadFocus = byId("grid").contains(document.activeElement);
  showPage();
  if (viewer.open) showPosition(position);
  else if (hadFocus) currentTile().focus();
}

// The enlarged scan or loop

function enlarge() {
  const item = listed[current];
  if (!item) return;
  pause();
  describe(viewer, item);
  byId("place").textContent = `${current + 1} of ${listed.length}`;
  byId("player").hidden = !item.tracks;
  if (item.tracks) byId("position").max = item.frames.length - 1;
  showPosition(keyPosition(item));
  if (!viewer.open) viewer.showModal();
  viewer.focus();
}

function showPosition(at) {
  const item = listed[current];
  if (item.tracks) {
    position = (at + item.frames.length) % item.frames.length;
    byId("position").value = position;
    byId("frame").textContent = `Frame ${item.frames[position].number}`;
  }
  draw(viewer, item, position);
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function playOrPause() {
  const item = listed[current];
  if (timer || !item.tracks) return pause();
  byId("play").textContent = "Pause";
  timer = setInterval(() => {
    if (viewer.querySelector("img").complete) showPosition(position + 1);
  }, 1000 / FRAMES_PER_SECOND);
}

function pauseAt(at) {
  pause();
  showPosition(at);
}

function showKeyFrame(trackNumber) {
  const item = listed[current];
  const track = item.tracks?.[trackNumber - 1];
  if (track) pauseAt(positionOf(item, track.key_frame));
}

// Controls and keys

const KEYS = {
  ArrowLeft: () => goTo(current - 1),
  ArrowRight: () => goTo(current + 1),
  Home: () => goTo(0),
  End: () => goTo(listed.length - 1),
  o: () => byId("overlay").click(),
  h: () => byId("heat").click(),
};
const GRID_KEYS = {
  ...KEYS,
  ArrowUp: () => goTo(current - columns()),
  ArrowDown: () => goTo(current + columns()),
  PageUp: () => turnPage(-1),
  PageDown: () => turnPage(1),
  Enter: enlarge,
  "/": () => byId("search").focus(),
};
const VIEWER_KEYS = {
  ...KEYS,
  " ": playOrPause,
  ",": () => pauseAt(position - 1),
  ".": () => pauseAt(position + 1),
};
for (let number = 1; number <= 9; number++) VIEWER_KEYS[number] = () => showKeyFrame(number);

// Whether the focused control has its own use for a key.
function belongsToControl({ target, key }) {
  if (target.matches("select, #search")) return true;
  if (target.matches("#position") && key.startsWith("Arrow")) return true;
  return target.matches("a, button, summary, [type=checkbox]") && (key === "Enter" || key === " ");
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || belongsToControl(event)) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const action = (viewer.open ? VIEWER_KEYS : GRID_KEYS)[key];
  if (action) {
    event.preventDefault();
    action();
  }
});

byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter") goTo(0);
  event.stopPropagation();
});
for (const id of ["search", "result", "order"]) byId(id).addEventListener("input", applyFilters);
for (const id of ["overlay", "heat"]) byId(id).addEventListener("change", redraw);
byId("earlier").addEventListener("click", () => turnPage(-1));
byId("later").addEventListener("click", () => turnPage(1));
byId("previous").addEventListener("click", KEYS.ArrowLeft);
byId("next").addEventListener("click", KEYS.ArrowRight);
byId("switch").addEventListener("click", KEYS.o);
byId("close").addEventListener("click", () => viewer.close());
byId("play").addEventListener("click", playOrPause);
byId("position").addEventListener("input", (event) => pauseAt(Number(event.target.value)));
viewer.addEventListener("close", () => {
  pause();
  currentTile().focus();
});

const hasHeatMaps = items.some((item) => item.heatmap);
byId("heat").disabled = !hasHeatMaps;
byId("heat").parentElement.hidden = !hasHeatMaps;
applyFilters();

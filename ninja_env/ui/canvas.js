// Shows the pictures that Python draws, and sends back keys and clicks: see remote.py.
// The server's page calls `page`, and a notebook's widget `render`.

const TICK_MS = 12; // The least time between two ticks
const MOST_UNANSWERED = 16; // Enough ticks for a round trip of 200 ms
const PATIENCE_MS = 3000;
const LONG_PRESS_MS = 350;
const RETRY_MS = 1000;
const NOTCH = 60;
const PAD = { "↑": "Up", "←": "Left", "→": "Right", "↓": "Down" };
const KEYS = /^(.|Arrow.*|Enter|Escape|Tab|Backspace|F1|Dead)$/u;

function add(parent, tag, className = "", textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

function randomName() {
  return [...crypto.getRandomValues(new Uint32Array(4))].join("-");
}

// Build the game inside an element. `transmit` sends a message, and `silence` explains no answer.
function mount(parent, transmit, silence) {
  const root = add(parent, "div", "ninja-env");
  const stage = add(root, "div", "stage");
  const canvas = add(stage, "canvas");
  const notice = add(stage, "div", "notice", "Loading…");
  const touch = add(root, "div", "touch");
  const [moves, keys, aims] = ["pad", "keys", "pad"].map((name) => add(touch, "div", name));
  const context = canvas.getContext("2d", { alpha: false });
  const [view, waves, listening] = [randomName(), {}, new AbortController()];
  let unanswered = [], dueAt = Infinity, tickedAt = 0, pointer = null, timer, audio, shownButtons;
  let painting = Promise.resolve(), connected = false, wheel = 0, pressing = null;
  root.tabIndex = 0;
  root.dataset.lmSuppressShortcuts = "true"; // Otherwise JupyterLab takes the keys.
  root.setAttribute("role", "application");
  notice.setAttribute("role", "status");

  const on = (target, type, handle) =>
    target.addEventListener(type, handle, { signal: listening.signal, passive: false });

  function send(kind, fields = {}) {
    if (!connected) return;
    unanswered.push({ kind, at: performance.now() });
    transmit({ kind, view, at: performance.now() / 1000, ...fields });
    // Tick on until the reply comes, or a slow line would miss the animation that this starts.
    dueAt = 0;
    schedule();
  }

  function schedule() {
    clearTimeout(timer);
    if (unanswered.length >= MOST_UNANSWERED) {
      timer = setTimeout(() => (notice.textContent = silence), PATIENCE_MS);
    } else if (connected && (pointer || dueAt < Infinity)) {
      const wait = Math.max(pointer ? 0 : dueAt, tickedAt + TICK_MS) - performance.now();
      timer = setTimeout(tick, Math.ceil(wait));
    }
  }

  function tick() {
    const place = pointer;
    [tickedAt, pointer] = [performance.now(), null];
    send(place ? "point" : "tick", place ?? {});
  }

  async function show(news, pixels) {
    if (news.rects?.length) {
      const stream = new Blob([pixels]).stream().pipeThrough(new DecompressionStream("deflate"));
      const bytes = await new Response(stream).arrayBuffer();
      if (`${[canvas.width, canvas.height]}` !== `${news.size}`) [canvas.width, canvas.height] = news.size;
      let start = 0;
      for (const [x, y, width, height] of news.rects) {
        const part = new Uint8ClampedArray(bytes, start, 4 * width * height);
        context.putImageData(new ImageData(part, width), x, y);
        start += part.length;
      }
      root.setAttribute("aria-label", news.title);
      root.dispatchEvent(new CustomEvent("frame", { detail: news.title, bubbles: true }));
    }
    if (news.buttons) showButtons(news.buttons);
    Object.assign(waves, news.waves);
    for (const name of news.sounds ?? []) play(name);
    if (!connected) return;
    notice.textContent = news.notice ?? "";
    if (news.view !== view) return; // A widget can be shown twice.
    dueAt = (unanswered.shift()?.at ?? 0) + (news.wait ?? Infinity);
    if (unanswered.some((each) => each.kind !== "tick")) dueAt = 0;
    schedule();
  }

  async function play(name) {
    if (audio?.state !== "running" || !waves[name]) return;
    const file = Uint8Array.from(atob(waves[name]), (each) => each.charCodeAt(0));
    const source = new AudioBufferSourceNode(audio, { buffer: await audio.decodeAudioData(file.buffer) });
    source.connect(audio.destination);
    source.start();
  }

  function button(parent, key, label, place = "") {
    const element = add(parent, "button", place, label);
    element.tabIndex = -1;
    element.setAttribute("aria-label", key);
    element.onpointerdown = (event) => {
      element.setPointerCapture(event.pointerId);
      send("down", { key, code: `Finger${event.pointerId}` });
    };
  }

  function showButtons(hints) {
    if (shownButtons === `${hints}`) return;
    shownButtons = `${hints}`;
    keys.replaceChildren();
    aims.replaceChildren();
    for (const [key, effect] of [...hints, ["Enter", ""], ["Esc", ""]]) {
      if (effect in PAD) button(aims, key, effect, PAD[effect]);
      else button(keys, key, effect || key);
    }
  }

  function placeOf(event) {
    const box = canvas.getBoundingClientRect();
    const x = ((event.clientX - box.left) * canvas.width) / box.width;
    return { x: Math.floor(x), y: Math.floor(((event.clientY - box.top) * canvas.height) / box.height) };
  }

  function sendSize() {
    // A whole number of the screen's pixels for each of the picture's keeps it crisp.
    const ratio = devicePixelRatio / Math.max(1, Math.round(devicePixelRatio));
    const [x, y] = [stage.clientWidth, stage.clientHeight].map((side) => Math.round(side * ratio));
    if (x && y) send("size", { x, y });
  }

  function connect() {
    [connected, unanswered] = [true, []];
    sendSize();
    sendFocus();
  }

  const hasFocus = () => !document.hidden && document.hasFocus() && root.matches(":focus-within");
  const sendFocus = () => send(hasFocus() ? "focus" : "blur");
  // A browser allows sound only after a key or a touch.
  const allowSound = () => (audio ??= new AudioContext()).resume();

  for (const [arrow, key] of Object.entries(PAD)) button(moves, key, arrow, key);
  on(root, "keydown", (event) => {
    const leaves = event.key === "Tab" && event.shiftKey;
    if (event.ctrlKey || event.metaKey || event.altKey || leaves || !KEYS.test(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) send("down", { key: event.key, code: event.code });
    allowSound();
  });
  on(root, "keyup", (event) => send("up", { key: event.key, code: event.code }));
  on(root, "pointerdown", () => {
    root.focus({ preventScroll: true });
    if (connected && unanswered.length >= MOST_UNANSWERED) connect(); // Jupyter can drop replies.
  });
  on(root, "pointerup", allowSound);
  on(root, "contextmenu", (event) => event.pointerType !== "mouse" && event.preventDefault());
  on(touch, "mousedown", (event) => event.preventDefault()); // A button must not take the focus.
  for (const type of ["pointerup", "pointercancel"]) {
    on(window, type, (event) => send("up", { code: `Finger${event.pointerId}` }));
  }
  for (const type of ["focus", "blur"]) on(root, type, sendFocus);
  on(document, "visibilitychange", sendFocus);
  on(canvas, "pointermove", (event) => {
    if (event.pointerType !== "touch") pointer = placeOf(event);
    schedule();
  });
  on(canvas, "pointerleave", () => {
    clearTimeout(pressing);
    pointer = pressing = null;
    send("leave");
  });
  // A tap is a click, and a long press shows the tooltip.
  on(canvas, "pointerdown", (event) => {
    if (event.button !== 0) return;
    pressing = setTimeout(() => {
      if (event.pointerType === "touch") pressing = null;
      send("point", placeOf(event));
    }, LONG_PRESS_MS);
  });
  on(canvas, "pointerup", (event) => {
    if (pressing !== null) send("click", placeOf(event));
    clearTimeout(pressing);
    pressing = null;
  });
  on(canvas, "wheel", (event) => {
    if (!hasFocus() || event.ctrlKey) return;
    event.preventDefault();
    wheel += event.deltaMode ? Math.sign(event.deltaY) * NOTCH : event.deltaY;
    if (Math.abs(wheel) < NOTCH) return;
    send("scroll", { y: -Math.sign(wheel) });
    wheel = 0;
  });
  const resizing = new ResizeObserver(sendSize);
  resizing.observe(stage);

  return {
    root,
    receive(bytes) {
      const end = bytes.indexOf(10);
      const news = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
      painting = painting.then(() => show(news, bytes.subarray(end + 1))).catch(console.error);
    },
    connect,
    disconnect(reason) {
      connected = false;
      clearTimeout(timer);
      notice.textContent = reason;
    },
    remove() {
      send("blur");
      this.disconnect("");
      listening.abort();
      resizing.disconnect();
      audio?.close();
    },
  };
}

export function page() {
  const lost = "The connection is lost. Trying again…";
  // Unlike a cookie, this is not sent to the machine's other ports.
  const visitor = (localStorage.visitor ??= randomName());
  let socket;
  const game = mount(document.body, (message) => socket.send(JSON.stringify(message)), "Waiting for the server…");

  function connect() {
    // A forgotten tab must not take the game from the one that a restarted server has opened.
    if (document.hidden) return setTimeout(connect, RETRY_MS);
    socket = new WebSocket(`${location.href.split("#")[0].replace("http", "ws")}&visitor=${visitor}`);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => game.connect();
    socket.onmessage = (event) => game.receive(new Uint8Array(event.data));
    socket.onclose = ({ code, reason }) => {
      // The server's own codes mean that trying again at once would not help.
      game.disconnect(code >= 4000 ? reason : lost);
      if (code >= 4000) game.root.addEventListener("click", connect, { once: true });
      else setTimeout(connect, RETRY_MS);
    };
  }

  document.addEventListener("frame", (event) => (document.title = event.detail));
  game.root.focus();
  connect();
}

export default {
  render({ model, el }) {
    const silence = "The kernel is busy or has stopped. If it has stopped, run this cell again.";
    const game = mount(el, (message) => model.send(message), silence);
    const receive = (_, [data]) =>
      game.receive(new Uint8Array(data.buffer ?? data, data.byteOffset, data.byteLength));
    model.on("msg:custom", receive);
    game.connect();
    return () => {
      model.off("msg:custom", receive);
      game.remove();
    };
  },
};

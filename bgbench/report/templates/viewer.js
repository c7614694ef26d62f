function make(tag, attributes = {}, ...children) {
  const isDrawn = ["svg", "path"].includes(tag);
  const node = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

class Viewer {
  constructor(root) {
    this.root = root;
    this.part = (selector) => root.querySelector(selector);
    this.chosen = new Set();
    this.part("select").onchange = ({ target }) => this.open(target.selectedIndex);
    for (const button of root.querySelectorAll("[data-step]")) button.onclick = () => this.step(+button.dataset.step);
    root.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step || event.target.matches("select")) return;
      event.preventDefault();
      this.step(step);
    });
    root.closest("section").addEventListener("click", ({ target }) => {
      if (target.dataset.video) this.open(+target.dataset.video, target.closest("tr").dataset.label);
    });
    this.open(0);
  }

  // With a label, it opens on that method's worst frame, beside the best method.
  open(index, label) {
    this.part("select").selectedIndex = index;
    this.video = JSON.parse(this.root.querySelectorAll("script")[index].textContent) ?? { methods: [], frames: [] };
    const methods = this.video.methods;
    const focus = methods.find((method) => (label ? method.label === label : this.chosen.has(method.label)));
    if (label || !focus) this.chosen = new Set([methods[0]?.label, label ?? methods[1]?.label]);
    const isShared = ({ errors = {} }) => methods.every(({ label }) => Object.hasOwn(errors, label));
    this.frame = label && focus ? focus.worst : Math.max(this.video.frames.findIndex(isShared), 0);
    const boxes = methods.map(({ label }) => {
      const box = make("input", { type: "checkbox" });
      box.checked = this.chosen.has(label);
      box.onchange = () => {
        this.chosen[box.checked ? "add" : "delete"](label);
        this.draw();
      };
      return make("label", {}, box, label);
    });
    this.part(".methods").replaceChildren(this.part("legend"), ...boxes);
    this.draw();
  }

  step(by) {
    const count = this.video.frames.length || 1;
    this.frame = (this.frame + by + count) % count;
    this.draw();
  }

  draw() {
    const methods = this.video.methods.filter(({ label }) => this.chosen.has(label));
    const frame = this.video.frames[this.frame];
    const peak = Math.max(0.01, ...methods.flatMap((method) => [...method.fp, ...method.fn]));
    this.part(".timelines").replaceChildren(...methods.map((method) => this.timeline(method, peak)));
    this.part(".frame").textContent = frame ? `Frame ${frame.number}` : "No method has a result on this video.";
    this.part(".pictures").replaceChildren(...(frame ? this.pictures(frame, methods) : []));
  }

  timeline(method, peak) {
    const { times, last, frames } = this.video;
    const place = (time) => (100 * (time - times[0] + 0.5)) / (last - times[0] + 1);
    const area = (name, sign) => {
      const edge = (i) => (i ? place((times[i] ?? last + 1) - 0.5) : 0);
      const steps = method[name].map((value, i) => `V${(sign * value) / peak}H${edge(i + 1)}`);
      return make("path", { class: name, d: `M0,0${steps.join("")}V0Z` });
    };
    const marks = frames.map((frame, index) => {
      const mark = make("button", { style: `left: ${place(frame.number)}%`, "aria-label": `Frame ${frame.number}` }, "▲");
      mark.ariaCurrent = index === this.frame;
      mark.onclick = () => {
        this.step(index - this.frame);
        this.root.focus({ preventScroll: true });
      };
      return mark;
    });
    const chart = make("svg", { viewBox: "0 -1 100 2", preserveAspectRatio: "none" }, area("fp", -1), area("fn", 1));
    const caption = make("figcaption", {}, method.label, make("span", { class: "note" }, ` up to ${peak}%, frames ${times[0]} to ${last}`));
    return make("figure", {}, caption, chart, make("div", { class: "marks" }, ...marks));
  }

  pictures(frame, methods) {
    if (!frame.input) return [make("p", { class: "note" }, "The picture of this frame is missing from the store.")];
    const tile = (caption, ...layers) =>
      make("figure", {}, make("div", { class: "layers" }, ...layers), make("figcaption", {}, caption));
    const image = (src, alt, kind = "") => make("img", { src, alt, class: kind });
    const errors = methods.map(({ label, counts }) => {
      const [fp, fn] = counts[this.frame];
      const own = Object.hasOwn(frame.errors, label) && image(frame.errors[label], `Errors of ${label}`, "sharp");
      const top = own || make("p", {}, "Its mask of this frame was not kept.");
      return tile(`${label}: ${fp} false, ${fn} missed`, image(frame.input, "", "dim"), top);
    });
    return [tile("input", image(frame.input, "Input")), tile("truth", image(frame.truth, "Truth", "sharp")), ...errors];
  }
}

for (const root of document.querySelectorAll(".viewer")) new Viewer(root);

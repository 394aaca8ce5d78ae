"use strict";

/** Build an element: el("a.button", {href}, "text", child). Strings become text nodes, never markup. */
function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (content[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(content.shift())) {
      if (name.includes("-")) element.setAttribute(name, value);
      else element[name] = value;
    }
  }
  return fill(element, content);
}

/** Replace an element's children. Nested lists are flattened; null, false and "" are left out. */
function fill(element, ...content) {
  element.replaceChildren();
  for (const child of content.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const byId = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Let the browser draw and handle input. Unlike a timer, this is not slowed in a background tab. */
const nextTask = () => new Promise((resolve) => {
  const channel = new MessageChannel();
  channel.port1.onmessage = () => resolve(channel.port1.close());
  channel.port2.postMessage(null);
});

function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

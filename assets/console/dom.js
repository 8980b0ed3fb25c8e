// Every text reaches the page as a text node, and never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? '' : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
export const show = (node, ...children) => {
  node.replaceChildren();
  fill(node, {}, children);
};

export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
export const localTime = (utc) => new Date(utc).toLocaleString([], {dateStyle: 'medium', timeStyle: 'short'});
export const badge = (tone, text) => h('span', {class: `badge ${tone}`}, text);
export const problem = (error) => h('p', {class: 'problem', role: 'alert'}, error.message ?? error);
export const heading = (title, ...actions) => h('div', {class: 'heading'}, h('h1', {}, title), h('div', {class: 'buttons'}, actions));
export const field = (label, input, hint) => h('label', {}, h('span', {}, label), input, hint && h('small', {}, hint));
export const warnings = (list) => list?.length > 0 && h('ul', {class: 'warnings'}, list.map((text) => h('li', {}, text)));

export function table(titles, rows) {
  return h('div', {class: 'scrolls'}, h('table', {},
      h('thead', {}, h('tr', {}, titles.map((title) => h('th', {}, title)))),
      h('tbody', {}, rows.map((cells) => h('tr', {}, cells.map((cell) => h('td', {}, cell)))))));
}

let toastTimer;
export function toast(text) {
  const node = document.getElementById('toast');
  node.textContent = text;
  node.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.hidden = true, 10000);
}

/** Stays open, with the error, until `submit` succeeds with the form's values. Resolves when it closes. */
export function ask({title, text, fields, action, submit}) {
  const error = h('div');
  const confirm = h('button', {class: 'primary'}, action);
  const onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (failure) {
      show(error, problem(failure));
      confirm.disabled = false;
    }
  };
  const dialog = h('dialog', {}, h('form', {onsubmit}, h('h2', {}, title), h('p', {class: 'soft'}, text), fields, error,
      h('div', {class: 'buttons'}, h('button', {type: 'button', onclick: () => dialog.close()}, 'Cancel'), confirm)));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener('close', () => resolve(dialog.remove())));
}

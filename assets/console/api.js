import {ask, field, h, problem, show} from './dom.js';

let signingIn;

const startSession = (secret) => fetch('/api/session', {method: 'POST', headers: {Authorization: `Bearer ${secret}`}});

/** Signs in with the code of the printed link, and takes that code out of the address bar. */
export async function useLinkCode() {
  const code = location.hash.match(/^#code=(\w+)/)?.[1];
  if (!code) return;
  history.replaceState(null, '', '#/');
  await startSession(code).catch(() => null);
  if (signingIn) document.querySelector('dialog:last-of-type').close(); // the link was pasted into a page that was asking
}

/** The name of the token with which this browser is signed in. The server's own token has none. */
export let signedInAs = null;

export async function showSession() {
  signedInAs = await fetch('/api/session').then((reply) => reply.json()).then(({name}) => name, () => null);
  const signOut = () => fetch('/api/session', {method: 'DELETE'}).then(() => location.reload());
  show(document.getElementById('session'), signedInAs && h('button', {onclick: signOut}, `Sign out ${signedInAs}`));
}

function signIn() {
  signingIn ??= ask({
    title: 'Sign in',
    text: 'Give your own token, or the server’s. That is $ANDON_TOKEN, or else the text of the file “token” in its state folder, ' +
        'which is usually ~/.local/share/andon/line or /var/lib/andon/line.',
    fields: field('Token', h('input', {name: 'token', type: 'password', required: true})),
    action: 'Sign in',
    submit: async ({token}) => {
      if (!(await startSession(token)).ok) throw new Error('That is not the token.');
      await showSession();
    },
  }).finally(() => signingIn = null);
  return signingIn;
}

/** A template tag that escapes what is put in. */
export const path = (parts, ...values) => String.raw({raw: parts}, ...values.map(encodeURIComponent));

/** Leaves out the empty values, and repeats a name for each item of a list. */
export const query = (values) =>
  new URLSearchParams(Object.entries(values).flatMap(([name, value]) => [value].flat().filter(Boolean).map((item) => [name, item])));

export async function api(url, body, method = body ? 'POST' : 'GET') {
  const options = {method, body: body instanceof FormData ? body : JSON.stringify(body)};
  const reply = await fetch(url, options).catch(() => null);
  document.getElementById('offline').hidden = reply !== null;
  if (!reply) throw new Error('The server does not answer.');
  if (reply.status === 401) return signIn().then(() => api(url, body, method));
  const json = await reply.json();
  if (!reply.ok) throw Object.assign(new Error(json.error), {status: reply.status});
  return json;
}

/**
 * Draws what `load` gives whenever that changes, while `node` is on the page and until `draw` returns true. It loads at
 * once after an answer, and when the function that it returns is called.
 */
export function follow(node, load, draw, milliseconds = 1000) {
  let timer;
  let last;
  let turns = 0;
  const refresh = async (event) => {
    const turn = ++turns;
    clearTimeout(timer);
    if (!node.isConnected) return removeEventListener('answered', refresh);
    try {
      const data = await load();
      const text = JSON.stringify(data);
      if (turn !== turns) return;
      // A button under a finger stays where it is, and so does a chart that is being read.
      const isHeld = event === 'timer' && (node.matches(':active') || node.querySelector('.evidence:focus-visible'));
      if (text !== last && !isHeld) {
        last = text;
        if (draw(data)) return;
      }
    } catch (error) {
      if (turn !== turns) return;
      if (!last || error.status) show(node, problem(error));
      if (error.status) last = undefined;
    }
    timer = setTimeout(refresh, milliseconds, 'timer');
  };
  addEventListener('answered', refresh);
  refresh();
  return refresh;
}

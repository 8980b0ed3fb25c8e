// An inspection station: its last part, its yield, and the parts that await a person.
import {askAndSend, send} from './answers.js';
import {api, follow, path} from './api.js';
import {counted, h, heading, localTime, problem, redraw, show, svg, toast} from './dom.js';
import {askAbout, eventPicture} from './events.js';
import {sign} from './lights.js';

const SETTLING_MILLISECONDS = 400; // so that a double press does not pass the part that moves up
const OUTDATED_MILLISECONDS = 3000;
const MOST_DELAY_SECONDS = 5;
const OUTCOMES = {normal: ['green', 'Pass'], needs_review: ['amber', 'Review'], anomalous: ['red', 'Reject'], not_checked: ['amber', 'Not checked']};

async function drawn({jpeg, size: [width, height], defects, item}) {
  const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(jpeg), (letter) => letter.charCodeAt(0))]));
  const canvas = h('canvas', {width: bitmap.width, height: bitmap.height, role: 'img', 'aria-label': item});
  canvas.getContext('2d').drawImage(bitmap, 0, 0);
  return h('div', {class: 'part'}, canvas, svg('svg', {class: 'picture', viewBox: `0 0 ${width} ${height}`, 'aria-hidden': 'true'},
      defects.map(([x, y, across, down]) => svg('rect', {x, y, width: across, height: down}))));
}

/** The verdict is grey once the camera or the watch has stopped, so that it is not taken for that of the part at hand. */
function lastPart(last, picture, isLive) {
  const [tone, word] = OUTCOMES[last.outcome];
  return h('section', {class: `lead ${isLive ? tone : 'off'}`},
      h('div', {class: 'verdict', role: 'status'}, sign(isLive ? tone : 'off'), h('b', {}, isLive ? word : `Last part: ${word.toLowerCase()}`), h('span', {}, last.text)),
      picture,
      h('small', {}, `${last.item}, at ${new Date(last.at).toLocaleString([], {dateStyle: 'medium', timeStyle: 'medium'})}`,
          last.score !== null && `, score ${last.score.toFixed(1)}`));
}

function yieldOf({counts, recent}) {
  const all = Object.values(counts).reduce((sum, count) => sum + count);
  const share = (passed, parts) => `${Math.floor(1000 * passed / parts) / 10}%`;
  const figure = (title, value) => h('div', {}, h('dt', {}, title), h('dd', {}, value));
  return h('section', {}, h('h2', {}, 'Yield'),
      h('dl', {class: 'figures large'},
          figure(`Passed, of the last ${recent.length}`, share(recent.filter((outcome) => outcome === 'normal').length, recent.length)),
          all > recent.length && figure(`Of all ${all.toLocaleString('en')}`, share(counts.normal, all))),
      h('div', {class: 'outcomes', 'aria-hidden': 'true'}, recent.map((outcome) => h('i', {class: OUTCOMES[outcome][0]}))),
      h('dl', {class: 'figures'}, Object.entries(OUTCOMES).map(([outcome, [, word]]) => figure(word, counts[outcome].toLocaleString('en')))));
}

/** A person is asked for her name once, and from then on a good part takes one press. */
function callGood(event) {
  const url = path`/api/events/${event.id}/feedback`;
  if (localStorage.person) return send(url, {answer: 'false_alarm', by: localStorage.person, seen: event.step}).catch((error) => toast(error.message));
  return askAndSend({title: 'A good part', text: event.text, action: 'Good', url, body: (values) => ({answer: 'false_alarm', ...values}), seen: event});
}

function reviewCard(event, movedAt) {
  const picture = eventPicture(event);
  const good = h('button', {disabled: true, 'aria-label': `${event.item} is good`, onclick: () => callGood(event)}, 'Good');
  const enable = () => setTimeout(() => good.disabled = false, movedAt + SETTLING_MILLISECONDS - performance.now());
  picture.querySelector('image').addEventListener('load', enable); // no one passes a part unseen
  return h('article', {},
      h('a', {href: path`/api/events/${event.id}/image`, target: '_blank', 'aria-label': `Enlarge ${event.item}`}, picture),
      h('div', {class: 'words'}, h('span', {}, event.text), h('small', {}, localTime(event.raised))),
      h('div', {class: 'buttons'}, good, h('button', {class: 'danger', 'aria-label': `${event.item} is bad`, onclick: () => askAbout(event, 'fault')}, 'Bad')));
}

const queueOf = ({queue, waiting}, movedAt) => h('section', {},
    h('h2', {}, waiting > 0 ? `${counted(waiting, 'part')} to review` : 'Nothing to review'),
    waiting > 0 && h('p', {class: 'soft'}, 'The oldest comes first.', localStorage.person && ` You answer as ${localStorage.person}.`),
    h('div', {class: 'queue'}, queue.map((event) => reviewCard(event, movedAt))));

export function stationPage(page, name) {
  const [top, alert, part, figures, review] = [h('div'), h('div'), h('div'), h('div'), h('div')];
  show(top, heading(name, h('a', {class: 'button', href: path`#/assets/${name}`}, 'Events and versions')));
  show(page, top, alert, h('div', {class: 'station'}, part, h('div', {}, figures, review)));
  let station;
  let picture;
  let outdating;
  const drawPart = (isChecking) => {
    const delay = station.last?.delay ?? 0;
    const trouble = !isChecking ? 'No new picture is being checked. Look at the camera, its watch and the server.' :
        delay > MOST_DELAY_SECONDS && `The check is ${Math.round(delay)} s behind the camera.`;
    if (alert.textContent !== (trouble || '')) show(alert, trouble && problem(trouble));
    const key = JSON.stringify([station.last?.item, station.last?.at, station.counts, trouble]);
    if (key === part.key) return;
    part.key = key;
    show(part, station.last ? lastPart(station.last, picture, !trouble) : h('section', {}, h('p', {class: 'soft'}, 'No part has come yet.')));
    show(figures, station.counts && yieldOf(station));
  };
  // New parts must not redraw the pictures that someone is looking at, nor move a button from under a finger.
  let queued = {ids: [], movedAt: -SETTLING_MILLISECONDS};
  const drawQueue = () => {
    const key = JSON.stringify([station.queue, station.waiting]);
    if (key === queued.key || review.matches(':active')) return;
    const hasMoved = queued.ids.some((id, place) => station.queue[place]?.id !== id);
    queued = {key, ids: station.queue.map(({id}) => id), movedAt: hasMoved ? performance.now() : queued.movedAt};
    redraw(review, queueOf(station, queued.movedAt));
  };
  const load = async () => {
    const fresh = await api(path`/api/assets/${name}/station`);
    if (fresh.last?.jpeg !== station?.last?.jpeg || String(fresh.last?.defects) !== String(station?.last?.defects)) {
      picture = fresh.last?.jpeg && await drawn(fresh.last);
    }
    station = fresh;
    // Only a fresh reply keeps the verdict in colour, however the server fails.
    clearTimeout(outdating);
    outdating = setTimeout(drawPart, OUTDATED_MILLISECONDS, false);
    drawPart(station.checking);
    drawQueue();
    return true;
  };
  follow(alert, load, () => false, 500);
}

import {askAndSend, askToRetrain, nameField, noteField} from './answers.js';
import {api, path} from './api.js';
import {badge, h, localTime, svg} from './dom.js';

const ANSWERS = {fault: ['red', 'Confirmed'], false_alarm: ['off', 'Dismissed'], downtime: ['off', 'Downtime']};
const KINDS = {stuck: 'Stuck sensor', skipped: 'Skipped readings', picture: 'Spoilt picture', unjudged: 'Not judged',
  silence: 'No readings', stop: 'Unusual stop', conditions: 'Unfamiliar conditions', drift: 'Drift'};

export function askAbout(event, answer) {
  const isFault = answer === 'fault';
  return askAndSend({
    title: isFault ? 'A real fault' : 'A false alarm',
    text: `${event.asset}: ${event.text}`,
    fields: [isFault && event.kind === 'anomaly' && nameField(event.name), noteField()],
    action: isFault ? 'Confirm' : 'Dismiss',
    url: path`/api/events/${event.id}/feedback`,
    body: (values) => ({answer, ...values}),
    seen: event,
    latest: () => api(path`/api/events/${event.id}`),
    preview: !isFault && 'first',
  });
}

export function eventPicture(event) {
  const [width, height] = event.size;
  return svg('svg', {class: 'picture', viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': event.item},
      svg('image', {href: path`/api/events/${event.id}/image`, width, height}),
      event.defects.map(([x, y, across, down]) => svg('rect', {x, y, width: across, height: down})));
}

function when(event) {
  const start = event.start ?? (event.item ? localTime(event.raised) : `row ${event.start_row}`);
  const end = event.end ?? `row ${event.end_row}`;
  if (event.state !== 'closed') return `Since ${event.kind === 'silence' ? localTime(event.raised) : start}`;
  return event.start_row === event.end_row ? start : `${start} to ${end}`;
}

export function eventCard(event) {
  const isClear = event.kind === 'anomaly' && (event.beyond_chance || event.name);
  const title = event.name ?? KINDS[event.kind];
  const buttons = [
    event.proposal === 'retrain' && h('button', {onclick: () => askToRetrain(event.asset, !event.sensors?.length)}, 'Retrain'),
    h('button', {class: 'danger', onclick: () => askAbout(event, 'fault')}, 'Real fault'),
    h('button', {onclick: () => askAbout(event, 'false_alarm')}, 'False alarm'),
  ];
  return h('article', {class: `event ${isClear ? 'red' : 'amber'} ${event.state}`},
      event.defects && eventPicture(event),
      h('div', {class: 'words'},
          h('b', {}, title ?? event.text), title && h('span', {}, event.text),
          h('small', {}, when(event), event.peak_score && `, peak score ${event.peak_score.toFixed(1)}`,
              event.kind === 'anomaly' && (isClear ? ', beyond chance' : ', which chance may explain')),
          event.note && h('q', {}, event.note)),
      h('div', {class: 'buttons'}, event.answer && badge(...ANSWERS[event.answer]), buttons));
}

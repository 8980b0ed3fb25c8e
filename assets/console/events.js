import {api, path} from './api.js';
import {ask, badge, field, h, localTime, svg, toast} from './dom.js';

const ANSWERS = {fault: ['red', 'Confirmed'], false_alarm: ['off', 'Dismissed'], downtime: ['off', 'Downtime']};
const KINDS = {stuck: 'Stuck sensor', skipped: 'Skipped readings', unjudged: 'Not judged',
  silence: 'No readings', stop: 'Unusual stop', conditions: 'Unfamiliar conditions', drift: 'Drift'};

/** Sends a lesson, and tells what came of it. */
export async function teach(url, body) {
  const result = await api(url, body);
  toast([result.text, ...result.warnings].join(' '));
}

export const noteField = () => field('Note', h('textarea', {name: 'note', rows: 2, maxlength: 1000}));

export const rangeFields = (required) => h('div', {class: 'pair'},
    field('From', h('input', {name: 'from', required, placeholder: '2024-03-13 06:00'})),
    field('To', h('input', {name: 'to', required, placeholder: '2024-03-13 08:30'})));

/** Whether the asset's model takes Retrain and downtime. A watch of release 0.1 did not store that. */
export const retrains = (asset) => asset.retrains ?? !asset.images;

export function askToRetrain(asset) {
  return ask({
    title: `Retrain ${asset}`,
    text: 'Andon fits again on the latest healthy rows, or on a range that you vouch for. The new version is used only ' +
        'if it still catches every confirmed fault and alarms no more on healthy data.',
    fields: rangeFields(false),
    action: 'Retrain',
    submit: (range) => teach(path`/api/models/${asset}/retrain`, range.from || range.to ? range : {}),
  });
}

function askAbout(event, answer) {
  const isFault = answer === 'fault';
  const name = h('input', {name: 'name', value: event.name, maxlength: 60, placeholder: 'Blocked strainer'});
  return ask({
    title: isFault ? 'A real fault' : 'A false alarm',
    text: `${event.asset}: ${event.text}`,
    fields: [isFault && event.kind === 'anomaly' && field('What was it?', name, 'Andon will call it so next time.'), noteField()],
    action: isFault ? 'Confirm' : 'Dismiss',
    submit: (values) => teach(path`/api/events/${event.id}/feedback`, {answer, ...values}),
  });
}

function picture(event) {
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

/** With `revisable`, an answered event keeps its buttons. */
export function eventCard(event, revisable = false) {
  const isClear = event.kind === 'anomaly' && (event.beyond_chance || event.name);
  const title = event.name ?? KINDS[event.kind];
  // A drift of images names no sensors, and their model cannot be retrained here.
  const buttons = event.kind === 'drift' && event.sensors?.length ?
      h('button', {onclick: () => askToRetrain(event.asset)}, 'Retrain') :
      [h('button', {class: 'danger', onclick: () => askAbout(event, 'fault')}, 'Real fault'),
        h('button', {onclick: () => askAbout(event, 'false_alarm')}, 'False alarm')];
  return h('article', {class: `event ${isClear ? 'red' : 'amber'} ${event.state}`},
      event.defects && picture(event),
      h('div', {class: 'words'},
          h('b', {}, title ?? event.text), title && h('span', {}, event.text),
          h('small', {}, when(event), event.peak_score && `, peak score ${event.peak_score.toFixed(1)}`),
          event.note && h('q', {}, event.note)),
      h('div', {class: 'buttons'}, event.answer && badge(...ANSWERS[event.answer]), (revisable || !event.answer) && buttons));
}

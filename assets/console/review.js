import {api, follow, path, query} from './api.js';
import {counted, field, h, heading, redraw, show, table} from './dom.js';

const MONTHS = 12;
const ASSETS = 50;

const share = ({real_share: real}) => real === null ? '–' : `${Math.round(100 * real)}%`;

function wait({median_seconds_to_acknowledge: seconds}) {
  if (seconds === null) return '–';
  const [length, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([own]) => seconds >= 2 * own) ?? [1, 's'];
  return `${Math.round(seconds / length)} ${unit}`;
}

function report(review) {
  if (!review.assets.length) return h('section', {}, h('p', {class: 'soft'}, 'No case called anyone out in this period.'));
  const months = Object.keys(review.months).slice(-MONTHS);
  const link = ({asset}) => h('a', {href: path`#/assets/${asset}`}, asset);
  const more = review.assets.length - ASSETS;
  const figure = (name, value, remark) => h('div', {}, h('dt', {}, name), h('dd', {}, value, h('small', {}, remark)));
  return [
    h('section', {}, h('dl', {class: 'figures large'},
        figure('Cases', review.cases.toLocaleString('en'), `on ${counted(review.assets.length, 'asset')}`),
        figure('Were real', share(review), `${review.faults} of ${review.faults + review.no_faults} closed`),
        figure('Time to acknowledge', wait(review), `the median; ${review.unacknowledged} unanswered`),
        figure('Silenced', review.silenced.toLocaleString('en'), 'by earlier dismissals'))),
    review.worst_sensors.length > 0 && h('section', {}, h('h2', {}, 'The worst offenders'),
        h('p', {class: 'soft'}, 'These sensors led the most cases that were not confirmed as faults.'),
        table(['Asset', 'Sensor', 'Cases', 'Real', 'No fault', 'Open'],
            review.worst_sensors.map((own) => [link(own), own.sensor, own.cases, own.faults, own.no_faults, own.open]))),
    h('section', {}, h('h2', {}, 'Cases per asset and month'),
        table(['Asset', ...months, 'All', 'Were real', 'Time to acknowledge'],
            [...review.assets.slice(0, ASSETS), review].map((own) =>
              [own.asset ? link(own) : h('b', {}, 'All assets'), ...months.map((month) => own.months[month] ?? 0), own.cases, share(own), wait(own)])),
        more > 0 && h('p', {class: 'soft'}, `${counted(more, 'more asset')} had no more unconfirmed cases than these.`)),
  ];
}

export function reviewPage(page) {
  const given = {};
  const body = h('div');
  const onchange = ({target}) => {
    given[target.name] = target.value;
    refresh();
  };
  const areas = h('select', {name: 'area', onchange}, h('option', {value: ''}, 'All'));
  api('/api/board?brief=true&limit=1').then((board) =>
    areas.append(...board.areas.filter(({name}) => name).map(({name}) => h('option', {value: name}, name))));
  show(page, heading('Alarm review', h('button', {class: 'screen', onclick: () => print()}, 'Print')),
      h('div', {class: 'filters'}, field('From', h('input', {name: 'from', type: 'date', onchange})),
          field('To', h('input', {name: 'to', type: 'date', onchange})), field('Area', areas)), body);
  const refresh = follow(body, () => api(`/api/review?${query(given)}`), (review) => redraw(body, report(review)), 30000);
}
